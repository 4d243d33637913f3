// What the hand-written kernels' launches have in common: program texts, walks and grids.
#pragma once

#include <string>
#include <string_view>

#include "runtime/core/view.h"
#include "runtime/cuda/device/parameters.h"
#include "runtime/cuda/gpu.h"
#include "runtime/kernels/loops/nest.h"

namespace weft::runtime::cuda {

// A file of runtime/cuda/device, after the lines that it expects. Those may name element types and reductions.
std::string program_of(std::string_view file, std::string_view settings = {});

// The name of an unsigned type as large as `dtype`, so that kernels which only move elements serve several dtypes.
std::string_view bits_type(DType dtype);

// How many elements of this size a thread takes at once.
constexpr int run_width(size_t element_bytes) { return element_bytes <= 2 ? 8 : static_cast<int>(16 / element_bytes); }

inline bool is_number(const View& view) { return view.device.type != DeviceType::Cuda; }
Input input_of(const View& view);

Dims contiguous_strides(const Dims& sizes);

// Every line along `line`, in runs of `width`.
Walk walk_along(const Axis& line, const Nest& outer, int width = 1);
// Along the innermost axis.
Walk walk_of(Nest nest, int width = 1);

// At least this many threads, in whole warps.
Grid grid_of(int64_t threads);

// Teams for `results` results that are each made from `runs` runs. Where there are too few results to fill a GPU, each is split
// into parts, one for each block along y. The split depends on the sizes alone, so sums are the same on every GPU.
struct TeamGrid {
  // `along_memory` says that a result's runs lie closer together than the results' first runs do.
  TeamGrid(int64_t results, int64_t runs, bool along_memory, int64_t most_parts_per_lane);

  int parts() const { return static_cast<int>(grid.blocks[1]); }

  Teams teams{};
  Grid grid;
};

// For TeamGrid, by the strides of operand 0.
bool lies_along_memory(const Axis& line, const Nest& results);

}  // namespace weft::runtime::cuda
