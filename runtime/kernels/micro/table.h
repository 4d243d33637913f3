// Makes the table of microkernels for a `Geometry`: its kBytes in a vector, its kTileVectors across a tile, and
// load_first and store_first, which touch only so many floats of a vector.
// A file includes this inside a target region, after <utility>, microkernels.h and vector.h, and gives it a `Geometry` of its
// own from an unnamed namespace, so that no two files share an instantiation.
#pragma once

#include "runtime/kernels/micro/product_loops.h"
#include "runtime/kernels/micro/softmax_loops.h"

namespace weft::runtime {

template <typename Geometry>
constexpr Microkernels make_microkernels() {
  return {ProductLoops<Geometry, float>::table(DType::Float32), ProductLoops<Geometry, double>::table(DType::Float64),
          SoftmaxLoops<Geometry>::table()};
}

}  // namespace weft::runtime
