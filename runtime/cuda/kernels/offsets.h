// Turns the indices of a Gather or a Scatter into offsets within its table: the source or the target.
#pragma once

#include <optional>

#include "runtime/cuda/kernels/copies.h"
#include "runtime/cuda/kernels/launch.h"

namespace weft::runtime::cuda {

// positions.cuh.
std::string positions_program();

bool indices_vary(std::span<const View> indices, size_t dimension);

// Fills a view of the indices' rank with the offset in the table that each position addresses. It has size 1 along the
// dimensions that it leaves out, along which no index may vary.
void enqueue_offsets(Gpu& gpu, std::span<const View> indices, const View& table, const View& offsets);

// For kernels that take the plain side (a gather's result or a scatter's values), the table and one index, in that order.
class Lookup {
 public:
  Lookup(Gpu& gpu, const View& plain, std::span<const View> indices, const View& table);

  Input index{};
  int64_t scale = 1;  // from the index to an offset in the table
  Nest nest;

 private:
  std::optional<Temporary> joined_;  // where there are several indices
};

}  // namespace weft::runtime::cuda
