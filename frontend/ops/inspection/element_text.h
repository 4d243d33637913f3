// The bracketed numbers in a tensor's repr, laid out as PyTorch lays them out.
#pragma once

#include <string>

#include "runtime/core/view.h"

namespace weft::frontend {

struct PrintOptions {
  int64_t precision = 4;
  double threshold = 1000;  // more elements than this are summarized
  int64_t edge_items = 3;
  int64_t line_width = 80;
  int scientific = -1;  // 0 or 1 to force a notation
};

// `view` has at least one element, and its text starts in column `indent`.
std::string element_text(const runtime::View& view, int64_t indent, const PrintOptions& options);

}  // namespace weft::frontend
