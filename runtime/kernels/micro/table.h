// Makes the table of microkernels for a `Geometry`. That gives the kBytes in a vector, the kTileVectors across a tile, whether a
// vector kIsNative and so fits a register, and load_first and store_first, which touch only so many of its floats.
// A file includes this inside a target region, after <utility>, microkernels.h and vector.h, and gives it a `Geometry` of its
// own from an unnamed namespace, so that no two files share an instantiation.
#pragma once

#include "runtime/kernels/micro/pack_loops.h"
#include "runtime/kernels/micro/softmax_loops.h"
#include "runtime/kernels/micro/strip_loops.h"
#include "runtime/kernels/micro/tile_loops.h"

namespace weft::runtime {

template <typename Geometry, typename T>
constexpr ProductKernels make_product_kernels(DType dtype) {
  ProductKernels kernels{.dtype = dtype, .lanes = Lanes<Geometry, T>::kCount, .tile_vectors = Geometry::kTileVectors};
  PackLoops<Geometry, T>::add_to(kernels);
  StripLoops<Geometry, T>::add_to(kernels);
  TileLoops<Geometry, T>::add_to(kernels);
  return kernels;
}

template <typename Geometry>
constexpr Microkernels make_microkernels() {
  return {make_product_kernels<Geometry, float>(DType::Float32), make_product_kernels<Geometry, double>(DType::Float64),
          SoftmaxLoops<Geometry>::table()};
}

}  // namespace weft::runtime
