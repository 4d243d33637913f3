// Our own kernels of products, which take any strides. They do what cuBLASLt does not: integers, and groups.
#pragma once

#include "runtime/cuda/device/products/arguments.h"
#include "runtime/cuda/primitives.h"

namespace weft::runtime::cuda {

struct ProductKernel {
  DType dtype = DType::Float32;
  bool is_large = false;           // tiles of 128, or 64 for 8-byte types, and not of 32
  bool uses_tensor_cores = false;  // then there is no addend
  // For the tensor cores: which factors are dense along the depth.
  bool a_along_depth = false;
  bool b_along_depth = false;

  std::string program() const;
  void enqueue(Gpu& gpu, const ProductArguments& product) const;
};

bool suits_large_tiles(const ProductArguments& product);

// The last two dimensions.
Matrices matrices_of(const View& view, int64_t batch_stride);

}  // namespace weft::runtime::cuda
