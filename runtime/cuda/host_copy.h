// Lets the host read a view that may lie on a GPU.
#pragma once

#include "runtime/core/memory.h"
#include "runtime/core/view.h"

namespace weft::runtime::cuda {

struct HostCopy {
  // Waits for the GPU, and copies. A view of host memory stays as it is.
  explicit HostCopy(View source);

  Memory memory;
  View view;
};

}  // namespace weft::runtime::cuda
