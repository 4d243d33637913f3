#include "runtime/cuda/kernels/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

static_assert(kWalkOperands == kMostOperands);

constexpr int64_t kWarpThreads = 32;
// About as many as an A100 or an H100 holds at once.
constexpr int64_t kBusyThreads = int64_t{1} << 18;

int64_t power_of_two_from(int64_t count) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count))); }
int shift_of(int64_t power_of_two) { return std::countr_zero(static_cast<uint64_t>(power_of_two)); }

// Granlund and Montgomery's division by an invariant, for numbers that leave the top bit of their 32 or 64 free.
void prepare_division(WalkAxis& axis, bool is_narrow) {
  axis.shift = shift_of(power_of_two_from(axis.size));
  const uint64_t excess = (uint64_t{1} << axis.shift) - axis.size;
  axis.multiplier = 1 + (is_narrow ? (excess << 32) / axis.size : static_cast<uint64_t>((__uint128_t{excess} << 64) / axis.size));
}

bool fits_32_bits(const Walk& walk) {
  Offsets last{};
  for (const WalkAxis& axis : std::span(walk.axes, walk.rank)) {
    for (int i = 0; i < kWalkOperands; ++i) last[i] += (axis.size - 1) * axis.strides[i];
  }
  return std::max<int64_t>({walk.runs, walk.line_length, std::ranges::max(last)}) <= INT32_MAX;
}

}  // namespace

std::string program_of(std::string_view file, std::string_view settings) {
  return fmt::format("#include \"runtime/cuda/device/reductions.cuh\"\n{}\n#include \"runtime/cuda/device/{}\"\n", settings,
                     file);
}

std::string_view bits_type(DType dtype) {
  constexpr std::array<std::string_view, 4> kNames{"uint8", "uint16", "uint32", "uint64"};
  return kNames[std::countr_zero(size_of(dtype))];
}

Input input_of(const View& view) {
  if (!is_number(view)) return {view.data, 0};
  Input input{};
  if (view.element_count() > 0) std::memcpy(&input.number, view.data, size_of(view.dtype));
  return input;
}

Dims contiguous_strides(const Dims& sizes) {
  Dims strides(sizes.size());
  int64_t stride = 1;
  for (size_t d = sizes.size(); d-- > 0; stride *= sizes[d]) strides[d] = stride;
  return strides;
}

Walk walk_along(const Axis& line, const Nest& outer, int width) {
  if (outer.axes().size() >= kWalkAxes) throw CudaError(fmt::format("a GPU's kernels take at most {} dimensions", kWalkAxes));
  Walk walk{.runs = divide_up(line.size, width) * outer.count(), .line_length = line.size};
  const auto add = [&](int64_t size, const Offsets& strides, int64_t scale) {
    WalkAxis& axis = walk.axes[walk.rank++];
    axis.size = size;
    for (int i = 0; i < kWalkOperands; ++i) axis.strides[i] = strides[i] * scale;
  };
  std::ranges::copy(line.strides, walk.steps);
  add(divide_up(line.size, width), line.strides, width);
  for (const Axis& axis : outer.axes()) add(axis.size, axis.strides, 1);
  if (walk.runs == 0) return walk;
  walk.is_narrow = fits_32_bits(walk);
  for (WalkAxis& axis : std::span(walk.axes, walk.rank)) prepare_division(axis, walk.is_narrow);
  return walk;
}

Walk walk_of(Nest nest, int width) {
  const Axis line = nest.take();
  return walk_along(line, nest, width);
}

Grid grid_of(int64_t threads) {
  return {.blocks = {divide_up(threads, kBlockThreads), 1, 1},
          .threads = static_cast<int>(std::min<int64_t>(kBlockThreads, divide_up(threads, kWarpThreads) * kWarpThreads))};
}

TeamGrid::TeamGrid(int64_t results, int64_t runs, bool along_memory, int64_t most_parts_per_lane) {
  constexpr int64_t kRunsPerThread = 4;
  // Fewer parts do not pay for the second launch.
  constexpr int64_t kFewestParts = 4;
  const int64_t sharers = std::max<int64_t>(1, std::min(kBusyThreads / results, divide_up(runs, kRunsPerThread)));
  // A warp's neighbouring threads go the way that memory does.
  const int64_t fewest_lanes = along_memory ? std::min(kWarpThreads, divide_up(runs, 2)) : 1;
  const int64_t fewest_teams = along_memory ? 1 : std::min(kWarpThreads, power_of_two_from(results));
  const int64_t lanes = std::min(power_of_two_from(std::max(sharers, fewest_lanes)), kBlockThreads / fewest_teams);
  const int64_t parts = std::min(sharers / lanes, most_parts_per_lane * lanes);
  grid.threads = static_cast<int>(std::clamp<int64_t>(power_of_two_from(results) * lanes, kWarpThreads, kBlockThreads));
  teams = {.teams = static_cast<int>(grid.threads / lanes), .lanes = static_cast<int>(lanes)};
  (along_memory ? teams.team_shift : teams.lane_shift) = shift_of(along_memory ? teams.lanes : teams.teams);
  grid.blocks = {divide_up(results, teams.teams), parts < kFewestParts ? 1 : parts, 1};
}

bool lies_along_memory(const Axis& line, const Nest& results) {
  if (results.axes().empty()) return true;
  const int64_t between_results = results.axes()[0].strides[0];
  return between_results == 0 || line.strides[0] < between_results;
}

}  // namespace weft::runtime::cuda
