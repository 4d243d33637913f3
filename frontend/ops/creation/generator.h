// Where random numbers come from: a seed, and a count of the tensors drawn since it was set.
#pragma once

#include "frontend/binding/library.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {

// A handle on the global state in Modes, or on a `weft.Generator`.
class RandomSource {
 public:
  RandomSource();
  // Argument `index` is a generator, or None for the global one.
  RandomSource(const OpArguments& arguments, size_t index);

  Size seed() const;
  Size draws() const;
  void reset(const Size& seed, const Size& draws) const;

  // A contiguous tensor whose element i is `function` of (i, seed, draws). Counts as one draw, except on `meta`.
  Tensor draw(Function function, const Sizes& sizes, DType dtype, Device device) const;

 private:
  lang::Record* record_;
  uint32_t seed_field_;  // the count of draws is the next
};

// While one lives, each draw with as many dimensions is the block at `offsets` of a draw of the sizes `whole`.
class DrawnBlock {
 public:
  DrawnBlock(Sizes whole, Sizes offsets);
  ~DrawnBlock();
  DrawnBlock(const DrawnBlock&) = delete;
  DrawnBlock& operator=(const DrawnBlock&) = delete;

  // Where each element of a draw of these sizes lies in the whole.
  static Tensor positions(const Sizes& sizes, Device device);

 private:
  static inline const DrawnBlock* current_ = nullptr;

  Sizes whole_;
  Sizes offsets_;
};

}  // namespace weft::frontend
