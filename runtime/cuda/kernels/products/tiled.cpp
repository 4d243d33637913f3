#include "runtime/cuda/kernels/products/tiled.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

constexpr int kLargeTile = 128;
constexpr int kSmallTile = 32;

// See `piece_of_block`.
int64_t tile_count(const ProductArguments& product, int tile) {
  const int64_t row_tiles = product.grouping == Grouping::Rows ? (product.rows / tile) + product.count + 1
                                                               : divide_up(product.rows, tile) * product.count;
  return row_tiles * divide_up(product.columns, tile);
}

int tile_of(const ProductKernel& kernel) {
  if (!kernel.is_large) return kSmallTile;
  return size_of(kernel.dtype) == 8 ? kLargeTile / 2 : kLargeTile;
}

int side_of(const ProductKernel& kernel) { return kernel.is_large ? 16 : 8; }
int threads_of(const ProductKernel& kernel) { return kernel.uses_tensor_cores ? 128 : side_of(kernel) * side_of(kernel); }

// Four stages of two factors, each 64 bytes deep and padded by at most 16.
size_t shared_bytes_of(const ProductKernel& kernel) { return kernel.uses_tensor_cores ? 4 * 2 * 80 * tile_of(kernel) : 0; }

}  // namespace

std::string ProductKernel::program() const {
  const std::string type = uses_tensor_cores
                               ? fmt::format("TensorProduct<{}, {}, {}, {}, {}>", name_of(dtype), tile_of(*this), a_along_depth,
                                             b_along_depth, shared_bytes_of(*this))
                               : fmt::format("PlainProduct<{}, {}, {}>", name_of(dtype), tile_of(*this), side_of(*this));
  return fmt::format(R"(#include "runtime/cuda/device/products/{}.cuh"
extern "C" __global__ void __launch_bounds__({}, 2) multiply(const ProductArguments product) {{ {}::run(product); }}
)",
                     uses_tensor_cores ? "tensor" : "plain", threads_of(*this), type);
}

void ProductKernel::enqueue(Gpu& gpu, const ProductArguments& product) const {
  const Grid grid{{tile_count(product, tile_of(*this)), 1, 1}, threads_of(*this), shared_bytes_of(*this)};
  gpu.run(gpu.kernel(program(), "multiply"), grid, product);
}

// They must be at least half full each way, and enough to keep a good part of a GPU busy.
bool suits_large_tiles(const ProductArguments& product) {
  constexpr int64_t kEnoughTiles = 32;
  const int64_t rows = product.grouping == Grouping::Rows ? product.rows / std::max(product.count, 1LL) : product.rows;
  return std::min<int64_t>(rows, product.columns) >= kLargeTile / 2 && tile_count(product, kLargeTile) >= kEnoughTiles;
}

Matrices matrices_of(const View& view, int64_t batch_stride) {
  return {view.data, batch_stride, view.strides[view.rank() - 2], view.strides.back()};
}

}  // namespace weft::runtime::cuda
