#include "runtime/plan/real_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>

namespace weft::runtime {
namespace {

// Through decimal text, as the interpreter does it.
double round_to_digits(double x, double digits) {
  constexpr double kMostDigits = 323;
  return digits > kMostDigits ? x : std::strtod(fmt::format("{:.{}f}", x, static_cast<int>(digits)).c_str(), nullptr);
}

struct RealFunction {
  std::string_view name;
  double (*of_one)(double) = nullptr;
  double (*of_two)(double, double) = nullptr;
};

// clang-format off
const std::array<RealFunction, 25> kFunctions{{
    {"cbrt", cbrt}, {"exp2", exp2}, {"expm1", expm1}, {"log1p", log1p}, {"tan", tan}, {"asin", asin}, {"acos", acos},
    {"atan", atan}, {"sinh", sinh}, {"cosh", cosh}, {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh}, {"erf", erf},
    {"erfc", erfc}, {"gamma", tgamma}, {"lgamma", lgamma},
    {"degrees", [](double x) { return x * (180 / std::numbers::pi); }},
    {"radians", [](double x) { return x * (std::numbers::pi / 180); }},
    {"atan2", nullptr, atan2}, {"fmod", nullptr, fmod}, {"remainder", nullptr, remainder}, {"copysign", nullptr, copysign},
    {"nextafter", nullptr, nextafter}, {"round", nullptr, round_to_digits},
}};
// clang-format on

}  // namespace

std::optional<int64_t> find_real_function(std::string_view name, size_t argument_count) {
  const auto* found = std::ranges::find(kFunctions, name, &RealFunction::name);
  if (found == kFunctions.end() || argument_count != (found->of_one != nullptr ? 1 : 2)) return std::nullopt;
  return found - kFunctions.begin();
}

double call_real_function(int64_t number, double x, double y) {
  const RealFunction& function = kFunctions.at(number);
  return function.of_one != nullptr ? function.of_one(x) : function.of_two(x, y);
}

}  // namespace weft::runtime
