// GroupedMatmul and GroupedOuter, in one launch each: the blocks read `ends`, and the host never does.
#include <algorithm>

#include "runtime/cuda/blas.h"
#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/products/resident.h"
#include "runtime/cuda/kernels/products/tiled.h"

namespace weft::runtime::cuda {
namespace {

ProductArguments product_of(Primitive primitive, const View& x, const View& second, const View& ends, const View& out) {
  const bool is_outer = primitive == Primitive::GroupedOuter;
  return {.a = is_outer ? transposed(matrices_of(x, 0)) : matrices_of(x, 0),
          .b = matrices_of(second, is_outer ? 0 : second.strides[0]),
          .out = matrices_of(out, is_outer ? out.strides[0] : 0),
          .rows = x.sizes[is_outer ? 1 : 0],
          .columns = out.sizes.back(),
          .depth = x.sizes[is_outer ? 0 : 1],
          .count = ends.sizes[0],
          .grouping = is_outer ? Grouping::Depth : Grouping::Rows,
          .ends = static_cast<const int*>(ends.data),
          .ends_stride = ends.strides[0]};
}

ProductKernel kernel_for(const Request& request, const ProductArguments& product) {
  const DType dtype = request.outputs[0].dtype;
  return {.dtype = dtype,
          .is_large = suits_large_tiles(product),
          .uses_tensor_cores = is_narrow_float(dtype) || (dtype == DType::Float32 && request.operation.allows_tf32),
          .a_along_depth = product.a.column_stride == 1,
          .b_along_depth = product.b.row_stride == 1};
}

void enqueue_grouped(Gpu& gpu, const Request& request) {
  if (request.outputs[0].element_count() == 0) return;
  const Resident x(gpu, request.inputs[0]);
  const Resident second(gpu, request.inputs[1]);
  const Resident ends(gpu, request.inputs[2]);
  const ProductArguments product =
      product_of(request.operation.primitive, x.view(), second.view(), ends.view(), request.outputs[0]);
  kernel_for(request, product).enqueue(gpu, product);
}

std::vector<std::string> grouped_programs(const Request& request) {
  const auto& inputs = request.inputs;
  const ProductArguments product = product_of(request.operation.primitive, inputs[0], inputs[1], inputs[2], request.outputs[0]);
  std::vector<ProductKernel> kernels{kernel_for(request, product)};
  const auto vary = [&](bool ProductKernel::* choice) {
    for (ProductKernel kernel : std::vector(kernels)) {
      kernel.*choice = !(kernel.*choice);
      kernels.push_back(kernel);
    }
  };
  if (std::min({product.rows, product.columns, product.count}) < 0) vary(&ProductKernel::is_large);
  if (kernels[0].uses_tensor_cores && product.a.column_stride < 0) vary(&ProductKernel::a_along_depth);
  if (kernels[0].uses_tensor_cores && product.b.row_stride < 0) vary(&ProductKernel::b_along_depth);
  std::vector<std::string> programs = Resident::programs_for(inputs);
  for (const ProductKernel& kernel : kernels) programs.push_back(kernel.program());
  return programs;
}

}  // namespace

const Family kGroupedFamily{enqueue_grouped, grouped_programs};

}  // namespace weft::runtime::cuda
