// Strided memory as kernels see it.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>

#include "runtime/core/dtype.h"

namespace weft::runtime {

using Dims = absl::InlinedVector<int64_t, 6>;

struct View {
  void* data = nullptr;  // the first element
  DType dtype = DType::Float32;
  Dims sizes;
  Dims strides;  // in elements; never negative, and zero along a broadcast dimension
  Device device = {};

  size_t rank() const { return sizes.size(); }
  int64_t element_count() const {
    int64_t count = 1;
    for (const int64_t size : sizes) count *= size;
    return count;
  }
};

// One element, read and written with the conversions of `Function::Copy`.
double load_float(const void* element, DType dtype);
int64_t load_int(const void* element, DType dtype);
void store_float(void* element, DType dtype, double value);
void store_int(void* element, DType dtype, int64_t value);

}  // namespace weft::runtime
