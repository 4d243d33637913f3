// The normal form of integer expressions.
#pragma once

#include "ir/symbolic/expression.h"

namespace weft::ir {

// Sorts and combines the terms. `pool` may be null if they are all constants.
Size from_terms(ExpressionPool* pool, std::vector<Term> terms);

// `size` as `sign * variable + constant`, where the first coefficient of `variable` is positive and it has no constant term.
struct SplitSize {
  int64_t sign = 1;
  Size variable;
  int64_t constant = 0;
};
SplitSize split_constant(const Size& size);

// An operation, interned as it is, with no simplification. At least one operand is symbolic.
Scalar make_operation(runtime::ScalarOp op, ScalarType type, std::initializer_list<Scalar> operands);

Interval range_of(const Size& size);

}  // namespace weft::ir
