// Ops that pick each element from one of their operands: `where`, `masked_fill`, `clamp` and `nan_to_num`.
#include "frontend/ops/math.h"
#include "frontend/ops/shapes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

void choice_gradients(Backward& b) {
  if (b.needs(0)) b.set(0, where(b.saved(0), b.grad(), 0));
  if (b.needs(1)) b.set(1, where(b.saved(0), 0, b.grad()));
}

const GradientRule kWhere{"WhereBackward0", choice_gradients};
const GradientRule kMaskedFill{"MaskedFillBackward0", choice_gradients};

// On a bound, the gradient goes to the input. Where the bounds cross, the upper one is the result.
const GradientRule kClamp{
    "ClampBackward1", [](Backward& b) {
      const Tensor x = b.saved(0);
      const Tensor low = b.saved(1);
      const Tensor high = b.saved(2);
      const bool both = low.defined() && high.defined();
      if (b.needs(0)) b.set(0, where(both ? ge(x, low) & le(x, high) : (low.defined() ? ge(x, low) : le(x, high)), b.grad(), 0));
      if (b.needs(1)) b.set(1, where(both ? lt(x, low) & lt(low, high) : lt(x, low), b.grad(), 0));
      if (b.needs(2)) b.set(2, where(both ? gt(x, high) | lt(high, low) : gt(x, high), b.grad(), 0));
    }};

Condition outside(const Scalar& number, double lowest, double highest) {
  return float_less(number, lowest) || float_less(highest, number);
}

Condition overflows(const Scalar& number, DType dtype) {
  switch (dtype) {
    case DType::UInt8:  // PyTorch lets a negative number wrap around
      return outside(number, -UINT8_MAX, UINT8_MAX);
    case DType::Int8:
      return outside(number, INT8_MIN, INT8_MAX);
    case DType::Int32:
      return outside(number, INT32_MIN, INT32_MAX);
    case DType::Int64:
      return number.is_float() ? outside(number, -0x1p63, 0x1p63) : Condition(false);
    case DType::Float16:
    case DType::BFloat16:
    case DType::Float32: {
      const Scalar magnitude = float_apply(ScalarOp::FloatAbsolute, number);
      return float_less(largest_finite(dtype), magnitude) && float_less(magnitude, kInfinity);
    }
    default:
      return false;
  }
}

void require_fit(const Tensor& value, DType dtype) {
  if (!value.defined() || !value.is_number() || expect(!overflows(value.number(), dtype))) return;
  raise(Error::RuntimeError, "value cannot be converted to type {} without overflow", name_of(dtype));
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Tensor& value) {
  if (mask.dtype() != DType::Bool) {
    raise(Error::RuntimeError, "masked_fill only supports boolean masks, but got mask with dtype {}", name_of(mask.dtype()));
  }
  if (value.rank() != 0) {
    raise(Error::RuntimeError, "masked_fill only supports a 0-dimensional value tensor, but got tensor with {} dimension(s).",
          value.rank());
  }
  require_fit(value, x.dtype());
  require_domain("masked_fill", runtime::Domain::Any, x.dtype());
  Tensor y = packed(run_pointwise(Function::Where, {mask, value, x}, x.dtype()), x.dtype());
  if (Recording recording{kMaskedFill, {value, x}}) recording.save(mask).finish(y);
  return y;
}

Tensor condition_at(const OpArguments& a, size_t index) {
  const Tensor condition = a.tensor(index);
  if (condition.dtype() != DType::Bool && condition.dtype() != DType::UInt8) {
    raise(Error::RuntimeError, "where expected condition to be a boolean tensor, but got a tensor with dtype {}",
          name_of(condition.dtype()));
  }
  return convert(condition, DType::Bool);
}

Value where_function(const OpArguments& a) {
  if (!a[1].is_unbound() || !a[2].is_unbound()) return where(condition_at(a, 0), a.operand(1), a.operand(2)).value();
  const Value keywords = lang::tuple_of({lang::intern("as_tuple")});
  const Value as_tuple = true;
  return lang::call(lang::get_attribute(a.tensor(0).value(), "nonzero"), {std::span(&as_tuple, 1), &keywords.as<lang::Tuple>()});
}

Value nan_to_num(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (!x.is_floating()) return clone(x).value();
  const auto stand_in = [&](size_t index, double otherwise) { return a.given(index) ? a.scalar(index) : Scalar(otherwise); };
  const double largest = largest_finite(x.dtype());
  Tensor y = where(ne(x, x), stand_in(1, 0), x);
  y = where(eq(x, kInfinity), stand_in(2, largest), y);
  return where(eq(x, -kInfinity), stand_in(3, -largest), y).value();
}

Tensor optional_operand(const OpArguments& a, size_t index) { return a.given(index) ? a.operand(index) : Tensor(); }

}  // namespace

Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  const DType dtype = result_type_of({if_true, if_false});
  require_domain("where", runtime::Domain::Any, dtype);
  Tensor y = run_pointwise(Function::Where, {condition, if_true, if_false}, dtype);
  if (Recording recording{kWhere, {if_true, if_false}}) recording.save(condition).finish(y);
  return y;
}

Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high) {
  if (!low.defined() && !high.defined()) raise(Error::RuntimeError, "clamp: At least one of 'min' or 'max' must not be None");
  const DType dtype = result_type_of({x, low, high});
  require_domain("clamp", runtime::Domain::Any, dtype);
  require_fit(low, dtype);
  require_fit(high, dtype);
  Tensor y = low.defined() ? run_pointwise(Function::Maximum, {x, low}, dtype) : x;
  if (high.defined()) y = run_pointwise(Function::Minimum, {y, high}, dtype);
  if (Recording recording{kClamp, {x, low, high}}) recording.save(x).save(low).save(high).finish(y);
  return y;
}

void define_selection_ops(const Library& library) {
  library.define(kFunction, "where(condition, input=?, other=?)", where_function);
  library.define(kMethod, "where(input, condition, other)",
                 [](const OpArguments& a) { return where(condition_at(a, 1), a.tensor(0), a.operand(2)).value(); });
  library.define(kAllForms, "masked_fill(input, mask, value)",
                 [](const OpArguments& a) { return masked_fill(a.tensor(0), a.tensor(1), a.operand(2)).value(); });
  for (const std::string name : {"clamp", "clip"}) {
    library.define(kAllForms, name + "(input, min=None, max=None)", [](const OpArguments& a) {
      return clamp(a.tensor(0), optional_operand(a, 1), optional_operand(a, 2)).value();
    });
  }
  library.define(kAllForms, "clamp_min(input, min)",
                 [](const OpArguments& a) { return clamp(a.tensor(0), a.operand(1), {}).value(); });
  library.define(kAllForms, "clamp_max(input, max)",
                 [](const OpArguments& a) { return clamp(a.tensor(0), {}, a.operand(1)).value(); });
  library.define(kAllForms, "nan_to_num(input, nan=0.0, posinf=None, neginf=None)", nan_to_num);
}

}  // namespace weft::frontend
