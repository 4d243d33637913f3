// Running sums and products, and `prod`, whose gradient is made of them. No gradient here divides, so zeros are no special case.
#include <array>

#include "frontend/ops/creation.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/reductions/reduce.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

Tensor cumprod(const Tensor& x, int dim);

Layout swapped_with_last(Layout layout, int dim) {
  std::swap(layout.sizes[dim], layout.sizes.back());
  std::swap(layout.strides[dim], layout.strides.back());
  return layout;
}

Tensor run_scan(Reduction reduction, const Tensor& x, int dim) {
  const WithoutGradients off;
  const DType dtype = x.is_floating() ? x.dtype() : DType::Int64;
  const Layout layout = ir::contiguous_layout(x.sizes());
  if (x.rank() == 0) return run_copy(x, {layout, dtype}, x.device());
  const Tensor source = convert(x, runtime::arithmetic_type(dtype));
  const std::array operands{Operand(source, swapped_with_last(source.layout(), dim))};
  const Tensor y = run({.primitive = Primitive::Scan, .reduction = reduction}, operands,
                       ResultType{swapped_with_last(layout, dim), source.dtype()}, x.device());
  return convert(alias(y, layout), dtype);
}

Tensor filler(const Tensor& x, int dim, const Size& length, int value) {
  Sizes sizes = x.sizes();
  sizes[dim] = length;
  return full(sizes, value, x.dtype(), x.device());
}

// At each position, the product of the elements before it.
Tensor products_before(const Tensor& x, int dim) {
  return cumprod(narrow(cat(std::array{filler(x, dim, 1, 1), x}, dim), dim, 0, x.size(dim)), dim);
}

// At each position, the element that is `distance` further on, or zero.
Tensor ahead(const Tensor& x, int dim, int64_t distance) {
  return narrow(cat(std::array{x, filler(x, dim, distance, 0)}, dim), dim, distance, x.size(dim));
}

const GradientRule kCumsum{"CumsumBackward0", [](Backward& b) {
                             const int dim = static_cast<int>(b.integer(0));
                             b.set(0, b.grad().rank() == 0 ? b.grad() : flip(cumsum(flip(b.grad(), {dim}), dim), {dim}));
                           }};

// Solves total[i] = grad[i] + x[i + 1] * total[i + 1] by doubling the distance that each term reaches.
const GradientRule kCumprod{"CumprodBackward0", [](Backward& b) {
                              if (b.grad().rank() == 0) return b.set(0, b.grad());
                              const int dim = static_cast<int>(b.integer(0));
                              const Tensor x = widen(b.saved(1));
                              Tensor total = widen(b.grad());
                              Tensor link = ahead(x, dim, 1);
                              for (int64_t distance = 1; decide(x.size(dim) > distance); distance *= 2) {
                                total = total + link * ahead(total, dim, distance);
                                link = link * ahead(link, dim, distance);
                              }
                              b.set(0, products_before(x, dim) * total);
                            }};

const GradientRule kProd{"ProdBackward0", [](Backward& b) {
                           const Tensor x = widen(b.saved(1));
                           const DimensionList dims = b.dims(0);
                           const Tensor line = dims.size() == 1 ? x : reshape(x, {x.element_count()});
                           const int dim = dims.size() == 1 ? dims[0] : 0;
                           const Tensor others =
                               products_before(line, dim) * flip(products_before(flip(line, {dim}), dim), {dim});
                           b.set(0, with_reduced_dims(b, b.grad()) * reshape(others, x.sizes()));
                         }};

Tensor cumprod(const Tensor& x, int dim) {
  Tensor y = run_scan(Reduction::Product, x, dim);
  if (Recording recording{kCumprod, {x}}) recording.keep(Scalar(dim)).save(x).finish(y);
  return y;
}

// `dims` is one dimension or all of them.
Tensor prod(const Tensor& x, const DimensionList& dims, bool keepdim) {
  Tensor y = drop_reduced(run_reduce(Reduction::Product, x.is_floating() ? x : convert(x, DType::Int64), dims), dims, keepdim);
  if (Recording recording{kProd, {x}}) recording.keep(dims).save(x).finish(y);
  return y;
}

// The running extreme, and the latest position that holds it.
Value running_extreme(const OpArguments& a, const char* name, Reduction reduction) {
  const Tensor x = a.tensor(0);
  const int dim = a.dim(1, x.rank());
  if (x.rank() == 0) return values_and_indices(name, clone(x), zeros({}, DType::Int64, x.device()));
  const Tensor leads = eq(x, run_scan(reduction, x, dim)) | ne(x, x);
  const Tensor positions =
      run_scan(Reduction::Max, where(leads, positions_along(x.size(dim), dim, x.rank(), x.device()), 0), dim);
  return values_and_indices(name, gather(x, dim, positions), positions);
}

void define_scan(const Library& library, const std::string& name, Tensor (*scan)(const Tensor&, int)) {
  library.define(kAllForms, name + "(input, dim|axis, *, dtype=None)", [scan](const OpArguments& a) {
    const Tensor x = input_as(a, 2);
    const Tensor y = scan(x, a.dim(1, x.rank()));
    return (a.given(2) ? convert(y, x.dtype()) : y).value();
  });
}

}  // namespace

Tensor cumsum(const Tensor& x, int dim) {
  Tensor y = run_scan(Reduction::Sum, x, dim);
  if (Recording recording{kCumsum, {x}}) recording.keep(Scalar(dim)).finish(y);
  return y;
}

void define_running_ops(const Library& library) {
  define_scan(library, "cumsum", cumsum);
  define_scan(library, "cumprod", cumprod);
  library.define(kCommon, "cummax(input, dim)",
                 [](const OpArguments& a) { return running_extreme(a, "cummax", Reduction::Max); });
  library.define(kCommon, "cummin(input, dim)",
                 [](const OpArguments& a) { return running_extreme(a, "cummin", Reduction::Min); });
  const auto body = [](const OpArguments& a) {
    const Tensor x = input_as(a, 3);
    const Tensor y = prod(x, a.given(1) ? single_dim(a, 1, x) : all_dims(x), a.flag(2));
    return (a.given(3) ? convert(y, x.dtype()) : y).value();
  };
  library.define(kCommon, "prod(input, dim|axis=None, keepdim|keepdims=False, *, dtype=None)", body, Autocast::Float32);
}

}  // namespace weft::frontend
