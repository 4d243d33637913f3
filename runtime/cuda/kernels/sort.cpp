// Sort. A row that fits one tile takes one launch, which it shares with other rows, and a longer one a launch for each doubling.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"
#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

constexpr int64_t kLongestTile = 2048;
constexpr int64_t kFewestEntries = 64;
constexpr int kMergedPerThread = 4;

// Of a key, and of a position.
size_t key_bytes(DType dtype) { return std::max<size_t>(size_of(dtype), 4); }

std::string program_for(const Request& request) {
  const DType dtype = request.inputs[0].dtype;
  return program_of("sort.cuh", fmt::format("using T = {};\nusing Key = uint{};\nconstexpr int kWidth = {};", name_of(dtype),
                                            8 * key_bytes(dtype), kMergedPerThread));
}

int64_t count_of(const Stretches& stretches) { return divide_up(stretches.row_length, stretches.length); }
int64_t pitch_of(const Stretches& stretches) { return std::min(stretches.length, stretches.wanted); }

class Sorter {
 public:
  Sorter(Gpu& gpu, const Request& request)
      : gpu_(gpu),
        x_(request.inputs[0]),
        out_(request.outputs[0]),
        descending_(request.operation.descending),
        program_(program_for(request)),
        entry_bytes_(2 * key_bytes(x_.dtype)),
        stretches_{x_.sizes.back(), out_.sizes.back(), std::min<int64_t>(kLongestTile, std::bit_ceil<uint64_t>(x_.sizes.back()))},
        row_pitch_(std::min<int64_t>(stretches_.row_length, count_of(stretches_) * pitch_of(stretches_))) {}

  void run() {
    if (key_bytes(x_.dtype) == 4 && stretches_.row_length > UINT32_MAX - kLongestTile) {
      throw CudaError(fmt::format("a GPU cannot sort a row of {} elements", stretches_.row_length));
    }
    if (count_of(stretches_) == 1) return sort_tiles(nullptr);
    const size_t bytes = out_.element_count() / stretches_.wanted * row_pitch_ * entry_bytes_;
    const Scratch first(gpu_, bytes);
    const Scratch second(gpu_, bytes);
    std::byte* from = first.data();
    std::byte* to = second.data();
    sort_tiles(from);
    for (; count_of(stretches_) > 1; std::swap(from, to)) merge(from, to);
  }

 private:
  // Operand 0 is x or nothing, operand 1 is out, and operand 2 the entries in Scratch.
  void add_rows(Nest& nest, bool reads_x) const {
    int64_t pitch = row_pitch_;
    for (size_t d = x_.rank() - 1; d-- > 0; pitch *= x_.sizes[d]) {
      nest.add({x_.sizes[d], {reads_x ? x_.strides[d] : 0, out_.strides[d], pitch}});
    }
  }

  void sort_tiles(std::byte* sorted) {
    Nest rows;
    add_rows(rows, true);
    const Walk tiles = walk_along({count_of(stretches_)}, rows);
    const int64_t entries = tiles.runs * stretches_.length;
    const int64_t in_block = std::max<int64_t>(
        stretches_.length, std::clamp<int64_t>(std::bit_ceil<uint64_t>(entries), kFewestEntries, 2 * kBlockThreads));
    const Grid grid{{divide_up(entries, in_block), 1, 1}, static_cast<int>(in_block / 2), in_block * entry_bytes_};
    gpu_.run(gpu_.kernel(program_, "sort_tiles"), grid, out_.data, out_.strides.back(), sorted, input_of(x_), x_.strides.back(),
             descending_, stretches_, tiles);
  }

  void merge(std::byte* from, std::byte* to) {
    Stretches merged = stretches_;
    merged.length *= 2;
    Nest outer;
    outer.add({count_of(merged), {1}});
    add_rows(outer, false);
    const Walk pairs = walk_along({pitch_of(merged)}, outer, kMergedPerThread);
    gpu_.run(gpu_.kernel(program_, "merge_pairs"), grid_of(pairs.runs), out_.data, out_.strides.back(),
             count_of(merged) > 1 ? to : nullptr, from, stretches_, pairs);
    stretches_ = merged;
  }

  Gpu& gpu_;
  const View& x_;
  const View& out_;
  bool descending_;
  std::string program_;
  size_t entry_bytes_;
  Stretches stretches_;
  int64_t row_pitch_;  // in entries; merging never needs more
};

void enqueue_sort(Gpu& gpu, const Request& request) {
  if (request.outputs[0].element_count() > 0) Sorter(gpu, request).run();
}

}  // namespace

const Family kSortFamily{enqueue_sort, [](const Request& request) { return std::vector{program_for(request)}; }};

}  // namespace weft::runtime::cuda
