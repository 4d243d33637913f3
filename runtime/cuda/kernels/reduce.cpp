// Reduce. No atomics are used, so a sum is the same every time.
#include <fmt/core.h>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"
#include "runtime/kernels/reductions/combine.h"

namespace weft::runtime::cuda {
namespace {

// The largest state of reduce.cuh: a value and its position.
constexpr size_t kStateBytes = 16;
// Columns have few lanes, and need many parts to fill a GPU.
constexpr int64_t kMostPartsPerLane = 128;

std::string program_for(const Request& request) {
  const Reduction reduction = request.operation.reduction;
  const DType dtype = request.inputs[0].dtype;
  const std::string_view name =
      seeks_position(reduction) ? (seeks_largest(reduction) ? "amax" : "amin") : name_of(request.operation);
  return program_of("reduce.cuh", fmt::format("using T = {};\nconstexpr int kWidth = {};\nusing Reduction = reduction::{};\n"
                                              "constexpr bool kSeeksPosition = {};",
                                              name_of(dtype), run_width(size_of(dtype)), name, seeks_position(reduction)));
}

void enqueue_reduce(Gpu& gpu, const Request& request) {
  const View& x = request.inputs[0];
  const View& out = request.outputs[0];
  if (out.element_count() == 0) return;
  Nest kept;
  Nest reduced;
  int64_t position_stride = seeks_position(request.operation.reduction) ? 1 : 0;
  for (size_t d = x.rank(); d-- > 0;) {
    if ((request.operation.dimensions >> d & 1) == 0) {
      kept.add({x.sizes[d], {x.strides[d], out.strides[d]}});
    } else {
      reduced.add({x.sizes[d], {x.strides[d], position_stride}});
      position_stride *= x.sizes[d];
    }
  }
  kept.order_by(0);
  reduced.order_by(0);
  const Axis line = reduced.take();
  const Walk results = walk_of(kept);
  const Walk elements = walk_along(line, reduced, run_width(size_of(x.dtype)));
  const Kernel kernel = gpu.kernel(program_for(request), "reduce");
  const auto launch = [&](const TeamGrid& shape, std::byte* parts, int finished_parts) {
    gpu.run(kernel, shape.grid, out.data, input_of(x), parts, finished_parts, shape.teams, results, elements);
  };
  const TeamGrid shape(results.runs, elements.runs, lies_along_memory(line, kept), kMostPartsPerLane);
  if (shape.parts() == 1) return launch(shape, nullptr, 0);
  const Scratch parts(gpu, results.runs * shape.parts() * kStateBytes);
  launch(shape, parts.data(), 0);
  launch(TeamGrid(results.runs, shape.parts(), true, 0), parts.data(), shape.parts());
}

}  // namespace

const Family kReduceFamily{enqueue_reduce, [](const Request& request) { return std::vector{program_for(request)}; }};

}  // namespace weft::runtime::cuda
