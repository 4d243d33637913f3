#include "runtime/cuda/kernels/products/row.h"

#include <fmt/core.h>

#include <bit>

#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

constexpr int kWarps = 4;
// With fewer columns, or longer ones, the depth has to be split as well.
constexpr int64_t kLeastColumns = 256;
constexpr int64_t kMostDepth = 16384;

bool has_aligned_chunks(const ProductArguments& product, DType dtype) {
  const auto addresses = std::bit_cast<uint64_t>(product.a.data) | std::bit_cast<uint64_t>(product.b.data);
  const uint64_t bytes = (product.depth | product.b.column_stride) * size_of(dtype);
  return product.a.column_stride == 1 && product.b.row_stride == 1 && (addresses | bytes) % 16 == 0;
}

}  // namespace

bool multiply_row(Gpu& gpu, const ProductArguments& product, DType dtype) {
  if (product.count != 1 || product.rows != 1 || product.columns < kLeastColumns || product.depth > kMostDepth) return false;
  if (!has_aligned_chunks(product, dtype)) return false;
  gpu.run(gpu.kernel(row_program(dtype), "multiply"), {{divide_up(product.columns, kWarps), 1, 1}, 32 * kWarps}, product);
  return true;
}

// Asked for one block only, the compiler spends registers to start all loads at once.
std::string row_program(DType dtype) {
  return fmt::format(R"(#include "runtime/cuda/device/products/row.cuh"
extern "C" __global__ void __launch_bounds__({}, 1) multiply(const ProductArguments product) {{ multiply_row<{}>(product); }}
)",
                     32 * kWarps, name_of(dtype));
}

}  // namespace weft::runtime::cuda
