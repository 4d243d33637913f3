// Element types, named as their dtypes are, and the conversions of `Function::Copy`. NVRTC has no standard headers.
#pragma once

using uint8 = unsigned char;
using int8 = signed char;
using uint16 = unsigned short;
using int32 = int;
using uint32 = unsigned int;
using int64 = long long;
using uint64 = unsigned long long;
using float32 = float;
using float64 = double;
struct float16 {
  uint16 bits;
};
struct bfloat16 {
  uint16 bits;
};

#define WEFT_DEVICE __device__ __forceinline__

template <typename A, typename B>
constexpr bool is_same = false;
template <typename A>
constexpr bool is_same<A, A> = true;
template <typename T>
constexpr bool is_narrow_float = is_same<T, float16> || is_same<T, bfloat16>;
template <typename T>
constexpr bool is_floating = is_narrow_float<T> || is_same<T, float32> || is_same<T, float64>;

// To the type in which arithmetic is done.
template <typename T>
WEFT_DEVICE T widen(T x) {
  return x;
}
WEFT_DEVICE float32 widen(bfloat16 x) { return __uint_as_float(uint32{x.bits} << 16); }
WEFT_DEVICE float32 widen(float16 x) {
  float32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}
template <typename T>
using Wide = decltype(widen(T{}));

template <typename To, typename From>
WEFT_DEVICE To convert(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_same<To, float16>) {
    To narrow;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(static_cast<float32>(widen(x))));
    return narrow;
  } else if constexpr (is_same<To, bfloat16>) {
    To narrow;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    // For the files of `weft explain --emit`: nvcc's default target lacks the instruction.
    const uint32 bits = __float_as_uint(static_cast<float32>(widen(x)));
    narrow.bits = (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#else
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(static_cast<float32>(widen(x))));
#endif
    return narrow;
  } else if constexpr (is_floating<From> && !is_floating<To> && !is_same<To, bool>) {
    // What does not fit becomes the lowest integer, as on the CPU.
    const Wide<From> wide = widen(x);
    return static_cast<To>(fabs(wide) < Wide<From>(0x1p63) ? static_cast<int64>(wide) : -0x7fffffffffffffff - 1);
  } else {
    return static_cast<To>(widen(x));
  }
}

// A file may hold any byte for a true bool.
template <typename T>
WEFT_DEVICE T load(const T* element) {
  return *element;
}
WEFT_DEVICE bool load(const bool* element) { return *reinterpret_cast<const uint8*>(element) != 0; }

// Neighbouring elements, which move in as few instructions as their size allows.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Vector {
  T lanes[kCount];

  WEFT_DEVICE T& operator[](int lane) { return lanes[lane]; }
  WEFT_DEVICE const T& operator[](int lane) const { return lanes[lane]; }
};

template <int kCount, typename T>
WEFT_DEVICE bool is_aligned(const T* first) {
  return reinterpret_cast<uint64>(first) % alignof(Vector<T, kCount>) == 0;
}

template <int kCount, bool kAligned = true, typename T>
WEFT_DEVICE Vector<T, kCount> load_vector(const T* first) {
  Vector<T, kCount> vector;
  if constexpr (is_same<T, bool>) {
    const auto bytes = load_vector<kCount, kAligned>(reinterpret_cast<const uint8*>(first));
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) vector[lane] = bytes[lane] != 0;
  } else if constexpr (kAligned) {
    vector = *reinterpret_cast<const Vector<T, kCount>*>(first);
  } else {
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) vector[lane] = first[lane];
  }
  return vector;
}

template <bool kAligned = true, int kCount, typename T>
WEFT_DEVICE void store_vector(T* first, const Vector<T, kCount>& vector) {
  if constexpr (kAligned) {
    *reinterpret_cast<Vector<T, kCount>*>(first) = vector;
  } else {
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) first[lane] = vector[lane];
  }
}
