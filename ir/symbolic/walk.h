// A walk without recursion: a loop in a script can nest expressions deeper than any stack.
#pragma once

#include <algorithm>
#include <vector>

#include "ir/symbolic/expression.h"

namespace weft::ir {

// Calls `finish` on each part of `root` that is not done, after that part's own parts. It must leave the part done.
template <class IsDone, class Finish>
void walk_upward(const Expression* root, IsDone is_done, Finish finish) {
  struct Pending {
    const Expression* expression;
    bool is_open;
  };
  std::vector<Pending> stack{{root, false}};
  while (!stack.empty()) {
    const auto [expression, is_open] = stack.back();
    stack.pop_back();
    if (expression == nullptr || is_done(expression)) continue;
    if (is_open) {
      finish(expression);
      continue;
    }
    stack.push_back({expression, true});
    const size_t first = stack.size();
    for (const Scalar& operand : expression->operands) stack.push_back({operand.expression(), false});
    for (const Term& term : expression->terms) {
      for (const Expression* factor : term.factors) stack.push_back({factor, false});
    }
    std::reverse(stack.begin() + static_cast<ptrdiff_t>(first), stack.end());
  }
}

}  // namespace weft::ir
