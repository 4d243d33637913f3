// The names and operators under which the language offers functions of two operands.
#include "frontend/ops/pointwise/binary.h"

namespace weft::frontend {
namespace {

using T = const Tensor&;
using Binary = Tensor (*)(T, T);

Tensor plus(T a, T b) { return a + b; }
Tensor minus(T a, T b) { return a - b; }
Tensor times(T a, T b) { return a * b; }
Tensor over(T a, T b) { return a / b; }
Tensor both(T a, T b) { return a & b; }
Tensor either(T a, T b) { return a | b; }

template <Function kFunction>
Tensor promoted(T a, T b) {
  return run_promoted(kFunction, a, b);
}

template <Function kFunction>
Tensor logical(T a, T b) {
  return run_pointwise(kFunction, {a, b}, DType::Bool);
}

Tensor logaddexp(T a, T b) {
  const DType dtype = result_type_of({a, b});
  require_domain("logaddexp", runtime::Domain::Float, dtype);
  const Tensor x = convert(a, runtime::arithmetic_type(dtype));
  const Tensor y = convert(b, x.dtype());
  const Tensor gap = where(eq(x, y), 0, abs(x - y));  // equal infinities have no difference
  return convert(maximum(x, y) + log1p(exp(-gap)), dtype);
}

Tensor fmax(T a, T b) { return where(ge(a, b) | ne(b, b), a, b); }
Tensor fmin(T a, T b) { return where(le(a, b) | ne(b, b), a, b); }

// Which operands may be plain numbers.
enum class Numbers : uint8_t { Neither, Second, Either };

struct NamedBinary {
  const char* name;
  Binary compute;
  Numbers numbers;
  unsigned forms = kAllForms;
};

const NamedBinary kNamed[] = {
    {"mul", times, Numbers::Either},
    {"multiply", times, Numbers::Either},
    {"true_divide", over, Numbers::Either},
    {"floor_divide", floor_divide, Numbers::Either},
    {"remainder", remainder, Numbers::Either},
    {"fmod", fmod, Numbers::Second},
    {"maximum", maximum, Numbers::Neither, kCommon},
    {"minimum", minimum, Numbers::Neither, kCommon},
    {"fmax", fmax, Numbers::Neither, kCommon},
    {"fmin", fmin, Numbers::Neither, kCommon},
    {"copysign", copysign, Numbers::Second},
    {"xlogy", xlogy, Numbers::Either},
    {"logaddexp", logaddexp, Numbers::Neither, kCommon},
    {"eq", eq, Numbers::Second},
    {"ne", ne, Numbers::Second},
    {"not_equal", ne, Numbers::Second},
    {"lt", lt, Numbers::Second},
    {"less", lt, Numbers::Second},
    {"le", le, Numbers::Second},
    {"less_equal", le, Numbers::Second},
    {"gt", gt, Numbers::Second},
    {"greater", gt, Numbers::Second},
    {"ge", ge, Numbers::Second},
    {"greater_equal", ge, Numbers::Second},
    {"bitwise_and", both, Numbers::Either},
    {"bitwise_or", either, Numbers::Either},
    {"bitwise_xor", promoted<Function::Xor>, Numbers::Either},
    {"bitwise_left_shift", promoted<Function::ShiftLeft>, Numbers::Either},
    {"bitwise_right_shift", promoted<Function::ShiftRight>, Numbers::Either},
    {"logical_and", logical<Function::And>, Numbers::Neither},
    {"logical_or", logical<Function::Or>, Numbers::Neither},
    {"logical_xor", logical<Function::Xor>, Numbers::Neither},
};

struct Operator {
  const char* name;
  Binary compute;
};

// Each also has a reflected and an in-place form.
const Operator kArithmetic[] = {
    {"add", plus},
    {"sub", minus},
    {"mul", times},
    {"truediv", over},
    {"floordiv", floor_divide},
    {"mod", remainder},
    {"pow", pow},
    {"and", both},
    {"or", either},
    {"xor", promoted<Function::Xor>},
    {"lshift", promoted<Function::ShiftLeft>},
    {"rshift", promoted<Function::ShiftRight>},
};

const Operator kComparisons[] = {{"eq", eq}, {"ne", ne}, {"lt", lt}, {"le", le}, {"gt", gt}, {"ge", ge}};

Tensor directly(Binary compute, T self, T other) { return compute(self, other); }
Tensor reflected(Binary compute, T self, T other) { return compute(other, self); }
Tensor in_place(Binary compute, T self, T other) {
  update_in_place(self, std::span(&other, 1), [&](T old) { return compute(old, other); });
  return self;
}

void define_operator(const Library& library, const char* prefix, const Operator& op, Tensor (*form)(Binary, T, T)) {
  library.define(kMethod, std::string(prefix) + op.name + "__(self, other)", [&op, form](const OpArguments& a) {
    if (!is_tensor(a[1]) && !a[1].is_number()) return Value::not_implemented();
    return form(op.compute, a.tensor(0), a.operand(1)).value();
  });
}

Value divide(const OpArguments& a) {
  if (!a.given(2)) return (a.operand(0) / a.operand(1)).value();
  const std::string& mode = a.text(2);
  if (mode == "floor") return floor_divide(a.operand(0), a.operand(1)).value();
  if (mode == "trunc") return truncate_divide(a.operand(0), a.operand(1)).value();
  raise(Error::RuntimeError, "div expected rounding_mode to be one of None, 'trunc', or 'floor' but found '{}'", mode);
}

}  // namespace

void define_binary_ops(const Library& library) {
  for (const NamedBinary& op : kNamed) {
    library.define(op.forms, std::string(op.name) + "(input, other)", [&op](const OpArguments& a) {
      const Tensor first = op.numbers == Numbers::Either ? a.operand(0) : a.tensor(0);
      return op.compute(first, op.numbers == Numbers::Neither ? a.tensor(1) : a.operand(1)).value();
    });
  }
  for (const Operator& op : kArithmetic) {
    define_operator(library, "__", op, directly);
    define_operator(library, "__r", op, reflected);
    define_operator(library, "__i", op, in_place);
  }
  for (const Operator& op : kComparisons) define_operator(library, "__", op, directly);

  library.define(kAllForms, "add(input, other, *, alpha=1)",
                 [](const OpArguments& a) { return add_scaled(a.operand(0), a.operand(1), a.scalar(2)).value(); });
  for (const std::string name : {"sub", "subtract"}) {
    library.define(kAllForms, name + "(input, other, *, alpha=1)",
                   [](const OpArguments& a) { return subtract_scaled(a.operand(0), a.operand(1), a.scalar(2)).value(); });
  }
  library.define(kFunction, "rsub(input, other, *, alpha=1)",
                 [](const OpArguments& a) { return subtract_scaled(a.operand(1), a.tensor(0), a.scalar(2)).value(); });
  for (const std::string name : {"div", "divide"})
    library.define(kAllForms, name + "(input, other, *, rounding_mode=None)", divide);
  library.define(kAllForms, "pow(input, exponent)",
                 [](const OpArguments& a) { return pow(a.operand(0), is_tensor(a[0]) ? a.operand(1) : a.tensor(1)).value(); });
}

}  // namespace weft::frontend
