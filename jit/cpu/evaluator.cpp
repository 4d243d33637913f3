// Arguments, addresses and values.
#include "jit/cpu/evaluator.h"

#include <algorithm>

#include "ir/graph/builder.h"
#include "jit/cpu/functions.h"
#include "runtime/core/view.h"

namespace weft::jit {
namespace {

// Whether the result is one of the operands, up to its sign, and so needs no rounding.
bool only_selects(Function function) {
  return function == Function::Negate || function == Function::Absolute || function == Function::Maximum ||
         function == Function::Minimum || function == Function::Where;
}

}  // namespace

Evaluator::Evaluator(const Kernel& kernel, Code& code, int lanes)
    : kernel_(kernel),
      code_(code),
      lanes_(lanes),
      positions_(kernel.dimensions.size()),
      terms_(kernel.values.size()),
      dependencies_(find_variation(kernel)) {}

void Evaluator::move_to(int dimension, const Term& position) {
  positions_[dimension] = position;
  for (size_t id = 0; id < terms_.size(); ++id) {
    if (((dependencies_[id] >> dimension) & 1U) != 0) terms_[id].reset();
  }
}

Term Evaluator::receive(const KernelArgument& argument, Element element) {
  const auto found = std::ranges::find_if(arguments, [&](const KernelArgument& other) {
    return other.memory == argument.memory && other.number.same(argument.number);
  });
  const int64_t place = found - arguments.begin();
  if (found == arguments.end()) arguments.push_back(argument);
  const Term pointer = advance(code_.parameter("%arguments", Element::Pointer), code_.integer(place), DType::Int64);
  return code_.pure({element}, "load " + Type{element}.text() + ", " + pointer.typed(), 0);
}

Term Evaluator::argument(const ir::Scalar& scalar) {
  return receive({.number = scalar}, scalar.is_float() ? Element::Double : Element::I64);
}

Term Evaluator::size(const Size& size) { return size.is_constant() ? code_.integer(size.constant()) : argument(size); }

// The terms of the first lane's index, without its offset, and those of lookups that differ by lane. Outer loops' come first.
std::vector<Term> Evaluator::terms_of(const Index& index) {
  std::vector<Term> terms;
  for (int d = 0; d < kernel_.rank(); ++d) {
    if (!index.strides[d].same(0)) terms.push_back(positions_[d] * size(index.strides[d]));
  }
  for (const Lookup& lookup : index.lookups) {
    const Term stride = size(lookup.stride);
    terms.push_back(value(lookup.value) * stride);
  }
  std::ranges::sort(terms, {}, &Term::level);
  return terms;
}

// The difference between neighbouring lanes, if it is a constant. So it is for the positions that `flip` looks up.
std::optional<int64_t> Evaluator::lane_step(ValueId id) const {
  const Value& value = kernel_.values[id];
  if (!varies_by_lane(id)) return 0;
  if (value.kind == ValueKind::Position) return lane_step(value.index);
  const bool adds = value.function == Function::Add;
  if (value.dtype != DType::Int64 || (!adds && value.function != Function::Subtract)) return std::nullopt;
  if (!varies_by_lane(value.operands[1])) return lane_step(value.operands[0]);
  const std::optional<int64_t> step = varies_by_lane(value.operands[0]) ? std::nullopt : lane_step(value.operands[1]);
  return step && !adds ? -*step : step;
}

std::optional<int64_t> Evaluator::lane_step(const Index& index) const {
  Size sum = index.strides.back();
  for (const Lookup& lookup : index.lookups) {
    const std::optional<int64_t> step = lane_step(lookup.value);
    if (!step) return std::nullopt;
    if (*step != 0) sum += lookup.stride * *step;
  }
  return sum.is_constant() ? std::optional(sum.constant()) : std::nullopt;
}

Term Evaluator::lane_numbers(const Size& stride) {
  std::vector<int64_t> numbers(lanes_);
  for (int lane = 0; lane < lanes_; ++lane) numbers[lane] = lane * (stride.is_constant() ? stride.constant() : 1);
  const Term vector = code_.vector(numbers, Element::I64);
  return stride.is_constant() ? vector : vector * size(stride);
}

Place Evaluator::locate(const ir::Buffer* memory, const Index& index) {
  return locate(receive({memory, index.offset}, Element::Pointer), memory->dtype, index);
}

Place Evaluator::locate(Term pointer, DType dtype, const Index& index) {
  Place place{.dtype = dtype, .pointer = std::move(pointer)};
  const auto add_offsets = [&](const Term& offsets) { place.offsets = place.offsets ? *place.offsets + offsets : offsets; };
  const std::optional<int64_t> even_step = index.strides.empty() ? 0 : lane_step(index);
  const bool is_even = even_step && (*even_step == 0 || can_step(*even_step, dtype));
  for (const Term& term : terms_of(index)) {
    if (term.type.lanes == 1 || is_even) {
      place.pointer = advance(place.pointer, term.type.lanes == 1 ? term : lanes_of(term, 0, 1), dtype);
    } else {
      add_offsets(term);
    }
  }
  if (even_step == 0) return place;
  place.lanes = lanes_;
  place.mask = mask;
  if (is_even) {
    place.step = *even_step;
    return place;
  }
  const Size& step = index.strides.back();
  if (!step.same(0)) add_offsets(lane_numbers(step));
  Size reach = step * lanes_;
  for (const Lookup& lookup : index.lookups) reach += lookup.range * lookup.stride;
  // A gather by 32-bit offsets takes one instruction, not two.
  if (place.offsets && ir::known(reach <= INT32_MAX)) place.offsets = cast("trunc", *place.offsets, Element::I32);
  return place;
}

Term Evaluator::value(ValueId id) {
  if (!terms_[id]) terms_[id] = compute(kernel_.values[id]);
  return *terms_[id];
}

Term Evaluator::compute(const Value& value) {
  // clang-format off
  switch (value.kind) {
    case ValueKind::Scalar: return scalar(value);
    case ValueKind::Position: return position(value.index);
    case ValueKind::Load: return load(locate(value.memory, value.index));
    case ValueKind::Apply: return application(value);
    default: throw std::logic_error("a kernel uses a reduction before its pass");
  }
  // clang-format on
}

Term Evaluator::scalar(const Value& value) {
  const ir::Scalar& number = value.scalar;
  if (!number.is_constant()) return convert(argument(number), number.is_float() ? DType::Float64 : DType::Int64, value.dtype);
  runtime::ScalarSlot element{};
  if (number.is_float()) {
    runtime::store_float(&element, value.dtype, number.slot().real);
  } else {
    runtime::store_int(&element, value.dtype, number.slot().integer);
  }
  if (is_floating(value.dtype)) return code_.real(runtime::load_float(&element, value.dtype), register_element(value.dtype));
  return code_.integer(runtime::load_int(&element, value.dtype), register_element(value.dtype));
}

Term Evaluator::position(const Index& index) {
  Term sum = size(index.offset);
  for (const Term& term : terms_of(index)) sum = sum + term;
  if (index.strides.empty() || index.strides.back().same(0)) return sum;
  return sum + lane_numbers(index.strides.back());
}

Term Evaluator::contract(const Contraction& contraction) {
  const Value& product = *contraction.product;
  const auto term = [&](ValueId id, bool negated) {
    const Term plain = value(id);
    return negated ? apply_function(Function::Negate, product.dtype, std::span(&plain, 1)) : plain;
  };
  const std::array terms{term(product.operands[0], contraction.negates_product), value(product.operands[1]),
                         term(contraction.addend, contraction.negates_addend)};
  return multiply_add(terms[0], terms[1], terms[2]);
}

Term Evaluator::application(const Value& value) {
  if (const std::optional<Contraction> contraction = find_contraction(kernel_, value)) return contract(*contraction);
  std::vector<Term> operands;
  bool is_exact = only_selects(value.function);
  for (const ValueId operand : value.operands) {
    operands.push_back(this->value(operand));
    is_exact = is_exact && kernel_.values[operand].dtype != DType::Float32;
  }
  const DType from = kernel_.values[value.operands[0]].dtype;
  if (value.function == Function::Copy) return convert(operands[0], from, value.dtype);
  const Term result =
      apply_function(value.function, arithmetic_type(is_comparison(value.function) ? from : value.dtype), operands);
  return is_exact ? result : round_to(result, value.dtype);
}

Term Evaluator::accumulate(Reduction reduction, const Term& total, DType dtype, ValueId id) {
  const Value& term = kernel_.values[id];
  if (reduction == Reduction::Sum && contracts_into(term, dtype)) {
    const std::array factors{value(term.operands[0]), value(term.operands[1])};
    return multiply_add(factors[0], factors[1], total);
  }
  const std::array operands{convert(value(id), kernel_.values[id].dtype, dtype), total};
  return apply_function(ir::function_of(reduction), dtype, operands);
}

}  // namespace weft::jit
