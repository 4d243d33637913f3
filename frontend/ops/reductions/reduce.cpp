// The dimensions of reductions.
#include "frontend/ops/reductions/reduce.h"

#include <algorithm>
#include <numeric>

#include "frontend/ops/shapes.h"

namespace weft::frontend {

DimensionList all_dims(const Tensor& x) {
  DimensionList dims(x.rank());
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Size reduced_count(const Sizes& sizes, const DimensionList& dims) {
  Size count = 1;
  for (const int dim : dims) count *= sizes[dim];
  return count;
}

Tensor drop_reduced(const Tensor& kept, const DimensionList& dims, bool keepdim) {
  if (keepdim || dims.empty()) return kept;
  Layout layout{.offset = kept.layout().offset};
  for (int dim = 0; dim < kept.rank(); ++dim) {
    if (std::ranges::find(dims, dim) != dims.end()) continue;
    layout.sizes.push_back(kept.sizes()[dim]);
    layout.strides.push_back(kept.strides()[dim]);
  }
  return alias(kept, std::move(layout));
}

Tensor with_reduced_dims(const Backward& b, const Tensor& result) {
  if (result.sizes().size() == b.input_sizes(0).size()) return result;
  DimensionList dims = b.dims(0);
  std::ranges::sort(dims);
  Tensor restored = result;
  for (const int dim : dims) restored = unsqueeze(restored, dim);
  return restored;
}

DimensionList reduced_dims(const OpArguments& a, size_t index, const Tensor& x) {
  const DimensionList dims = a.given(index) ? a.dims(index, x.rank()) : DimensionList();
  return dims.empty() || x.rank() == 0 ? all_dims(x) : dims;
}

DimensionList single_dim(const OpArguments& a, size_t index, const Tensor& x) {
  const int dim = a.dim(index, x.rank());
  return x.rank() == 0 ? DimensionList() : DimensionList{dim};
}

Tensor input_as(const OpArguments& a, size_t index) {
  const Tensor x = a.tensor(0);
  return convert(x, a.dtype(index).value_or(x.dtype()));
}

}  // namespace weft::frontend
