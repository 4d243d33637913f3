// Running a collective on tensors: as a pending result, as a node of the graph, or on `meta` not at all. No gradient is recorded.
#pragma once

#include "frontend/tensors/execute.h"

namespace weft::frontend {

// A gather joins its parts along `dim`, and a scatter splits along it. `rows` are an all-to-all's numbers.
Tensor run_collective(const runtime::Exchange& exchange, const Tensor& x, const Sizes& result_sizes, int dim = 0,
                      const Sizes& rows = {});

bool is_pending(const Tensor& tensor);
void wait_for(const Tensor& tensor);

}  // namespace weft::frontend
