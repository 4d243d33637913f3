// Arithmetic on integer literals, done when a file is compiled.
#pragma once

#include <optional>

#include "lang/syntax/tree.h"

namespace weft::lang {

// The value of an expression of integer literals, where it fits an int. The steps on the way need not fit, since `2**63 - 1` is
// how scripts spell the largest one.
std::optional<int64_t> folded_integer(const Tree& tree, const Node& node);

}  // namespace weft::lang
