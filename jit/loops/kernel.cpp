// Edits, measures and prints kernels.
#include "jit/loops/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::jit {
namespace {

bool same_value(const Value& a, const Value& b) {
  return a.kind == b.kind && a.function == b.function && a.memory == b.memory && a.operands == b.operands && a.dtype == b.dtype &&
         a.reduction == b.reduction && a.contracts == b.contracts && a.scalar.same(b.scalar) && a.index.same(b.index);
}

template <typename Visit>
void for_each_index(Kernel& kernel, const Visit& visit) {
  for (Value& value : kernel.values) {
    if (value.has_index()) visit(value.index);
  }
  for (Store& store : kernel.stores) visit(store.index);
}

std::string to_string(const Index& index) {
  std::string text = ir::to_string(index.offset);
  for (size_t d = 0; d < index.strides.size(); ++d) {
    if (!index.strides[d].same(0)) text += fmt::format(" + {} i{}", ir::to_string(index.strides[d]), d);
  }
  for (const Lookup& lookup : index.lookups) text += fmt::format(" + {} v{}", ir::to_string(lookup.stride), lookup.value);
  return text;
}

std::string_view name_of(Reduction reduction) {
  return runtime::name_of({.primitive = runtime::Primitive::Reduce, .reduction = reduction});
}

std::string to_string(const Value& value) {
  if (value.kind == ValueKind::Scalar) return ir::to_string(value.scalar);
  if (value.kind == ValueKind::Position) return to_string(value.index);
  if (value.kind == ValueKind::Load) return fmt::format("b{}[{}]", value.memory->id, to_string(value.index));
  std::string text(value.kind == ValueKind::Apply ? traits_of(value.function).name : name_of(value.reduction));
  for (const ValueId operand : value.operands) text += fmt::format(" v{}", operand);
  return text;
}

}  // namespace

bool Index::same(const Index& other) const {
  const auto same_lookup = [](const Lookup& a, const Lookup& b) { return a.value == b.value && a.stride.same(b.stride); };
  return offset.same(other.offset) && ir::same(strides, other.strides) && std::ranges::equal(lookups, other.lookups, same_lookup);
}

void Index::split(int dimension, const Size& inner_size) {
  strides.insert(strides.begin() + dimension, strides[dimension] * inner_size);
}

ir::Sizes Kernel::sizes() const {
  ir::Sizes sizes;
  for (const Dimension& dimension : dimensions) sizes.push_back(dimension.size);
  return sizes;
}

ValueId Kernel::add(Value value) {
  const auto found = std::ranges::find_if(values, [&](const Value& other) { return same_value(value, other); });
  const auto id = static_cast<ValueId>(found - values.begin());
  if (found == values.end()) values.push_back(std::move(value));
  return id;
}

void Kernel::split(int dimension, const Size& inner_size) {
  const Dimension whole = dimensions[dimension];
  dimensions[dimension].size = inner_size;
  dimensions.insert(dimensions.begin() + dimension, {ir::exact_quotient(whole.size, inner_size).value(), whole.inner});
  for_each_index(*this, [&](Index& index) { index.split(dimension, inner_size); });
}

void Kernel::move_last(int dimension) {
  const auto rotate = [&](auto& list) { std::rotate(list.begin() + dimension, list.begin() + dimension + 1, list.end()); };
  rotate(dimensions);
  for_each_index(*this, [&](Index& index) { rotate(index.strides); });
}

void Kernel::coalesce() {
  for (int d = rank() - 2; d >= 0; --d) {
    Size& inner_size = dimensions[d + 1].size;
    bool joins = dimensions[d].inner == dimensions[d + 1].inner;
    for_each_index(*this, [&](const Index& index) { joins = joins && index.strides[d].same(index.strides[d + 1] * inner_size); });
    if (!joins) continue;
    inner_size *= dimensions[d].size;
    dimensions.erase(dimensions.begin() + d);
    for_each_index(*this, [&](Index& index) { index.strides.erase(index.strides.begin() + d); });
  }
}

void Kernel::remove_unused_values() {
  std::vector<bool> used(values.size());
  for (const Store& store : stores) used[store.value] = true;
  for (size_t id = values.size(); id-- > 0;) {
    if (used[id]) Value::for_each_input(values[id], [&](ValueId input) { used[input] = true; });
  }
  std::vector<ValueId> renamed(values.size());
  std::vector<Value> kept;
  for (size_t id = 0; id < values.size(); ++id) {
    if (!used[id]) continue;
    renamed[id] = static_cast<ValueId>(kept.size());
    Value::for_each_input(values[id], [&](ValueId& input) { input = renamed[input]; });
    kept.push_back(std::move(values[id]));
  }
  values = std::move(kept);
  for (Store& store : stores) store.value = renamed[store.value];
}

bool contracts_into(const Value& value, DType dtype) {
  return value.contracts && value.dtype == dtype && (dtype == DType::Float32 || dtype == DType::Float64);
}

std::optional<Contraction> find_contraction(const Kernel& kernel, const Value& value) {
  const bool subtracts = value.function == Function::Subtract;
  if (value.function != Function::Add && !subtracts) return std::nullopt;
  // Rounding only one of two products would turn x * x - y * y negative where x equals y.
  const auto is_product = [&](ValueId id) { return kernel.values[id].function == Function::Multiply; };
  if (subtracts && std::ranges::all_of(value.operands, is_product)) return std::nullopt;
  for (const int side : {0, 1}) {
    const Value& product = kernel.values[value.operands[side]];
    if (!contracts_into(product, value.dtype)) continue;
    return Contraction{&product, value.operands[1 - side], subtracts && side == 1, subtracts && side == 0};
  }
  return std::nullopt;
}

std::vector<uint64_t> find_variation(const Kernel& kernel) {
  std::vector<uint64_t> variation;
  for (const Value& value : kernel.values) {
    uint64_t bits = 0;
    Value::for_each_input(value, [&](ValueId input) { bits |= variation[input]; });
    for (int d = 0; d < kernel.rank(); ++d) {
      const uint64_t bit = uint64_t{1} << d;
      if (value.has_index() && !value.index.strides[d].same(0)) bits |= bit;
      if (value.kind == ValueKind::Reduce) bits = kernel.dimensions[d].inner ? bits & ~bit : bits | bit;
    }
    variation.push_back(bits);
  }
  return variation;
}

int cost_of(Function function) {
  switch (function) {
    case Function::Divide:
    case Function::Sqrt:
      return 5;
    case Function::Rsqrt:
      return 10;
    case Function::Exp:
    case Function::Log:
    case Function::Tanh:
    case Function::Erf:
    case Function::Sigmoid:
      return 20;
    case Function::Exp2:
    case Function::Expm1:
    case Function::Log2:
    case Function::Log1p:
    case Function::Sin:
    case Function::Cos:
      return 40;
    case Function::FloorDivide:
    case Function::TruncateDivide:
    case Function::Remainder:
    case Function::Fmod:
    case Function::Power:
    case Function::RandomBits:
    case Function::RandomUniform:
    case Function::RandomNormal:
      return 100;
    default:
      return 1;
  }
}

int cost_of(const Value& value) {
  if (value.kind == ValueKind::Scalar) return 0;
  return value.kind == ValueKind::Apply ? cost_of(value.function) : 1;
}

int cost_of(const Kernel& kernel) {
  int cost = 0;
  for (const Value& value : kernel.values) cost += cost_of(value);
  return cost;
}

int64_t estimate(const Size& size) {
  constexpr int64_t kSizeFromData = 4096;
  if (size.is_constant()) return size.constant();
  const std::optional<ir::Scalar> hint = ir::hint(size);
  return hint ? hint->slot().integer : kSizeFromData;
}

std::string to_string(const Kernel& kernel) {
  std::string text = "kernel over";
  for (const Dimension& dimension : kernel.dimensions) {
    text += fmt::format(" {}{}", dimension.inner ? "inner " : "", ir::to_string(dimension.size));
  }
  if (kernel.chunks) text += fmt::format(" in {} chunks", ir::to_string(*kernel.chunks));
  for (size_t id = 0; id < kernel.values.size(); ++id) {
    text += fmt::format("\n  v{}: {} = {}", id, runtime::name_of(kernel.values[id].dtype), to_string(kernel.values[id]));
  }
  for (const Store& store : kernel.stores) {
    const std::string_view how = store.kind == StoreKind::Assign ? "" : name_of(store.reduction);
    text += fmt::format("\n  b{}[{}] {}= v{}", store.memory->id, to_string(store.index), how, store.value);
  }
  return text;
}

}  // namespace weft::jit
