// Tensors of one value, ranges and identity matrices.
#include <cmath>

#include "frontend/autograd/gradient.h"
#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using runtime::ScalarOp;

enum class Filling : uint8_t { Nothing, Zeros, Ones, Argument };

// Argument `index` holds the value, where one does.
Tensor filled(const OpArguments& a, size_t index, Filling filling, ResultType type, const CreationOptions& options) {
  if (filling == Filling::Nothing) return options.finish(allocate(std::move(type), options.device));
  const Scalar value = filling == Filling::Argument ? a.scalar(index) : Scalar(filling == Filling::Ones ? 1 : 0);
  if (filling == Filling::Argument) check_fits(value, type.dtype);
  return options.finish(run_copy(value, std::move(type), options.device));
}

// The arguments from `first` on are the sizes, and then any value.
Tensor filled_to_size(const OpArguments& a, size_t first, Filling filling, const CreationOptions& options) {
  const bool valued = filling == Filling::Argument;
  if (valued && !sequence_items(a[first])) a.reject(first, "a tuple of ints");
  const Sizes sizes = a.sizes(valued ? first : spread_or_named(a, first));
  check_sizes(sizes);
  const DType dtype = options.dtype ? *options.dtype : valued ? dtype_for(a.scalar(first + 1)) : default_dtype();
  return filled(a, first + 1, filling, {ir::contiguous_layout(sizes), dtype}, options);
}

// `name`, `name_like` and `Tensor.new_name`.
template <Filling kFilling>
void define_filled(const OpTable& ops, const std::string& name) {
  const std::string sized = kFilling == Filling::Argument ? "size, fill_value" : "*sizes, size=None";
  ops.add(kFunction, name, with_options(sized),
          [](const OpArguments& a) { return filled_to_size(a, 0, kFilling, CreationOptions(a)); });
  ops.add(kMethod, "new_" + name, with_options("input, " + sized),
          [](const OpArguments& a) { return filled_to_size(a, 1, kFilling, CreationOptions(a, a.tensor(0))); });
  ops.add(kFunction, name + "_like", with_options(kFilling == Filling::Argument ? "input, fill_value" : "input"),
          [](const OpArguments& a) {
            const CreationOptions options(a, a.tensor(0));
            return filled(a, 1, kFilling, options.like(a.tensor(0)), options);
          });
}

[[noreturn]] void refuse_range() {
  raise(Error::RuntimeError, "arange(): the bounds must be finite, and lie in the direction of the step");
}

Size integer_count(const Size& start, const Size& end, const Size& step) {
  if (!expect((step > 0 && start <= end) || (step < 0 && end <= start))) refuse_range();
  return known(equal(step, 1)) ? end - start : -ir::floor_divide(start - end, step);
}

Size float_count(const Scalar& start, const Scalar& end, const Scalar& step) {
  constexpr double kMostSteps = 0x1p62;
  const Scalar steps = ir::apply(ScalarOp::FloatDivide, ir::apply(ScalarOp::FloatSubtract, end, start), step);
  const Condition in_range = ir::apply(ScalarOp::FloatLessEqual, 0.0, steps).as_condition() &&
                             ir::apply(ScalarOp::FloatLess, steps, kMostSteps).as_condition();
  if (!expect(in_range)) refuse_range();
  const Scalar count = ir::apply(ScalarOp::Ceil, steps);
  return (count.is_float() ? ir::apply(ScalarOp::ToInt, count) : count).as_size();
}

Tensor arange_op(const OpArguments& a) {
  const CreationOptions options(a);
  if (options.dtype == DType::Bool) raise(Error::NotImplementedError, "arange is not implemented for bool");
  if (!a.given(0) && !a.given(1)) raise(Error::TypeError, "arange() is missing its argument 'end'");
  const Scalar start = a.given(0) && a.given(1) ? a.scalar(0) : Scalar(0);
  const Scalar end = a.scalar(a.given(1) ? 1 : 0);
  const Scalar step = a.scalar(2);
  if (!expect(step.as_condition())) raise(Error::RuntimeError, "step must be nonzero");
  const bool floats = start.is_float() || end.is_float() || step.is_float();
  Tensor values =
      floats ? convert(iota(float_count(start.as_float(), end.as_float(), step.as_float()), options.device), DType::Float64)
             : iota(integer_count(start.as_size(), end.as_size(), step.as_size()), options.device);
  if (!step.is(1)) values = values * step;
  if (!start.is(0)) values = values + start;
  return options.finish(convert(values, options.dtype_or(floats ? default_dtype() : DType::Int64)));
}

// Each half is counted from its own end, so that both ends are exact.
Tensor linspace_op(const OpArguments& a) {
  const CreationOptions options(a);
  const Scalar start = a.scalar(0).as_float();
  const Scalar end = a.scalar(1).as_float();
  const Size steps = a.size_at(2);
  if (!expect(steps >= 0)) raise(Error::RuntimeError, "number of steps must be non-negative");
  const Scalar step =
      ir::apply(ScalarOp::FloatDivide, ir::apply(ScalarOp::FloatSubtract, end, start), Scalar(max(steps - 1, 1)).as_float());
  const Tensor at = convert(iota(steps, options.device), DType::Float64);
  const Tensor values = where(lt(at * 2, max(steps - 1, 1)), at * step + start, (at - (steps - 1)) * step + end);
  return options.finish(convert(values, options.dtype_or(default_dtype())));
}

Tensor eye_op(const OpArguments& a) {
  const CreationOptions options(a);
  const Size rows = a.size_at(0);
  const Size columns = a.given(1) ? a.size_at(1) : rows;
  check_sizes({rows, columns});
  const Tensor on_diagonal = eq(unsqueeze(iota(rows, options.device), 1), iota(columns, options.device));
  return options.finish(convert(on_diagonal, options.dtype_or(default_dtype())));
}

lang::Class* polar_class = nullptr;

// PyTorch differentiates by the result's magnitude, which differs from the radius where that is negative.
const GradientRule kPolarRadius{"PolarBackward0", [](Backward& b) { b.set(0, b.grad() * sign(b.saved(0))); }};

Value polar_op(const OpArguments& a) {
  const Tensor radius = alias(a.tensor(0));
  const Tensor angle = a.tensor(1);
  if (!radius.is_floating() || radius.dtype() != angle.dtype()) {
    raise(Error::RuntimeError, "polar() expects two tensors of one float dtype, not {} and {}", name_of(radius.dtype()),
          name_of(angle.dtype()));
  }
  if (Recording recording{kPolarRadius, {a.tensor(0)}}) recording.save(a.tensor(0)).finish(radius);
  return with_attributes(polar_class, {{"real", (radius * cos(angle)).value()}, {"imag", (radius * sin(angle)).value()}});
}

}  // namespace

Tensor full(const Sizes& sizes, const Scalar& value, DType dtype, Device device) {
  return run_copy(value, {ir::contiguous_layout(sizes), dtype}, device);
}

Tensor iota(const Size& count, Device device) {
  return run({.primitive = Primitive::Iota}, {}, ResultType{ir::contiguous_layout({count}), DType::Int64}, device);
}

void define_factories(const OpTable& ops) {
  define_filled<Filling::Nothing>(ops, "empty");
  define_filled<Filling::Zeros>(ops, "zeros");
  define_filled<Filling::Ones>(ops, "ones");
  define_filled<Filling::Argument>(ops, "full");
  ops.add(kFunction, "arange", with_options("start=None, end=None, step=1"), arange_op);
  ops.add(kFunction, "linspace", with_options("start, end, steps"), linspace_op);
  ops.add(kFunction, "eye", with_options("n, m=None"), eye_op);
  polar_class = define_attribute_class("PolarResult");
  ops.add(kFunction, "polar", "abs, angle", polar_op);
}

}  // namespace weft::frontend
