// The rarer functions of floats in scalar code, which ScalarOp::RealFunction picks by number.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::runtime {

// By Python's name, which is `round` or that of a function of `math`. `round` takes a count of digits that is not negative.
std::optional<int64_t> find_real_function(std::string_view name, size_t argument_count);
// Not finite wherever Python would raise.
double call_real_function(int64_t number, double x, double y);

}  // namespace weft::runtime
