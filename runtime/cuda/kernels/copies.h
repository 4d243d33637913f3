// Copies within one GPU, and the temporary tensors that kernels work in. All of it is fit for a recording.
#pragma once

#include <string>

#include "runtime/core/view.h"
#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

// As `Function::Copy`, between views of one shape. `from` may be a number.
void enqueue_copy(Gpu& gpu, const View& from, const View& to);
// The only program that such a copy may load.
std::string copy_program(DType from, DType to);

// A contiguous tensor in Scratch memory.
class Temporary {
 public:
  // Uninitialized.
  Temporary(Gpu& gpu, DType dtype, const Dims& sizes);
  // A copy of any view, a number included.
  Temporary(Gpu& gpu, const View& source);

  const View& view() const { return view_; }

 private:
  View view_;
  Scratch scratch_;
};

}  // namespace weft::runtime::cuda
