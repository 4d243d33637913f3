// Builds the kernel for one node, with the elementwise work that feeds it inlined.
#pragma once

#include <absl/functional/function_ref.h>

#include "jit/fusion/inlining.h"

namespace weft::jit {

struct Fragment {
  Kernel kernel;
  std::vector<const ir::Node*> members;  // each after those that it reads
  std::vector<const ir::Buffer*> loaded;
};

// The loops of a fragment, and the one store that it exists for, whose `value` is still to be built.
struct Root {
  Kernel loops;
  Index read;  // where a Reduce or a Write reads its operand
  Store store;
};

// One loop for each dimension of `layout` that may exceed one, in the order of memory.
ir::DimensionList loop_order(const ir::Layout& layout);
Index index_in(const ir::Layout& layout, const ir::DimensionList& order);

// For an elementwise node or a Write.
Root assignment_root(const ir::Node& node, const ir::Buffer* memory);

// `give_home` is called for each pending result that the fragment loads. Nothing comes back if an elementwise node's own layout
// defeats the index arithmetic.
std::optional<Fragment> build_fragment(const ir::Node& node, Root root, Inlining& inlining,
                                       absl::FunctionRef<void(const ir::Buffer*)> give_home);

}  // namespace weft::jit
