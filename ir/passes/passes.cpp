// The list of passes.
#include "ir/passes/passes.h"

#include <array>

namespace weft::ir {

std::span<const Pass> passes() {
  static constexpr std::array kPasses{
      Pass{"remove_dead_code", remove_dead_code},
      Pass{"expand_arg_reductions", expand_arg_reductions},
      Pass{"split_long_reductions", split_long_reductions},
      Pass{"scatter_by_selection", scatter_by_selection},
      Pass{"distribute_over_pieces", distribute_over_pieces},
      Pass{"remove_dead_code", remove_dead_code},
      Pass{"add_into_windows", add_into_windows},
      Pass{"remove_dead_code", remove_dead_code},
      Pass{"purify_whole_writes", purify_whole_writes},
      Pass{"forward_stores", forward_stores},
      Pass{"simplify", simplify},
      Pass{"merge_common_nodes", merge_common_nodes},
      Pass{"remove_dead_code", remove_dead_code},
      Pass{"expand_small_products", expand_small_products},
      Pass{"fold_addends", fold_addends},
      Pass{"hoist_checks", hoist_checks},
  };
  return kPasses;
}

}  // namespace weft::ir
