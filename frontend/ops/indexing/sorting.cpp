// sort, argsort and topk. Every sort is stable, and the sorted values are a gather at the sorted positions.
#include "frontend/ops/creation.h"
#include "frontend/ops/indexing/lookup.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

const GradientRule kSort{"SortBackward0", take_backward};
const GradientRule kTopk{"TopkBackward0", take_backward};

Layout swapped_with_last(Layout layout, int dim) {
  std::swap(layout.sizes[dim], layout.sizes.back());
  std::swap(layout.strides[dim], layout.strides.back());
  return layout;
}

Size length_along(const Tensor& x, int dim) { return x.rank() == 0 ? Size(1) : x.size(dim); }

Value sorted(const char* op, const Tensor& x, int dim, const Size& count, bool descending, const GradientRule& rule) {
  const Tensor positions = sorted_positions(x, dim, count, descending);
  return values_and_indices(op, x.rank() == 0 ? clone(x) : take(x, Lookup::elementwise(dim, positions), rule), positions);
}

Value topk_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Size count = a.size_at(1);
  const int dim = a.dim(2, x.rank());
  if (!expect(count >= 0) || !expect(count <= length_along(x, dim))) {
    raise(Error::RuntimeError, "selected index k out of range: k is {}, and the size is {}", describe(count),
          describe(length_along(x, dim)));
  }
  return sorted("topk", x, dim, count, a.flag(3), kTopk);
}

}  // namespace

Tensor sorted_positions(const Tensor& x, int dim, const Size& count, bool descending) {
  if (x.rank() == 0) return zeros({}, DType::Int64, x.device());
  Sizes sizes = x.sizes();
  sizes[dim] = count;
  const Layout result = ir::contiguous_layout(sizes);
  const Operand rows(x, swapped_with_last(x.layout(), dim));
  const Tensor positions = run({.primitive = Primitive::Sort, .descending = descending}, std::span(&rows, 1),
                               ResultType{swapped_with_last(result, dim), DType::Int64}, x.device());
  return alias(positions, result);
}

void define_sorting(const OpTable& ops) {
  constexpr std::string_view kParameters = "input, dim|axis=-1, descending=False, *, stable=False";
  ops.add(kCommon, "sort", kParameters, [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    const int dim = a.dim(1, x.rank());
    return sorted("sort", x, dim, length_along(x, dim), a.flag(2), kSort);
  });
  ops.add(kCommon, "argsort", kParameters, [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    const int dim = a.dim(1, x.rank());
    return sorted_positions(x, dim, length_along(x, dim), a.flag(2));
  });
  // `sorted=False` allows any order, so the sorted one serves.
  ops.add(kCommon, "topk", "input, k, dim|axis=-1, largest=True, sorted=True", topk_op);
}

}  // namespace weft::frontend
