// What stands between a tensor's square brackets, split into a view and the arrays that then index that view.
#pragma once

#include "frontend/ops/indexing/lookup.h"

namespace weft::frontend {

class Subscript {
 public:
  // Checks every int and slice against the sizes of `x`.
  Subscript(const Tensor& x, const Value& key);

  // The result of the ints, slices and Nones. `x` itself where they change nothing.
  Tensor view() const;
  bool has_arrays() const { return !arrays_.empty(); }
  // The arrays, checked and broadcast, as a lookup in `view`.
  Lookup lookup(const Tensor& view) const;
  // Where the only array is a mask: that mask, shaped to broadcast with `view`. Otherwise undefined.
  Tensor lone_mask(const Tensor& view) const;

 private:
  struct Cut {
    enum Kind : uint8_t { Select, Slice, NewDimension } kind;
    int dim;  // after the cuts before it
    Size start = 0;
    Size length = 0;
    Size step = 1;
  };
  struct Array {
    Tensor index;  // integers, or a mask over as many dimensions as it has
    int dim;       // of the view
  };

  void add(const Value& item, int ellipsis_dims);
  void add_position(const Size& index);
  void add_slice(const Value& slice);
  void add_array(const Tensor& index);
  Layout cut(Layout layout) const;

  const Tensor& x_;
  int source_dim_ = 0;
  int view_dim_ = 0;
  absl::InlinedVector<Cut, 4> cuts_;
  absl::InlinedVector<Array, 2> arrays_;
};

}  // namespace weft::frontend
