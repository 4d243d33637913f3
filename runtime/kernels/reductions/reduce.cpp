// Reduces over any dimensions and strides. Outputs go in blocks, and a long reduction in chunks that its shape alone fixes.
#include <algorithm>
#include <limits>

#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/reductions/combine.h"
#include "runtime/kernels/reductions/reducer.h"

namespace weft::runtime::kernels {
namespace {

constexpr size_t kInput = 0;
constexpr size_t kOutput = 1;
constexpr int64_t kTileElements = 2048;
constexpr int64_t kShortestVectorLoop = 16;
// With fewer blocks of outputs than this, the reduced range is cut too, to give every thread work.
constexpr int64_t kEnoughTasks = 64;

class Reduce {
 public:
  Reduce(Reduction reduction, uint32_t dimensions, const View& x, const View& out)
      : reduction_(reduction), reducer_(reducer_for(reduction, x.dtype)), x_(x), out_(out) {
    for (size_t dimension = x.rank(); dimension-- > 0;) {
      const bool reduced = dimension < 32 && (dimensions >> dimension & 1) != 0;
      (reduced ? reduced_ : kept_).add({x.sizes[dimension], {x.strides[dimension], reduced ? 0 : out.strides[dimension]}});
    }
    kept_.order_by(kInput);
    if (!seeks_position(reduction)) reduced_.order_by(kInput);
    length_ = reduced_.count();
    inner_kept_ = kept_.take();
    inner_reduced_ = reduced_.take();
    by_rows_ = prefers_rows();
    const int64_t widest = by_rows_ ? divide_up(kElementsPerTask, length_) : Totals::kCapacity;
    width_ = std::min({inner_kept_.size, widest, Totals::kCapacity});
    across_ = divide_up(inner_kept_.size, width_);
  }

  void run() const {
    const int64_t blocks = across_ * kept_.count();
    const int64_t chunks = std::min(kEnoughTasks / blocks, length_ * width_ / (2 * kElementsPerTask));
    if (chunks > 1) return run_in_chunks(blocks, std::min(chunks, length_));
    parallel_for(blocks, divide_up(kElementsPerTask, length_ * width_), [&](int64_t begin, int64_t end) {
      Totals totals;
      for (int64_t index = begin; index < end; ++index) {
        const Block block = block_at(index);
        accumulate(totals, block, 0, length_);
        store(totals, block);
      }
    });
  }

 private:
  struct Block {
    int64_t input_offset;
    int64_t output_offset;
    int64_t width;
  };

  // Vectors run along whichever axis is denser, unless it is too short for them.
  bool prefers_rows() const {
    if (std::min(inner_kept_.size, inner_reduced_.size) < kShortestVectorLoop) return inner_reduced_.size >= inner_kept_.size;
    if (inner_kept_.strides[kInput] == 1) return false;
    return inner_reduced_.strides[kInput] == 1 || inner_reduced_.strides[kInput] <= inner_kept_.strides[kInput];
  }

  Block block_at(int64_t index) const {
    const Offsets offsets = kept_.offsets_of(index / across_);
    const int64_t first = index % across_ * width_;
    return {offsets[kInput] + first * inner_kept_.strides[kInput], offsets[kOutput] + first * inner_kept_.strides[kOutput],
            std::min(width_, inner_kept_.size - first)};
  }

  void run_in_chunks(int64_t blocks, int64_t chunks) const {
    const ScratchArray<Totals> parts(blocks * chunks);
    const int64_t step = divide_up(length_, chunks);
    parallel_tasks(blocks * chunks, [&](int64_t task) {
      const int64_t begin = task / blocks * step;
      accumulate(parts[task], block_at(task % blocks), begin, std::min(begin + step, length_));
    });
    for (int64_t index = 0; index < blocks; ++index) {
      const Block block = block_at(index);
      for (int64_t chunk = 1; chunk < chunks; ++chunk) reducer_.merge(parts[index], parts[chunk * blocks + index], block.width);
      store(parts[index], block);
    }
  }

  // Over the positions from `begin` to `end` of the reduced dimensions.
  void accumulate(Totals& totals, const Block& block, int64_t begin, int64_t end) const {
    reducer_.start(totals, block.width);
    const int64_t stride = inner_reduced_.strides[kInput];
    for (int64_t position = begin; position < end;) {
      interruption_point();
      const int64_t along = position % inner_reduced_.size;
      const int64_t count = std::min({inner_reduced_.size - along, end - position, kTileElements});
      const int64_t offset = block.input_offset + reduced_.offsets_of(position / inner_reduced_.size)[kInput] + along * stride;
      const Matrix tile{advance(x_.data, x_.dtype, offset), x_.dtype, inner_kept_.strides[kInput], stride};
      if (by_rows_) {
        add(totals, tile, block.width, count, position);
      } else {
        add(totals, tile.transposed(), count, block.width, position);
      }
      position += count;
    }
  }

  void add(Totals& totals, const Matrix& tile, int64_t rows, int64_t columns, int64_t position) const {
    alignas(64) std::byte buffer[kTileElements * sizeof(double)];
    const int64_t step = tile.has_dense_rows_of(reducer_.element_dtype) ? rows : kTileElements / columns;
    for (int64_t row = 0; row < rows; row += step) {
      const int64_t height = std::min(step, rows - row);
      const Matrix dense = with_dense_rows(tile.from(row, 0), reducer_.element_dtype, height, columns, buffer);
      if (by_rows_) {
        reducer_.add_rows(totals, row, dense, height, columns, position);
      } else {
        reducer_.add_columns(totals, dense, height, columns, position + row);
      }
    }
  }

  void store(Totals& totals, const Block& block) const {
    const Matrix to{advance(out_.data, out_.dtype, block.output_offset), out_.dtype, 0, inner_kept_.strides[kOutput]};
    const Matrix from =
        seeks_position(reduction_) ? Matrix{totals.positions, DType::Int64} : Matrix{totals.values, reducer_.total_dtype};
    copy_matrix(to, from, 1, block.width);
  }

  Reduction reduction_;
  const Reducer& reducer_;
  const View& x_;
  const View& out_;
  Nest kept_;
  Nest reduced_;
  Axis inner_kept_;
  Axis inner_reduced_;
  int64_t length_ = 0;
  int64_t width_ = 0;
  int64_t across_ = 0;
  bool by_rows_ = false;
};

int64_t largest_integer(DType dtype) {
  if (dtype == DType::Bool) return 1;
  const bool is_unsigned = dtype == DType::UInt8 || dtype == DType::UInt16;
  return static_cast<int64_t>(~uint64_t{0} >> (64 - 8 * size_of(dtype) + (is_unsigned ? 0 : 1)));
}

void fill_with_identity(Reduction reduction, const View& out) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  int64_t element = 0;
  if (reduction == Reduction::Product) {
    store_int(&element, out.dtype, 1);
  } else if (reduction == Reduction::Max || reduction == Reduction::Min) {
    const bool lowest = reduction == Reduction::Max;
    if (is_floating(out.dtype)) {
      store_float(&element, out.dtype, lowest ? -kInfinity : kInfinity);
    } else if (out.dtype != DType::Bool || !lowest) {
      store_int(&element, out.dtype, lowest ? ~largest_integer(out.dtype) : largest_integer(out.dtype));
    }
  }
  copy({&element, out.dtype, out.sizes, Dims(out.rank(), 0)}, out);
}

}  // namespace

void reduce(Reduction reduction, uint32_t dimensions, const View& x, const View& out) {
  if (x.element_count() == 0) return fill_with_identity(reduction, out);
  Reduce(reduction, dimensions, x, out).run();
}

}  // namespace weft::runtime::kernels
