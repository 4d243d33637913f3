// Vectors of any width, as the compiler's own types.
#pragma once

#include <cstdint>

namespace weft::runtime {

// Aligned as its elements are, and free to alias them.
template <typename T, int kBytes>
struct VectorType {
  using Type [[gnu::vector_size(kBytes)]] = T;
  struct [[gnu::packed, gnu::may_alias]] InMemory {
    Type value;
  };
};

template <typename T, int kBytes>
using Vector = typename VectorType<T, kBytes>::Type;

// The vector that starts at `address`, to read or to assign to.
template <int kBytes, typename T>
[[gnu::always_inline]] inline auto& vector_at(T* address) {
  return *reinterpret_cast<typename VectorType<T, kBytes>::InMemory*>(address);
}

template <int kBytes, typename T>
[[gnu::always_inline]] inline const auto& vector_at(const T* address) {
  return *reinterpret_cast<const typename VectorType<T, kBytes>::InMemory*>(address);
}

}  // namespace weft::runtime
