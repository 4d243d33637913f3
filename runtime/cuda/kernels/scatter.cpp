// Scatter, without atomics: positions that may collide are sorted by their targets, and each target then has one writer.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/offsets.h"

namespace weft::runtime::cuda {
namespace {

// Up to 16 values with one target are always added one by one, as on the CPU.
constexpr int kShortestTileShift = 4;

int width_of(DType dtype) { return std::min(4, run_width(size_of(dtype))); }

std::string program_for(const Request& request) {
  const DType dtype = request.outputs[0].dtype;
  const bool accumulates = request.operation.accumulate;
  return program_of("scatter.cuh", fmt::format("#define WEFT_ACCUMULATES {:d}\nusing T = {};\nconstexpr int kWidth = {};",
                                               accumulates, accumulates ? name_of(dtype) : bits_type(dtype), width_of(dtype)));
}

class Scatterer {
 public:
  Scatterer(Gpu& gpu, const Request& request)
      : gpu_(gpu),
        values_(request.inputs[0]),
        indices_(request.inputs.subspan(1)),
        target_(request.outputs[0]),
        accumulates_(request.operation.accumulate),
        program_(program_for(request)) {
    const bool overlaps = overlaps_itself(target_);
    for (size_t d = values_.rank(); d-- > 0;) {
      if (overlaps || target_stride(d) == 0) {
        colliding_.push_back(d);
        row_length_ *= values_.sizes[d];
      } else if (indices_vary(indices_, d)) {
        separate_.push_back(d);
        rows_ *= values_.sizes[d];
      } else {
        across_.add({values_.sizes[d], {values_.strides[d], target_stride(d)}});
      }
    }
    across_.order_by(1);
  }

  void run() {
    if (row_length_ == 1) return scatter_apart();
    const Scratch slots(gpu_, slot_count() * sizeof(ScatterSlot));
    list_slots(slots.data());
    if (accumulates_) return add_segments(slots.data());
    const Walk walk = walk_over_slots(slot_count(), 1);
    gpu_.run(gpu_.kernel(program_, "assign_segments"), grid_of(walk.runs), target_.data, input_of(values_), slots.data(),
             slot_count(), walk);
  }

 private:
  int64_t target_stride(size_t dimension) const { return target_.strides[indices_.size() + dimension]; }
  int64_t slot_count() const { return rows_ * row_length_; }

  void scatter_apart() {
    const Lookup lookup(gpu_, values_, indices_, target_);
    const Walk walk = walk_of(lookup.nest);
    gpu_.run(gpu_.kernel(program_, "scatter_apart"), grid_of(walk.runs), target_.data, input_of(values_), lookup.index,
             lookup.scale, walk);
  }

  void list_slots(std::byte* slots) {
    const Temporary offsets(gpu_, DType::Int64, {rows_, row_length_});
    const Temporary order(gpu_, DType::Int64, {rows_, row_length_});
    View spread{offsets.view().data, DType::Int64, Dims(values_.rank(), 1), Dims(values_.rank(), 0), gpu_.device()};
    Nest in_values;
    for (const Dims* dimensions : {&colliding_, &separate_}) {
      for (const int64_t d : *dimensions) {
        spread.sizes[d] = values_.sizes[d];
        spread.strides[d] = in_values.count();
        in_values.add({values_.sizes[d], {values_.strides[d]}});
      }
    }
    enqueue_offsets(gpu_, indices_, target_, spread);
    kSortFamily.enqueue(gpu_, {{.primitive = Primitive::Sort}, {&offsets.view(), 1}, {&order.view(), 1}});
    Nest rows;
    rows.add({rows_, {row_length_}});
    gpu_.run(gpu_.kernel(positions_program(), "list_slots"), grid_of(slot_count()), slots, offsets.view().data, order.view().data,
             walk_along({row_length_}, rows), walk_of(in_values));
  }

  // As scatter.cuh has it, over `count` slots that are `step` apart.
  Walk walk_over_slots(int64_t count, int64_t step) const {
    Nest rest = across_;
    Axis line = rest.take();
    line.strides[3] = 1;
    Nest outer;
    for (Axis axis : rest.axes()) {
      axis.strides[3] = line.size * outer.count();
      outer.add(axis);
    }
    outer.add({count, {0, 0, step}});
    return walk_along(line, outer, width_of(target_.dtype));
  }

  void add_segments(std::byte* slots) {
    // Near the square root of the longest possible segment, which makes the longest chain of additions shortest.
    const int tile_shift = std::max(kShortestTileShift, static_cast<int>(std::bit_width<uint64_t>(row_length_)) / 2 - 1);
    const int64_t tile_length = int64_t{1} << tile_shift;
    const int64_t tiles = row_length_ > tile_length ? slot_count() / tile_length : 0;
    const Temporary sums(gpu_, arithmetic_type(target_.dtype), {tiles, across_.count()});
    const auto launch = [&](void* target, const Walk& walk) {
      gpu_.run(gpu_.kernel(program_, "add_segments"), grid_of(walk.runs), target, input_of(values_), slots, slot_count(),
               sums.view().data, tile_shift, across_.count(), walk);
    };
    launch(nullptr, walk_over_slots(tiles, tile_length));
    launch(target_.data, walk_over_slots(slot_count(), 1));
  }

  Gpu& gpu_;
  const View& values_;
  std::span<const View> indices_;
  const View& target_;
  bool accumulates_;
  std::string program_;
  // Dimensions of the values, innermost first. Positions collide only if they differ in the first kind alone. So there is a row
  // to sort for each position in the second kind, and the rest, along which no index varies, need no sorting.
  Dims colliding_;
  Dims separate_;
  Nest across_;
  int64_t row_length_ = 1;
  int64_t rows_ = 1;
};

// An empty target has no valid index, but a failed check is only seen later.
void enqueue_scatter(Gpu& gpu, const Request& request) {
  if (request.inputs[0].element_count() > 0 && request.outputs[0].element_count() > 0) Scatterer(gpu, request).run();
}

std::vector<std::string> scatter_programs(const Request& request) {
  const View offsets{.dtype = DType::Int64};
  std::vector programs = kSortFamily.programs({{.primitive = Primitive::Sort}, {&offsets, 1}, {&offsets, 1}});
  programs.push_back(positions_program());
  programs.push_back(program_for(request));
  return programs;
}

}  // namespace

const Family kScatterFamily{enqueue_scatter, scatter_programs};

}  // namespace weft::runtime::cuda
