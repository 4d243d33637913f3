// Matmul: floats go to cuBLASLt, and an operand is copied only where its layout cannot be described.
#include <algorithm>

#include "runtime/cuda/blas.h"
#include "runtime/cuda/kernels/copies.h"
#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"
#include "runtime/cuda/kernels/products/row.h"
#include "runtime/cuda/kernels/products/tiled.h"

namespace weft::runtime::cuda {
namespace {

int64_t rows_of(const View& view) { return view.sizes[view.rank() - 2]; }
int64_t columns_of(const View& view) { return view.sizes.back(); }

// Nothing where they are not on the GPU, or where no one stride steps through all of the batch.
std::optional<Matrices> as_matrices(const View& view) {
  if (is_number(view)) return std::nullopt;
  int64_t stride = 0;
  int64_t count = 1;
  for (size_t dimension = view.rank() - 2; dimension-- > 0;) {
    if (view.sizes[dimension] == 1) continue;
    if (count == 1) stride = view.strides[dimension];
    if (view.strides[dimension] != stride * count) return std::nullopt;
    count *= view.sizes[dimension];
  }
  return matrices_of(view, stride);
}

// A factor or the result: where it lies, or else in scratch memory.
class Operand {
 public:
  Operand(Gpu& gpu, const View& view, bool needs_dense_lines, bool is_read) : view_(&view) {
    const std::optional<Matrices> own = view.element_count() == 0 ? Matrices{} : as_matrices(view);
    if (own && (!needs_dense_lines || has_dense_lines(*own, rows_of(view), columns_of(view)))) {
      matrices_ = *own;
      return;
    }
    view_ = &(is_read ? copy_.emplace(gpu, view) : copy_.emplace(gpu, view.dtype, view.sizes)).view();
    matrices_ = as_matrices(*view_).value();
  }

  const View& view() const { return *view_; }
  const Matrices& matrices() const { return matrices_; }
  bool is_copy() const { return copy_.has_value(); }

 private:
  std::optional<Temporary> copy_;
  const View* view_;
  Matrices matrices_{};
};

ProductArguments with_dense_result_rows(ProductArguments product) {
  if (has_dense_rows(product.out, product.rows, product.columns)) return product;
  std::swap(product.a, product.b);
  std::swap(product.rows, product.columns);
  for (Matrices* matrices : {&product.a, &product.b, &product.addend, &product.out}) *matrices = transposed(*matrices);
  return product;
}

bool blas_takes_addend(const ProductArguments& product) {
  return adds_bias(product) || has_dense_rows(product.addend, product.rows, product.columns);
}

void multiply(Gpu& gpu, const ProductArguments& product, DType dtype, bool allows_tf32) {
  if (is_floating(dtype) && product.depth > 0) {
    if (multiply_row(gpu, product, dtype) || multiply_with_blas(gpu, product, dtype, allows_tf32)) return;
  }
  ProductKernel{.dtype = dtype, .is_large = is_integer(dtype) && suits_large_tiles(product)}.enqueue(gpu, product);
}

void enqueue_matmul(Gpu& gpu, const Request& request) {
  const View& result = request.outputs[0];
  if (result.element_count() == 0) return;
  const int64_t depth = columns_of(request.inputs[0]);
  const bool for_blas = is_floating(result.dtype) && depth > 0;
  const Operand a(gpu, request.inputs[0], for_blas, true);
  const Operand b(gpu, request.inputs[1], for_blas, true);
  const Operand out(gpu, result, for_blas, false);
  const View* addend = request.inputs.size() > 2 ? &request.inputs[2] : nullptr;
  ProductArguments product{.a = a.matrices(),
                           .b = b.matrices(),
                           .addend = addend != nullptr ? as_matrices(*addend).value_or(Matrices{}) : Matrices{},
                           .out = out.matrices(),
                           .rows = rows_of(result),
                           .columns = columns_of(result),
                           .depth = depth,
                           .count = result.element_count() / (rows_of(result) * columns_of(result))};
  if (for_blas) product = with_dense_result_rows(product);
  if (addend != nullptr && (product.addend.data == nullptr || (for_blas && !blas_takes_addend(product)))) {
    enqueue_copy(gpu, *addend, out.view());
    product.addend = product.out;
  }
  multiply(gpu, product, result.dtype, request.operation.allows_tf32);
  if (out.is_copy()) enqueue_copy(gpu, out.view(), result);
}

std::vector<std::string> matmul_programs(const Request& request) {
  const DType dtype = request.outputs[0].dtype;
  std::vector<std::string> programs{copy_program(dtype, dtype), ProductKernel{.dtype = dtype}.program()};
  if (is_integer(dtype)) programs.push_back(ProductKernel{.dtype = dtype, .is_large = true}.program());
  const View& out = request.outputs[0];
  if (is_floating(dtype) && std::min(rows_of(out), columns_of(out)) <= 1) programs.push_back(row_program(dtype));
  return programs;
}

}  // namespace

const Family kMatmulFamily{enqueue_matmul, matmul_programs};

}  // namespace weft::runtime::cuda
