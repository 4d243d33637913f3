// The one description of "elements at positions that tensors give", which every gathering and scattering op reduces to.
#pragma once

#include "frontend/autograd/gradient.h"
#include "lang/values/errors.h"

namespace weft::frontend {

// For each position of `shape`, an element of some tensor.
struct Lookup {
  static constexpr int kIndexed = -1;

  Sizes shape;
  // For each dimension of the tensor: the dimension of `shape` that it walks along with, or kIndexed.
  DimensionList follows;
  // One for each indexed dimension, in order: int64, in range, and broadcastable to `shape`.
  Tensors indices;

  // Each element of `x` in its own place.
  static Lookup whole(const Tensor& x);
  // The slices of `x` along `dim` at the 1-D `index`.
  static Lookup along(const Tensor& x, int dim, const Tensor& index);
  // The elements along `dim` at `index`, which has the tensor's rank and the result's shape.
  static Lookup elementwise(int dim, const Tensor& index);

  // Makes a lookup that is `whole` from `dim` on take that dimension at the 1-D `index`.
  void index_along(int dim, const Tensor& index);
};

// Records no gradient. The result is contiguous unless it is given a dense layout.
Tensor run_gather(const Tensor& x, const Lookup& lookup, std::optional<Layout> layout = std::nullopt);

// The differentiable forms. `values` has the dtype of `x` or is a wrapped number, and is broadcast to the lookup's shape.
// Each op names its own rule, which runs `take_backward` or `put_backward`.
Tensor take(const Tensor& x, const Lookup& lookup, const GradientRule& rule);
Tensor put(const Tensor& x, const Lookup& lookup, const Tensor& values, bool accumulate, const GradientRule& rule);
// Without a gradient, costs only the elements written.
void put_in_place(const Tensor& x, const Lookup& lookup, const Tensor& values, bool accumulate);
void take_backward(Backward& b);
void put_backward(Backward& b);

inline constexpr GradientRule kIndexRule{"IndexBackward0", take_backward};
inline constexpr GradientRule kIndexPutRule{"IndexPutBackward0", put_backward};

// `checked_index` for an op whose error has another class.
Tensor checked_index(const Tensor& index, const Size& size, bool wrap, int dim, lang::Error error);
// The coordinates of a bool tensor's true elements: one 1-D tensor for each dimension, or one in all for a 0-d mask.
Tensors true_positions(const Tensor& mask);
// The first `count` positions of a stable sort along `dim`.
Tensor sorted_positions(const Tensor& x, int dim, const Size& count, bool descending);

}  // namespace weft::frontend
