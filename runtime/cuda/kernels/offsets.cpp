#include "runtime/cuda/kernels/offsets.h"

#include <algorithm>

#include "runtime/cuda/kernels/families.h"

namespace weft::runtime::cuda {
namespace {

void enqueue_iota(Gpu& gpu, const Request& request) {
  const View& out = request.outputs[0];
  if (out.sizes[0] > 0)
    gpu.run(gpu.kernel(positions_program(), "iota"), grid_of(out.sizes[0]), out.data, out.strides[0], out.sizes[0]);
}

}  // namespace

const Family kIotaFamily{enqueue_iota, [](const Request&) { return std::vector{positions_program()}; }};

std::string positions_program() { return program_of("positions.cuh"); }

bool indices_vary(std::span<const View> indices, size_t dimension) {
  return std::ranges::any_of(indices, [&](const View& index) { return index.strides[dimension] != 0; });
}

void enqueue_offsets(Gpu& gpu, std::span<const View> indices, const View& table, const View& offsets) {
  for (size_t i = 0; i < indices.size(); ++i) {
    Nest nest;
    for (size_t d = offsets.rank(); d-- > 0;) {
      nest.add({offsets.sizes[d], {offsets.strides[d], table.strides[indices.size() + d], indices[i].strides[d]}});
    }
    nest.order_by(0);
    const Walk walk = walk_of(nest);
    gpu.run(gpu.kernel(positions_program(), "add_offsets"), grid_of(walk.runs), offsets.data, input_of(indices[i]),
            table.strides[i], i == 0, walk);
  }
}

Lookup::Lookup(Gpu& gpu, const View& plain, std::span<const View> indices, const View& table) {
  Dims table_strides(table.strides.begin() + static_cast<int64_t>(indices.size()), table.strides.end());
  Dims index_strides(plain.rank(), 0);
  if (indices.size() == 1) {
    index = input_of(indices[0]);
    index_strides = indices[0].strides;
    scale = table.strides[0];
  } else if (indices.size() > 1) {
    Dims sizes(plain.rank(), 1);
    for (size_t d = 0; d < plain.rank(); ++d) sizes[d] = indices_vary(indices, d) ? plain.sizes[d] : 1;
    const View& offsets = joined_.emplace(gpu, DType::Int64, sizes).view();
    enqueue_offsets(gpu, indices, table, offsets);
    index = input_of(offsets);
    for (size_t d = 0; d < plain.rank(); ++d) {
      if (sizes[d] == 1) continue;
      index_strides[d] = offsets.strides[d];
      table_strides[d] = 0;
    }
  }
  for (size_t d = plain.rank(); d-- > 0;) nest.add({plain.sizes[d], {plain.strides[d], table_strides[d], index_strides[d]}});
  nest.order_by(0);
}

}  // namespace weft::runtime::cuda
