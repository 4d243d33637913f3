#include "jit/cuda/statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::jit {
namespace {

bool is_random(Function function) { return function >= Function::RandomBits; }

std::string converted(std::string expression, DType from, DType to) {
  return from == to ? std::move(expression) : fmt::format("convert<{}>({})", name_of(to), expression);
}

std::string literal(const ir::Scalar& number, DType dtype) {
  runtime::ScalarSlot element{};
  if (number.is_float()) {
    runtime::store_float(&element, dtype, number.slot().real);
  } else {
    runtime::store_int(&element, dtype, number.slot().integer);
  }
  if (is_narrow_float(dtype)) return fmt::format("{}{{{:#x}}}", name_of(dtype), static_cast<uint16_t>(element.integer));
  if (!is_floating(dtype)) {
    const int64_t whole = runtime::load_int(&element, dtype);
    return whole == INT64_MIN ? "lowest<int64>()" : fmt::format("{}({})", name_of(dtype), whole);
  }
  const double real = runtime::load_float(&element, dtype);
  if (std::isfinite(real))
    return dtype == DType::Float32 ? fmt::format("{:#}f", static_cast<float>(real)) : fmt::format("{:#}", real);
  return fmt::format("{}(__longlong_as_double({:#x}))", name_of(dtype), std::bit_cast<uint64_t>(real));
}

}  // namespace

std::string reduction_type(Reduction reduction) {
  return fmt::format("reduction::{}", runtime::name_of({.primitive = runtime::Primitive::Reduce, .reduction = reduction}));
}

Statements::Statements(const Kernel& kernel, int width)
    : kernel_(kernel), width_(width), variation_(find_variation(kernel)), is_defined_(kernel.values.size()) {
  for (int d = 0; d < kernel.rank(); ++d) inner_bits_ |= uint64_t{kernel.dimensions[d].inner} << d;
}

void Statements::line(std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

void Statements::block(std::string_view opening, absl::FunctionRef<void()> body) {
  const std::vector<bool> outside = is_defined_;
  line(fmt::format("{} {{", opening));
  ++depth_;
  body();
  --depth_;
  line("}");
  is_defined_ = outside;
}

void Statements::for_each_element(std::string_view statement) {
  line(fmt::format("{}{};", width_ > 1 ? "EACH_ELEMENT " : "", statement));
}

bool Statements::is_vector(ValueId id) const { return width_ > 1 && ((variation_[id] >> (kernel_.rank() - 1)) & 1U) != 0; }

std::string Statements::vector_type(DType dtype, bool is_vector) const {
  return is_vector && width_ > 1 ? fmt::format("Vector<{}, kWidth>", name_of(dtype)) : std::string(name_of(dtype));
}

std::string Statements::type_of(ValueId id) const { return vector_type(kernel_.values[id].dtype, is_vector(id)); }

std::string Statements::receive(const KernelArgument& argument) {
  const auto found = std::ranges::find_if(arguments, [&](const KernelArgument& other) {
    return other.memory == argument.memory && other.number.same(argument.number);
  });
  const int64_t place = found - arguments.begin();
  if (found == arguments.end()) arguments.push_back(argument);
  return fmt::format("{}{}", argument.memory != nullptr ? "p" : "n", place);
}

std::string Statements::argument(const ir::Scalar& number) { return receive({.number = number}); }

std::string Statements::size(const Size& size) {
  return size.is_constant() ? fmt::format("{}U", size.constant()) : fmt::format("Count({})", argument(size));
}

// Without the index's own offset. That of the thread's first element, unless `of_element`.
std::string Statements::offset(const Access& access, const char* type, bool of_element) {
  std::vector<std::string> terms;
  const auto add = [&](const std::string& position, const Size& stride) {
    if (stride.same(0)) return;
    const std::string factor =
        stride.is_constant() ? std::to_string(stride.constant()) : fmt::format("{}({})", type, argument(stride));
    terms.push_back(fmt::format("{}({}){}", type, position, stride.same(1) ? "" : " * " + factor));
  };
  for (int d = 0; d < kernel_.rank(); ++d) {
    add(fmt::format("i{}{}", d, of_element && d == kernel_.rank() - 1 ? " + e" : ""), access.index.strides[d]);
  }
  for (const Lookup& lookup : access.index.lookups) add(value(lookup.value), lookup.stride);
  if (access.chunk_stride) add("chunk", *access.chunk_stride);
  return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
}

std::string Statements::element_address(const Access& access, bool of_element) {
  const std::string pointer = receive({access.memory, access.index.offset});
  return fmt::format("&{}[{}]", pointer, offset(access, "Index", of_element));
}

std::optional<std::pair<std::string, std::string>> Statements::vector_address(const Access& access) {
  const Index& index = access.index;
  const auto is_multiple = [&](const Size& size) { return size.same(0) || ir::exact_quotient(size, width_).has_value(); };
  const auto keeps_alignment = [&](const Lookup& lookup) { return !is_vector(lookup.value) && is_multiple(lookup.stride); };
  const bool is_whole = index.strides.back().same(1) &&
                        std::all_of(index.strides.begin(), index.strides.end() - 1, is_multiple) &&
                        std::ranges::all_of(index.lookups, keeps_alignment) && is_multiple(access.chunk_stride.value_or(0));
  if (!is_whole) return std::nullopt;
  // A graph's own memory is aligned, and an input may start anywhere.
  const bool is_own = access.memory->producer != nullptr || access.chunk_stride;
  const bool is_certain = is_own && is_multiple(index.offset);
  if (!is_certain && is_own && index.offset.is_constant()) return std::nullopt;
  if (!is_certain) doubtful_pointers_.insert(receive({access.memory, index.offset}));
  return std::pair{element_address(access, false), is_certain ? "true" : "kAligned"};
}

void Statements::read(const Access& access, const std::string& variable, bool is_vector) {
  const std::string type = vector_type(access.memory->dtype, is_vector);
  if (!is_vector) return line(fmt::format("{} {} = load({});", type, variable, element_address(access, false)));
  if (const auto whole = vector_address(access)) {
    return line(fmt::format("auto {} = load_vector<kWidth, {}>({});", variable, whole->second, whole->first));
  }
  const std::string address = element_address(access, true);
  line(fmt::format("{} {};", type, variable));
  for_each_element(fmt::format("{}[e] = load({})", variable, address));
}

Statements::Access Statements::access_of(const Store& target) {
  return {target.memory, target.index, target.kind == StoreKind::Assign ? std::nullopt : std::optional(target.chunk_stride)};
}

void Statements::load(const Store& partials, const std::string& variable) { read(access_of(partials), variable, width_ > 1); }

void Statements::store(const Store& target, const std::string& variable, bool is_vector) {
  const Access access = access_of(target);
  if (!is_vector || width_ == 1) return line(fmt::format("{} = {};", element_address(access, false).substr(1), variable));
  if (const auto whole = vector_address(access)) {
    return line(fmt::format("store_vector<{}>({}, {});", whole->second, whole->first, variable));
  }
  for_each_element(fmt::format("{} = {}[e]", element_address(access, true).substr(1), variable));
}

void Statements::store_value(const Store& target, bool is_vector) {
  const std::string element = value(target.value);
  if (!is_vector || width_ == 1 || this->is_vector(target.value))
    return store(target, fmt::format("v{}", target.value), is_vector);
  const std::string repeated = fmt::format("s{}", &target - kernel_.stores.data());
  line(fmt::format("{} {};", vector_type(target.memory->dtype, true), repeated));
  for_each_element(fmt::format("{}[e] = {}", repeated, element));
  store(target, repeated, true);
}

void Statements::define(ValueId id, std::string_view expression) {
  line(fmt::format("const {} v{} = {};", type_of(id), id, expression));
  is_defined_[id] = true;
}

void Statements::assign(ValueId id, const std::string& expression) {
  if (!is_vector(id)) return define(id, expression);
  line(fmt::format("{} v{};", type_of(id), id));
  for_each_element(fmt::format("v{}[e] = {}", id, expression));
}

std::string Statements::value(ValueId id) {
  const Value& wanted = kernel_.values[id];
  if (!is_defined_[id] && wanted.kind == ValueKind::Load) {
    read({wanted.memory, wanted.index}, fmt::format("v{}", id), is_vector(id));
  } else if (!is_defined_[id]) {
    assign(id, expression_of(wanted));
  }
  is_defined_[id] = true;
  return fmt::format("v{}{}", id, is_vector(id) ? "[e]" : "");
}

void Statements::hoist(ValueId id) {
  std::vector<bool> is_needed(id + 1);
  is_needed[id] = true;
  std::vector<ValueId> fixed;
  for (ValueId at = id; at >= 0; --at) {
    if (!is_needed[at] || is_defined_[at]) continue;
    if ((variation_[at] & inner_bits_) == 0) {
      fixed.push_back(at);
    } else {
      Value::for_each_input(kernel_.values[at], [&](ValueId input) { is_needed[input] = true; });
    }
  }
  std::for_each(fixed.rbegin(), fixed.rend(), [&](ValueId at) { value(at); });
}

std::string Statements::expression_of(const Value& value) {
  if (value.kind == ValueKind::Apply) return application(value);
  if (value.kind == ValueKind::Position) {
    const bool varies = width_ > 1 && !value.index.strides.back().same(0);
    const Size& start = value.index.offset;
    const std::string first = start.is_constant() ? literal(start, DType::Int64) : argument(start);
    return fmt::format("{} + {}", first, offset({nullptr, value.index}, "int64", varies));
  }
  if (value.kind != ValueKind::Scalar) throw std::logic_error("a kernel uses a reduction before its pass");
  if (value.scalar.is_constant()) return literal(value.scalar, value.dtype);
  return converted(argument(value.scalar), value.scalar.is_float() ? DType::Float64 : DType::Int64, value.dtype);
}

std::string Statements::operand(ValueId id) {
  return is_narrow_float(kernel_.values[id].dtype) ? fmt::format("widen({})", value(id)) : value(id);
}

std::string Statements::application(const Value& value) {
  if (const std::optional<Contraction> contraction = find_contraction(kernel_, value)) {
    const std::array terms{operand(contraction->product->operands[0]), operand(contraction->product->operands[1]),
                           operand(contraction->addend)};
    return fmt::format("op::multiply_add({}{}, {}, {}{})", contraction->negates_product ? "-" : "", terms[0], terms[1],
                       contraction->negates_addend ? "-" : "", terms[2]);
  }
  if (value.function == Function::Copy) {
    return converted(this->value(value.operands[0]), kernel_.values[value.operands[0]].dtype, value.dtype);
  }
  std::vector<std::string> operands;
  for (const ValueId id : value.operands) operands.push_back(operand(id));
  const DType wide = arithmetic_type(value.dtype);
  const std::string named_type = is_random(value.function) ? fmt::format("<{}>", name_of(wide)) : "";
  return converted(fmt::format("op::{}{}({})", traits_of(value.function).name, named_type, fmt::join(operands, ", ")), wide,
                   value.dtype);
}

std::string Statements::accumulate(Reduction reduction, const std::string& total, DType dtype, ValueId id) {
  const Value& term = kernel_.values[id];
  if (reduction == Reduction::Sum && contracts_into(term, dtype)) {
    const std::array factors{value(term.operands[0]), value(term.operands[1])};
    return fmt::format("op::multiply_add({}, {}, {})", factors[0], factors[1], total);
  }
  return fmt::format("{}::combine({}, {})", reduction_type(reduction), total, converted(value(id), term.dtype, dtype));
}

// Buffers never overlap. One that the kernel both reads and writes must keep its accesses in order, across barriers too.
bool Statements::is_restricted(const ir::Buffer* memory) const {
  if (std::ranges::count(kernel_.stores, memory, &Store::memory) == 0) return true;
  return std::ranges::count(arguments, memory, &KernelArgument::memory) == 1 &&
         std::ranges::count(kernel_.values, memory, &Value::memory) == 0;
}

std::string Statements::parameter_list(bool with_types) const {
  std::vector<std::string> parameters;
  for (const auto& [memory, number] : arguments) {
    std::string type = number.is_float() ? "float64 " : "int64 ";
    if (memory != nullptr) {
      const bool is_stored = std::ranges::count(kernel_.stores, memory, &Store::memory) > 0;
      type = fmt::format("{}{}* {}", is_stored ? "" : "const ", name_of(memory->dtype),
                         is_restricted(memory) ? "__restrict__ " : "");
    }
    parameters.push_back(fmt::format("{}{}{}", with_types ? type : "", memory != nullptr ? "p" : "n", parameters.size()));
  }
  return fmt::format("{}", fmt::join(parameters, ", "));
}

std::string Statements::alignment_test() const {
  std::vector<std::string> tests;
  for (const std::string& pointer : doubtful_pointers_) tests.push_back(fmt::format("is_aligned<kWidth>({})", pointer));
  return fmt::format("{}", fmt::join(tests, " && "));
}

}  // namespace weft::jit
