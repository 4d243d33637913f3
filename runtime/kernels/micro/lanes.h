// A vector of T for a `Geometry`, and the ways to and from memory. See table.h.
#pragma once

#include "runtime/kernels/loops/vector.h"

namespace weft::runtime {

template <typename Geometry, typename T>
struct Lanes {
  static constexpr int kBytes = Geometry::kBytes;
  static constexpr int64_t kCount = kBytes / sizeof(T);
  static constexpr int64_t kFloatsInLane = sizeof(T) / 4;
  using V = Vector<T, kBytes>;

  static V load(const T* address) { return vector_at<kBytes>(address).value; }
  static void store(T* address, V value) { vector_at<kBytes>(address).value = value; }
  static V broadcast(T value) { return value - V{}; }

  // These touch no memory past `count` lanes. The other lanes load as zeros.
  static V load_first(const T* address, int64_t count) {
    return __builtin_bit_cast(V, Geometry::load_first(reinterpret_cast<const float*>(address), count * kFloatsInLane));
  }
  static void store_first(T* address, V value, int64_t count) {
    Geometry::store_first(reinterpret_cast<float*>(address), __builtin_bit_cast(Vector<float, kBytes>, value),
                          count * kFloatsInLane);
  }
};

}  // namespace weft::runtime
