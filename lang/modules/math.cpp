// The `math` module's functions over floats. During a trace they stay symbolic where the recorder can express them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/vm/prelude.h"

namespace weft::lang {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Body>
void define_traced(Module& module, const std::string& signature, Body body) {
  const auto traced = [body](const Arguments& arguments) {
    if (active_recorder != nullptr) {
      Value result = apply_symbolically(arguments.callee().name(), std::span(&arguments[0], arguments.size()));
      if (!result.is_unbound()) return result;
    }
    return Value(body(arguments));
  };
  define_function(module, signature, traced, Tracing::KeepsSymbols);
}

// What an infinite result of finite operands means.
enum class Infinity : uint8_t { Pole, Overflow };

[[noreturn]] void raise_domain_error() { raise(Error::ValueError, "math domain error"); }

double checked(double result, double x, double y, Infinity infinity) {
  if (std::isfinite(result)) return result;
  if (std::isnan(result) && !std::isnan(x) && !std::isnan(y)) raise_domain_error();
  if (std::isinf(result) && std::isfinite(x) && std::isfinite(y)) {
    if (infinity == Infinity::Pole) raise_domain_error();
    raise(Error::OverflowError, "math range error");
  }
  return result;
}

void define_unary(Module& module, const std::string& name, double (*function)(double), Infinity infinity = Infinity::Overflow) {
  define_traced(module, name + "(x, /)", [=](const Arguments& arguments) {
    const double x = to_float(arguments[0]);
    return checked(function(x), x, 0, infinity);
  });
}

void define_binary(Module& module, const std::string& name, double (*function)(double, double)) {
  define_traced(module, name + "(x, y, /)", [=](const Arguments& arguments) {
    const double x = to_float(arguments[0]);
    const double y = to_float(arguments[1]);
    return checked(function(x, y), x, y, x == 0 ? Infinity::Pole : Infinity::Overflow);
  });
}

void define_test(Module& module, const std::string& name, bool (*test)(double)) {
  define_traced(module, name + "(x, /)", [=](const Arguments& arguments) { return test(to_float(arguments[0])); });
}

int64_t whole_number(double number) {
  if (std::isnan(number)) raise(Error::ValueError, "cannot convert float NaN to integer");
  if (std::isinf(number)) raise(Error::OverflowError, "cannot convert float infinity to integer");
  if (number < -0x1p63 || number >= 0x1p63) raise(Error::OverflowError, "{} does not fit in a 64-bit int", float_repr(number));
  return static_cast<int64_t>(number);
}

void define_rounding(Module& module, const std::string& name, double (*function)(double)) {
  define_traced(module, name + "(x, /)", [function, special = intern("__" + name + "__")](const Arguments& arguments) -> Value {
    const Value x = concrete(arguments[0]);
    if (x.is_int() || x.is_bool()) return x.as_int();
    const Value* method = x.is_object() ? type_of(x)->lookup(special) : nullptr;
    return method != nullptr ? tail_call(*method, {x}) : Value(whole_number(function(to_float(x))));
  });
}

Value natural_logarithm(const Value& operand) {
  Value result = apply_symbolically("log", std::span(&operand, 1));
  if (!result.is_unbound()) return result;
  const double x = to_float(operand);
  return checked(std::log(x), x, 0, Infinity::Pole);
}

Value logarithm(const Arguments& arguments) {
  Value result = natural_logarithm(arguments[0]);
  return arguments[1].is_unbound() ? result : binary(BinaryOperator::Divide, result, natural_logarithm(arguments[1]));
}

double refusing_poles(double (*function)(double), double x) {
  if (std::isfinite(x) && x <= 0 && x == std::floor(x)) raise_domain_error();
  return function(x);
}

Value is_close(const Arguments& arguments) {
  const double a = to_float(arguments[0]);
  const double b = to_float(arguments[1]);
  const double relative = to_float(arguments[2]);
  const double absolute = to_float(arguments[3]);
  if (relative < 0 || absolute < 0) raise(Error::ValueError, "tolerances must be non-negative");
  if (a == b || std::isinf(a) || std::isinf(b)) return a == b;
  return std::abs(a - b) <= std::max(relative * std::max(std::abs(a), std::abs(b)), absolute);
}

// The wider type keeps the squares in range and the rounding out of sight.
double euclidean_norm(std::span<const Value> coordinates) {
  long double total = 0;
  for (const Value& coordinate : coordinates) {
    const long double x = to_float(coordinate);
    if (std::isinf(x)) return kInfinity;
    total += x * x;
  }
  return static_cast<double>(std::sqrt(total));
}

Value distance(const Arguments& arguments) {
  std::vector<Value> gaps = collect(arguments[0]);
  const std::vector<Value> other = collect(arguments[1]);
  if (gaps.size() != other.size()) raise(Error::ValueError, "both points must have the same number of dimensions");
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = to_float(gaps[i]) - to_float(other[i]);
  return euclidean_norm(gaps);
}

// Adds `x` to a sum held exactly as non-overlapping floats, smallest first (Shewchuk's expansions).
void grow_expansion(std::vector<double>& parts, double x) {
  size_t kept = 0;
  for (double part : parts) {
    if (std::abs(x) < std::abs(part)) std::swap(x, part);
    const double sum = x + part;
    const double lost = part - (sum - x);
    if (lost != 0) parts[kept++] = lost;
    x = sum;
  }
  if (!std::isfinite(x)) raise(Error::OverflowError, "intermediate overflow in fsum");
  parts.resize(kept);
  parts.push_back(x);
}

double round_expansion(const std::vector<double>& parts) {
  double total = 0;
  for (size_t i = parts.size(); i-- > 0;) {
    const double sum = total + parts[i];
    const double lost = parts[i] - (sum - total);
    total = sum;
    if (lost == 0) continue;
    // What looked like a tie is none if a smaller part leans the same way.
    const bool leans = i > 0 && (lost < 0) == (parts[i - 1] < 0);
    return leans && (total + (2 * lost)) - total == 2 * lost ? total + (2 * lost) : total;
  }
  return total;
}

Value exact_sum(const Arguments& arguments) {
  std::vector<double> parts;
  double infinities = 0;
  double undefined = 0;
  for (const Value& item : collect(arguments[0])) {
    const double x = to_float(item);
    if (std::isfinite(x)) {
      grow_expansion(parts, x);
    } else {
      (std::isinf(x) ? infinities : undefined) += x;
    }
  }
  if (std::isnan(infinities)) raise(Error::ValueError, "-inf + inf in fsum");
  return round_expansion(parts) + infinities + undefined;
}

Value product(const Arguments& arguments) {
  if (draining_needs_frames(arguments[0])) return tail_call_prelude("product_of", {arguments[0], arguments[1]});
  Value total = arguments[1];
  for (const Value& item : collect(arguments[0])) total = binary(BinaryOperator::Multiply, total, item);
  return total;
}

Value split_fraction(const Arguments& arguments) {
  double whole = 0;
  const double fraction = std::modf(to_float(arguments[0]), &whole);
  return tuple_of({fraction, whole});
}

Value split_exponent(const Arguments& arguments) {
  int exponent = 0;
  const double fraction = std::frexp(to_float(arguments[0]), &exponent);
  return tuple_of({fraction, exponent});
}

Value scale_by_exponent(const Arguments& arguments) {
  const double x = to_float(arguments[0]);
  return checked(std::scalbln(x, arguments.integer(1)), x, 0, Infinity::Overflow);
}

double unit_in_last_place(double x) {
  x = std::abs(x);
  if (!std::isfinite(x)) return x;
  const double above = std::nextafter(x, kInfinity);
  return std::isinf(above) ? x - std::nextafter(x, 0) : above - x;
}

void define_elementary_functions(Module& module) {
  const std::initializer_list<std::pair<const char*, double (*)(double)>> functions = {
      {"sqrt", sqrt},   {"cbrt", cbrt}, {"exp", exp},   {"exp2", exp2}, {"expm1", expm1},
      {"sin", sin},     {"cos", cos},   {"tan", tan},   {"asin", asin}, {"acos", acos},
      {"atan", atan},   {"sinh", sinh}, {"cosh", cosh}, {"tanh", tanh}, {"asinh", asinh},
      {"acosh", acosh}, {"erf", erf},   {"erfc", erfc}, {"fabs", fabs}, {"ulp", unit_in_last_place}};
  for (const auto& [name, function] : functions) define_unary(module, name, function);
  define_unary(module, "log2", log2, Infinity::Pole);
  define_unary(module, "log10", log10, Infinity::Pole);
  define_unary(module, "log1p", log1p, Infinity::Pole);
  define_unary(module, "atanh", atanh, Infinity::Pole);
  define_unary(module, "gamma", [](double x) { return refusing_poles(tgamma, x); });
  define_unary(module, "lgamma", [](double x) { return refusing_poles(lgamma, x); });
  define_unary(module, "degrees", [](double x) { return x * (180 / std::numbers::pi); });
  define_unary(module, "radians", [](double x) { return x * (std::numbers::pi / 180); });
  define_binary(module, "pow", pow);
  define_binary(module, "atan2", atan2);
  define_binary(module, "fmod", fmod);
  define_binary(module, "remainder", remainder);
  define_binary(module, "copysign", copysign);
  define_binary(module, "nextafter", nextafter);
  define_function(module, "log(x, base=?, /)", logarithm, Tracing::KeepsSymbols);
}

}  // namespace

void fill_math_module(Module& module) {
  module.define("pi", std::numbers::pi);
  module.define("tau", 2 * std::numbers::pi);
  module.define("e", std::numbers::e);
  module.define("inf", kInfinity);
  module.define("nan", std::numeric_limits<double>::quiet_NaN());
  define_elementary_functions(module);
  define_rounding(module, "floor", floor);
  define_rounding(module, "ceil", ceil);
  define_rounding(module, "trunc", trunc);
  define_test(module, "isnan", std::isnan);
  define_test(module, "isinf", std::isinf);
  define_test(module, "isfinite", std::isfinite);
  define_function(module, "isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0)", is_close);
  define_function(module, "hypot(*coordinates)", [](const Arguments& a) { return euclidean_norm(a[0].as<Tuple>().items()); });
  define_function(module, "dist(p, q, /)", distance);
  define_function(module, "fsum(seq, /)", exact_sum);
  define_function(module, "prod(iterable, /, *, start=1)", product, Tracing::KeepsSymbols);
  define_function(module, "modf(x, /)", split_fraction);
  define_function(module, "frexp(x, /)", split_exponent);
  define_function(module, "ldexp(x, i, /)", scale_by_exponent);
  fill_integer_math(module);
}

}  // namespace weft::lang
