// One row times a weight. Such a product takes a few microseconds, so a plain launch, which costs the host less than a call of
// cuBLASLt, sets the pace of decoding.
#pragma once

#include "runtime/cuda/device/products/arguments.h"
#include "runtime/cuda/primitives.h"

namespace weft::runtime::cuda {

// For floats. Returns false, having enqueued nothing, for any other shape or layout.
bool multiply_row(Gpu& gpu, const ProductArguments& product, DType dtype);
std::string row_program(DType dtype);

}  // namespace weft::runtime::cuda
