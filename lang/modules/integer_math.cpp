// The `math` module's functions over whole numbers.
#include <cmath>
#include <limits>

#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

using Wide = __int128_t;

int64_t narrowed(Wide number) {
  if (number > std::numeric_limits<int64_t>::max()) raise(Error::OverflowError, "the result does not fit in a 64-bit int");
  return static_cast<int64_t>(number);
}

Wide magnitude(const Value& value) {
  const Wide number = to_int(value);
  return number < 0 ? -number : number;
}

Wide common_divisor(Wide a, Wide b) {
  while (b != 0) a = std::exchange(b, a % b);
  return a;
}

int64_t non_negative(const Arguments& arguments, size_t index) {
  const int64_t number = arguments.integer(index);
  if (number < 0) raise(Error::ValueError, "{}() not defined for negative values", arguments.callee().name());
  return number;
}

Value greatest_common_divisor(const Arguments& arguments) {
  Wide result = 0;
  for (const Value& item : arguments[0].as<Tuple>().items()) result = common_divisor(result, magnitude(item));
  return narrowed(result);
}

Value least_common_multiple(const Arguments& arguments) {
  int64_t result = 1;
  for (const Value& item : arguments[0].as<Tuple>().items()) {
    const Wide number = magnitude(item);
    result = number == 0 ? 0 : narrowed(result / common_divisor(result, number) * number);
  }
  return result;
}

int64_t arrangements(int64_t n, int64_t k) {
  if (k > n) return 0;
  int64_t result = 1;
  for (int64_t i = 0; i < k; ++i) result = narrowed(Wide{result} * (n - i));
  return result;
}

Value combinations(const Arguments& arguments) {
  const int64_t n = non_negative(arguments, 0);
  const int64_t k = non_negative(arguments, 1);
  if (k > n) return 0;
  int64_t result = 1;
  for (int64_t i = 0; i < std::min(k, n - k); ++i) result = narrowed(Wide{result} * (n - i) / (i + 1));
  return result;
}

Value square_root(const Arguments& arguments) {
  const int64_t n = non_negative(arguments, 0);
  // The rounded root of a double is never too small, and at most one too large.
  const Wide root = std::llround(std::sqrt(static_cast<double>(n)));
  return narrowed(root * root > n ? root - 1 : root);
}

}  // namespace

void fill_integer_math(Module& module) {
  define_function(module, "gcd(*integers)", greatest_common_divisor);
  define_function(module, "lcm(*integers)", least_common_multiple);
  define_function(module, "isqrt(n, /)", square_root);
  define_function(module, "comb(n, k, /)", combinations);
  define_function(module, "factorial(n, /)", [](const Arguments& a) { return arrangements(a.integer(0), non_negative(a, 0)); });
  define_function(module, "perm(n, k=None, /)",
                  [](const Arguments& a) { return arrangements(non_negative(a, 0), non_negative(a, a[1].is_none() ? 0 : 1)); });
}

}  // namespace weft::lang
