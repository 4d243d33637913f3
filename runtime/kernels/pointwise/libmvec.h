// Transcendental functions over runs, through glibc's vector library, for any vector width.
// A file that includes this is compiled with the flags for its width. A target region would not do: inside one, Clang still
// passes wide vectors on the stack, and the library expects them in registers.
#pragma once

#include <cstdint>
#include <limits>

#include "runtime/kernels/loops/vector.h"
#include "runtime/kernels/pointwise/runs.h"

// Declares both precisions of each function as overloads in `Library`, under the names of the x86-64 vector function ABI.
#define WEFT_LIBMVEC_UNARY(name, floats, doubles)            \
  static Floats name(Floats) __asm__(floats "v_" #name "f"); \
  static Doubles name(Doubles) __asm__(doubles "v_" #name);

#define WEFT_DECLARE_LIBMVEC(Library, bytes, floats, doubles)       \
  struct Library {                                                  \
    static constexpr int kBytes = bytes;                            \
    using Floats = Vector<float, kBytes>;                           \
    using Doubles = Vector<double, kBytes>;                         \
    WEFT_LIBMVEC_UNARY(exp, floats, doubles)                        \
    WEFT_LIBMVEC_UNARY(exp2, floats, doubles)                       \
    WEFT_LIBMVEC_UNARY(expm1, floats, doubles)                      \
    WEFT_LIBMVEC_UNARY(log, floats, doubles)                        \
    WEFT_LIBMVEC_UNARY(log2, floats, doubles)                       \
    WEFT_LIBMVEC_UNARY(log1p, floats, doubles)                      \
    WEFT_LIBMVEC_UNARY(sin, floats, doubles)                        \
    WEFT_LIBMVEC_UNARY(cos, floats, doubles)                        \
    WEFT_LIBMVEC_UNARY(tanh, floats, doubles)                       \
    WEFT_LIBMVEC_UNARY(erf, floats, doubles)                        \
    static Floats pow(Floats, Floats) __asm__(floats "vv_powf");    \
    static Doubles pow(Doubles, Doubles) __asm__(doubles "vv_pow"); \
  }

namespace weft::runtime {

template <typename Library, typename T>
class Transcendentals {
 public:
  static RunKernel kernel_for(Function function) {
    // clang-format off
    switch (function) {
      case Function::Exp: return unary<exp>;
      case Function::Exp2: return unary<Library::exp2>;
      case Function::Expm1: return unary<keeping_zero<Library::expm1>>;
      case Function::Log: return unary<logarithm<Library::log>>;
      case Function::Log2: return unary<logarithm<Library::log2>>;
      case Function::Log1p: return unary<keeping_zero<Library::log1p>>;
      case Function::Sin: return unary<keeping_zero<periodic<Library::sin, Library::sin>>>;
      case Function::Cos: return unary<periodic<Library::cos, Library::cos>>;
      case Function::Tanh: return unary<keeping_zero<Library::tanh>>;
      case Function::Erf: return unary<keeping_zero<Library::erf>>;
      case Function::Sigmoid: return unary<sigmoid>;
      case Function::Power: return power;
      default: return nullptr;
    }
    // clang-format on
  }

 private:
  static constexpr int kBytes = Library::kBytes;
  static constexpr int64_t kLanes = kBytes / sizeof(T);
  using V = Vector<T, kBytes>;

  using Doubles = typename Library::Doubles;
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();

  // A function of float64 vectors, applied to the halves of float32 ones.
  template <auto kFunction, typename... Vectors>
  static V in_float64(Vectors... operands) {
    using Half = Vector<T, kBytes / 2>;
    V result;
    for (int64_t first = 0; first < kLanes; first += kLanes / 2) {
      const auto half_of = [first](auto* whole) -> auto& { return vector_at<kBytes / 2>(reinterpret_cast<T*>(whole) + first); };
      half_of(&result).value =
          __builtin_convertvector(kFunction(__builtin_convertvector(half_of(&operands).value, Doubles)...), Half);
    }
    return result;
  }

  // The library leaves its float32 vector code at angles that position encodings reach, and is then 200 times slower.
  template <V (*kFunction)(V), Doubles (*kWide)(Doubles)>
  static V periodic(V x) {
    if constexpr (sizeof(T) == sizeof(float)) {
      const auto is_large = __builtin_elementwise_abs(x) > 8192;
      if (__builtin_reduce_or(is_large) != 0) return is_large ? in_float64<kWide>(x) : kFunction(is_large ? V{} : x);
    }
    return kFunction(x);
  }

  // Precise enough for a float32 result, and faster than the library's float32 power.
  static Doubles power_by_logarithm(Doubles x, Doubles y) {
    constexpr double kBeyondFloat32 = 200;
    const Doubles exponent = y * Library::log2(x), limit = Doubles{} + kBeyondFloat32;
    return Library::exp2(exponent > limit ? limit : (exponent < -limit ? -limit : exponent));
  }

  static V power_of_positive(V x, V y) {
    if constexpr (sizeof(T) == sizeof(float)) {
      return in_float64<power_by_logarithm>(x, y);
    } else {
      return Library::pow(x, y);
    }
  }

  // The library leaves its vector code for any base that is not positive, so signs and edges are handled here, as in C.
  static V pow(V x, V y) {
    const V one = V{} + 1, base = __builtin_elementwise_abs(x);
    const auto is_ordinary = (base > 0) & (base < kInfinity);
    const V at_edge = base >= 0 && (y < 0 || y > 0) ? ((base == 0) == (y < 0) ? V{} + kInfinity : V{}) : base + y;
    const V magnitude = y == 0 || base == 1 ? one : (is_ordinary ? power_of_positive(is_ordinary ? base : one, y) : at_edge);
    const auto is_whole = __builtin_elementwise_trunc(y) == y;
    const auto is_odd = is_whole & (__builtin_elementwise_trunc(y / 2) != y / 2);
    const V result = is_odd ? __builtin_elementwise_copysign(magnitude, x) : magnitude;
    return is_ordinary & (x < 0) & ~is_whole ? V{} + std::numeric_limits<T>::quiet_NaN() : result;
  }

  // The library leaves its vector code where the result underflows, which masked scores do in half their lanes.
  static V exp(V x) {
    constexpr T kUnderflow = sizeof(T) == sizeof(float) ? -104 : -746;
    const auto vanishes = x < kUnderflow;
    return vanishes ? V{} : Library::exp(vanishes ? V{} : x);
  }

  // Likewise at zero, which probabilities often are.
  template <V (*kFunction)(V)>
  static V logarithm(V x) {
    return x == 0 ? V{} - kInfinity : kFunction(x == 0 ? V{} + 1 : x);
  }

  static V sigmoid(V x) { return 1 / (1 + exp(-x)); }

  // The library does not promise the sign of a zero.
  template <V (*kFunction)(V)>
  static V keeping_zero(V x) {
    const V result = kFunction(x);
    return x == 0 ? x : result;
  }

  // A tail also goes through the vector code, so that a result does not depend on its position.
  static V load_tail(const T* x, int64_t count) {
    V padded = V{} + 1;
    __builtin_memcpy(&padded, x, count * sizeof(T));
    return padded;
  }

  static void store_tail(T* out, V value, int64_t count) { __builtin_memcpy(out, &value, count * sizeof(T)); }

  template <V (*kFunction)(V)>
  static void unary(void* result, const void* const* inputs, int64_t count) {
    T* out = static_cast<T*>(result);
    const T* x = static_cast<const T*>(inputs[0]);
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes) vector_at<kBytes>(out + i).value = kFunction(vector_at<kBytes>(x + i).value);
    if (i < count) store_tail(out + i, kFunction(load_tail(x + i, count - i)), count - i);
  }

  static void power(void* result, const void* const* inputs, int64_t count) {
    T* out = static_cast<T*>(result);
    const T* x = static_cast<const T*>(inputs[0]);
    const T* y = static_cast<const T*>(inputs[1]);
    int64_t i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      vector_at<kBytes>(out + i).value = pow(vector_at<kBytes>(x + i).value, vector_at<kBytes>(y + i).value);
    }
    if (i < count) store_tail(out + i, pow(load_tail(x + i, count - i), load_tail(y + i, count - i)), count - i);
  }
};

template <typename Library>
RunKernel libmvec_kernel(Function function, DType dtype) {
  if (dtype == DType::Float32) return Transcendentals<Library, float>::kernel_for(function);
  return dtype == DType::Float64 ? Transcendentals<Library, double>::kernel_for(function) : nullptr;
}

}  // namespace weft::runtime
