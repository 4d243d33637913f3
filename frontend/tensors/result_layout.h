// The order in memory of a result's dimensions. It shows in whether a later `reshape` copies, so a graph must get it right for
// every call that it serves.
#pragma once

#include <span>

#include "ir/graph/layout.h"

namespace weft::frontend {

// As `ir::stride_order`, but a trace is guarded on that order where its strides alone do not prove it.
ir::DimensionList decide_stride_order(const ir::Layout& layout);

// The dense layout of an elementwise result. The operands have the same sizes.
ir::Layout result_layout_for(std::span<const ir::Layout* const> layouts);

}  // namespace weft::frontend
