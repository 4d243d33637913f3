// Compares a generated kernel's results with the eager primitives'.
#pragma once

#include <optional>
#include <string>

#include "runtime/core/view.h"

namespace weft::runtime::plan {

// Describes the first element that differs by more than rounding explains. Both views have one shape and one dtype.
std::optional<std::string> find_difference(const View& expected, const View& actual);

}  // namespace weft::runtime::plan
