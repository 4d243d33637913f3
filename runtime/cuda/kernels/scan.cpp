// Scan, and Nonzero, which is a running count.
#include <fmt/core.h>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"
#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

constexpr int kWidth = 4;
constexpr size_t kTotalBytes = 8;
// Each part begins by adding up the totals of those before it.
constexpr int64_t kMostPartsPerLane = 16;

// Totals have 64 bits whatever the dtype, as on the CPU.
std::string program_for(const Request& request) {
  const bool lists_positions = request.operation.primitive == Primitive::Nonzero;
  const Operation reduce{.primitive = Primitive::Reduce,
                         .reduction = lists_positions ? Reduction::Sum : request.operation.reduction};
  const DType dtype = request.inputs[0].dtype;
  return program_of(
      "scan.cuh",
      fmt::format("using T = {};\nconstexpr int kWidth = {};\nusing Reduction = reduction::{};\nusing Total = {};\n"
                  "constexpr bool kListsPositions = {};",
                  name_of(dtype), kWidth, name_of(reduce), is_floating(dtype) ? "float64" : "int64", lists_positions));
}

void enqueue_scan(Gpu& gpu, const Request& request) {
  const View& x = request.inputs[0];
  const View& out = request.outputs[0];
  if (out.element_count() == 0) return;
  Nest nest(std::array{&x, &out}, x.rank() - 1);
  nest.order_by(0);
  const Walk rows = walk_of(nest);
  const Axis line{x.sizes.back(), {x.strides.back()}};
  const TeamGrid shape(rows.runs, divide_up(line.size, kWidth), lies_along_memory(line, nest), kMostPartsPerLane);
  const int64_t round = int64_t{shape.teams.lanes} * kWidth;
  const int64_t part_length = divide_up(line.size, round * shape.parts()) * round;
  const Kernel kernel = gpu.kernel(program_for(request), "scan");
  const auto launch = [&](std::byte* totals, bool is_counting) {
    gpu.run(kernel, shape.grid, out.data, out.strides.back(), out.sizes.back(), input_of(x), x.strides.back(), line.size, totals,
            part_length, is_counting, shape.teams, rows);
  };
  if (shape.parts() == 1) return launch(nullptr, false);
  const Scratch totals(gpu, rows.runs * shape.parts() * kTotalBytes);
  launch(totals.data(), true);
  launch(totals.data(), false);
}

}  // namespace

const Family kScanFamily{enqueue_scan, [](const Request& request) { return std::vector{program_for(request)}; }};

}  // namespace weft::runtime::cuda
