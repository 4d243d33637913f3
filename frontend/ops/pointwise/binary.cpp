// Arithmetic, comparisons and bitwise functions of two operands.
#include "frontend/ops/pointwise/binary.h"

namespace weft::frontend {
namespace {

// For an op whose gradients both read both operands.
Tensor with_operands_saved(const GradientRule& rule, const Tensor& a, const Tensor& b, Tensor y) {
  if (Recording recording{rule, {a, b}}) recording.save(a).save(b).finish(y);
  return y;
}

Tensor with_nothing_saved(const GradientRule& rule, const Tensor& a, const Tensor& b, Tensor y) {
  if (Recording recording{rule, {a, b}}) recording.finish(y);
  return y;
}

const GradientRule kAdd{"AddBackward0", [](Backward& b) {
                          if (b.needs(0)) b.set(0, b.grad());
                          if (b.needs(1)) b.set(1, b.grad());
                        }};

const GradientRule kSubtract{"SubBackward0", [](Backward& b) {
                               if (b.needs(0)) b.set(0, b.grad());
                               if (b.needs(1)) b.set(1, -b.grad());
                             }};

const GradientRule kMultiply{"MulBackward0", [](Backward& b) {
                               if (b.needs(0)) b.set(0, b.grad() * b.saved(1));
                               if (b.needs(1)) b.set(1, b.grad() * b.saved(0));
                             }};

const GradientRule kScale{"MulBackward1", [](Backward& b) { b.set(0, scaled(b.grad(), b.scalar(0))); }};

const GradientRule kDivide{"DivBackward0", [](Backward& b) {
                             const Tensor divisor = b.saved(1);
                             if (b.needs(0)) b.set(0, b.grad() / divisor);
                             if (b.needs(1)) b.set(1, -b.grad() * (widen(b.saved(0)) / divisor / divisor));
                           }};

const GradientRule kRoundedDivide{"DivBackward2", zero_gradients};

template <Tensor (*kQuotient)(const Tensor&, const Tensor&)>
void remainder_gradients(Backward& b) {
  if (b.needs(0)) b.set(0, b.grad());
  if (b.needs(1)) b.set(1, -b.grad() * kQuotient(b.saved(0), b.saved(1)));
}

const GradientRule kRemainder{"RemainderBackward0", remainder_gradients<floor_divide>};
const GradientRule kFmod{"FmodBackward0", remainder_gradients<truncate_divide>};

// A tie splits the gradient.
template <Tensor (*kLoses)(const Tensor&, const Tensor&)>
void winner_gradients(Backward& b) {
  const Tensor share = where(eq(b.saved(0), b.saved(1)), b.grad() * 0.5, b.grad());
  for (const int i : {0, 1}) {
    if (b.needs(i)) b.set(i, where(kLoses(b.saved(i), b.saved(1 - i)), 0, share));
  }
}

const GradientRule kMaximum{"MaximumBackward0", winner_gradients<lt>};
const GradientRule kMinimum{"MinimumBackward0", winner_gradients<gt>};

Tensor run_checked(Function function, const Tensor& a, const Tensor& b, DType dtype) {
  require_domain(traits_of(function).name, traits_of(function).domain, dtype);
  return run_pointwise(function, {a, b}, dtype);
}

Tensor run_division(Function function, const Tensor& a, const Tensor& b) {
  const DType dtype = result_type_of({a, b});
  if (runtime::is_integer(dtype) && !(b.is_number() ? expect(b.number().as_condition()) : check_all(ne(b, 0)))) {
    if (a.is_number() || !expect(equal(a.element_count(), 0))) raise(Error::RuntimeError, "ZeroDivisionError");
  }
  return run_checked(function, a, b, dtype);
}

Tensor remainder_by(Function function, const GradientRule& rule, const Tensor& a, const Tensor& b) {
  Tensor y = run_division(function, a, b);
  if (Recording recording{rule, {a, b}}) {
    if (recording.needs(1)) recording.save(a).save(b);
    recording.finish(y);
  }
  return y;
}

Tensor run_comparison(Function function, const Tensor& a, const Tensor& b) {
  const DType dtype = result_type_of({a, b});
  return run_pointwise(function, {a, b}, dtype == DType::UInt16 ? DType::Int32 : dtype);
}

void refuse_bool_subtraction(const Tensor& a, const Tensor& b) {
  for (const Tensor* operand : {&a, &b}) {
    if (operand->is_number() ? operand->number().type() != ir::ScalarType::Bool : operand->dtype() != DType::Bool) continue;
    raise(Error::RuntimeError, "Subtraction, the `-` operator, with a bool tensor is not supported. Use `^` or `~` on masks.");
  }
}

Tensor combine_scaled(Tensor (*combine)(const Tensor&, const Tensor&), const Tensor& a, const Tensor& b, const Scalar& alpha) {
  if (alpha.same(1)) return combine(a, b);
  const DType dtype = result_type_of({a, b});
  if (alpha.is_float() && !runtime::is_floating(dtype)) {
    raise(Error::RuntimeError, "For integral input tensors, argument alpha must not be a floating point number.");
  }
  if (dtype == DType::Bool) return combine(a, b * Scalar(alpha.as_condition()));
  if (alpha.type() == ir::ScalarType::Bool) raise(Error::RuntimeError, "Boolean alpha only supported for Boolean results.");
  const DType wide = runtime::arithmetic_type(dtype);
  return convert(combine(convert(a, wide), scaled(convert(b, wide), alpha)), dtype);
}

}  // namespace

Tensor run_promoted(Function function, const Tensor& a, const Tensor& b) {
  return run_checked(function, a, b, result_type_of({a, b}));
}

Tensor operator+(const Tensor& a, const Tensor& b) { return with_nothing_saved(kAdd, a, b, run_promoted(Function::Add, a, b)); }

Tensor operator-(const Tensor& a, const Tensor& b) {
  refuse_bool_subtraction(a, b);
  return with_nothing_saved(kSubtract, a, b, run_promoted(Function::Subtract, a, b));
}

Tensor add_scaled(const Tensor& a, const Tensor& b, const Scalar& alpha) { return combine_scaled(operator+, a, b, alpha); }

Tensor subtract_scaled(const Tensor& a, const Tensor& b, const Scalar& alpha) {
  refuse_bool_subtraction(a, b);
  return combine_scaled(operator-, a, b, alpha);
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  Tensor y = run_promoted(Function::Multiply, a, b);
  if (Recording recording{kMultiply, {a, b}}) {
    recording.save(recording.needs(1) ? a : Tensor()).save(recording.needs(0) ? b : Tensor()).finish(y);
  }
  return y;
}

Tensor scaled(const Tensor& x, const Scalar& factor) {
  if (factor.is(1)) return x;
  Tensor y = run_promoted(Function::Multiply, x, factor);
  if (Recording recording{kScale, {x}}) recording.keep(factor).finish(y);
  return y;
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  Tensor y = run_pointwise(Function::Divide, {a, b}, float_type(result_type_of({a, b})));
  if (Recording recording{kDivide, {a, b}}) recording.save(recording.needs(1) ? a : Tensor()).save(b).finish(y);
  return y;
}

Tensor floor_divide(const Tensor& a, const Tensor& b) {
  return with_nothing_saved(kRoundedDivide, a, b, run_division(Function::FloorDivide, a, b));
}

Tensor truncate_divide(const Tensor& a, const Tensor& b) {
  return with_nothing_saved(kRoundedDivide, a, b, run_division(Function::TruncateDivide, a, b));
}

Tensor remainder(const Tensor& a, const Tensor& b) { return remainder_by(Function::Remainder, kRemainder, a, b); }
Tensor fmod(const Tensor& a, const Tensor& b) { return remainder_by(Function::Fmod, kFmod, a, b); }

Tensor maximum(const Tensor& a, const Tensor& b) {
  return with_operands_saved(kMaximum, a, b, run_promoted(Function::Maximum, a, b));
}
Tensor minimum(const Tensor& a, const Tensor& b) {
  return with_operands_saved(kMinimum, a, b, run_promoted(Function::Minimum, a, b));
}

Tensor eq(const Tensor& a, const Tensor& b) { return run_comparison(Function::Equal, a, b); }
Tensor ne(const Tensor& a, const Tensor& b) { return run_comparison(Function::NotEqual, a, b); }
Tensor lt(const Tensor& a, const Tensor& b) { return run_comparison(Function::Less, a, b); }
Tensor le(const Tensor& a, const Tensor& b) { return run_comparison(Function::LessEqual, a, b); }

Tensor operator&(const Tensor& a, const Tensor& b) { return run_promoted(Function::And, a, b); }
Tensor operator|(const Tensor& a, const Tensor& b) { return run_promoted(Function::Or, a, b); }

}  // namespace weft::frontend
