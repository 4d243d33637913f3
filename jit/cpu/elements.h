// How each dtype lives in registers and in memory. In a register a bool is one bit, and a 16-bit float is the float32 that
// equals it.
#pragma once

#include "jit/cpu/code.h"
#include "runtime/core/dtype.h"

namespace weft::jit {

using runtime::DType;

Element register_element(DType dtype);
bool is_signed(DType dtype);

// As `Function::Copy` does it.
Term convert(const Term& value, DType from, DType to);
// Rounds a float32 to a 16-bit float. Values of other dtypes pass.
Term round_to(const Term& value, DType dtype);

// Where the lanes of a value lie.
struct Place {
  DType dtype = DType::Float32;
  Term pointer;
  int lanes = 1;
  int64_t step = 1;             // from one lane to the next, in elements
  std::optional<Term> offsets;  // from `pointer`, in elements, where no step will do
  std::optional<Term> mask;
  bool bypasses_caches = false;  // for a store of whole, aligned vectors
};

// The longest step at which moving whole vectors and shuffling them beats a gather or a scatter.
inline constexpr int64_t kLongestStep = 8;
// Whether a `Place` may have this step. Narrower elements have no masked moves in AVX2.
inline bool can_step(int64_t step, DType dtype) {
  return step == 1 || (size_of(dtype) >= 4 && step >= -1 && step <= kLongestStep);
}

Term advance(const Term& pointer, const Term& count, DType dtype);
// May move out of loops and be shared, unless the memory `changes` in between.
Term load(const Place& place, bool changes = false);
void store(const Place& place, const Term& value);
// Starts to bring in the lanes that lie `distance` elements further on: to the second-level cache if they are far off.
void fetch(const Place& place, const Term& distance, bool is_far);

}  // namespace weft::jit
