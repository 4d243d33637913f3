// Runs a pointwise function over any strides and dtypes: tile by tile, staging each operand that is not already a run.
#include <algorithm>
#include <stdexcept>
#include <string>

#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/pointwise/runs.h"

namespace weft::runtime::kernels {
namespace {

constexpr int64_t kTileElements = 1024;
// A row this long is worth a call of its own, which saves staging the operands whose rows lie apart.
constexpr int64_t kLongRow = 128;
// A transposed operand is read in tiles this tall, so that each cache line is used whole.
constexpr int64_t kTransposedRows = 32;
// Roughly what a transcendental function or a random number costs, in additions.
constexpr int64_t kCostOfLibraryCall = 8;

// Operand 0 is the output.
struct Call {
  RunKernel kernel = nullptr;  // null for a copy
  size_t count = 0;
  int64_t grain = kElementsPerTask;
  std::array<const View*, kMostOperands> views{};
  std::array<DType, kMostOperands> run_dtypes{};
};

// Narrow integers wrap around in the same way when int32 results are cut down.
DType run_dtype(DType dtype) { return is_integer(dtype) && dtype != DType::Int64 ? DType::Int32 : arithmetic_type(dtype); }

void choose_kernel(Call& call, Function function) {
  const DType dtype = run_dtype(call.views[is_comparison(function) ? 1 : 0]->dtype);
  call.run_dtypes.fill(dtype);
  if (is_comparison(function)) call.run_dtypes[0] = DType::Bool;
  if (function == Function::Where) call.run_dtypes[1] = DType::Bool;
  if ((call.kernel = arithmetic_kernel(function, dtype)) != nullptr) return;

  call.grain /= kCostOfLibraryCall;
  if ((call.kernel = transcendental_kernel(function, dtype)) != nullptr) return;
  call.run_dtypes = {dtype, DType::Int64, DType::Int64, DType::Int64};
  if ((call.kernel = random_kernel(function, dtype)) != nullptr) return;
  throw std::logic_error(std::string(traits_of(function).name) + " has no kernel for " + std::string(name_of(dtype)));
}

// One thread's buffers.
class Stage {
 public:
  explicit Stage(const Call& call) : call_(call) {}

  void run(const std::array<Matrix, kMostOperands>& tiles, int64_t rows, int64_t columns) {
    if (call_.kernel == nullptr) return copy_matrix(tiles[0], tiles[1], rows, columns);
    std::array<const void*, kMostOperands> runs{};
    for (size_t operand = 1; operand < call_.count; ++operand) runs[operand] = read(operand, tiles[operand], rows, columns);
    if (is_run(0, tiles[0], rows, columns)) return call_.kernel(tiles[0].data, &runs[1], rows * columns);
    call_.kernel(buffers_[0], &runs[1], rows * columns);
    copy_matrix(tiles[0], {buffers_[0], call_.run_dtypes[0], columns}, rows, columns);
  }

 private:
  struct Contents {
    const void* origin = nullptr;
    int64_t rows = 0;
    int64_t columns = 0;

    bool operator==(const Contents&) const = default;
  };

  bool is_run(size_t operand, const Matrix& tile, int64_t rows, int64_t columns) const {
    return tile.dtype == call_.run_dtypes[operand] && (tile.column_stride == 1 || columns == 1) &&
           (tile.row_stride == columns || rows == 1);
  }

  // A broadcast operand gives the same tile again and again, and is staged once.
  const void* read(size_t operand, const Matrix& tile, int64_t rows, int64_t columns) {
    if (is_run(operand, tile, rows, columns)) return tile.data;
    const Contents wanted{tile.data, rows, columns};
    if (contents_[operand] != wanted) copy_matrix({buffers_[operand], call_.run_dtypes[operand], columns}, tile, rows, columns);
    contents_[operand] = wanted;
    return buffers_[operand];
  }

  const Call& call_;
  std::array<Contents, kMostOperands> contents_{};
  alignas(64) std::byte buffers_[kMostOperands][kTileElements * sizeof(double)];
};

// Cuts the operands into tiles of two axes.
class Tiling {
 public:
  explicit Tiling(const Call& call) : call_(call), outer_({call.views.data(), call.count}, call.views[0]->rank()) {
    outer_.order_by(0);
    columns_ = outer_.take();
    const int64_t transposed = transposed_axis();
    rows_ = outer_.take(std::max<int64_t>(transposed, 0));
    width_ = std::min(columns_.size, transposed >= 0 ? kTileElements / std::min(kTransposedRows, rows_.size) : longest_run());
    const bool rows_alone = transposed < 0 && width_ >= kLongRow && call.kernel != nullptr && !rows_adjoin();
    height_ = rows_alone || rows_.size == 1 ? 1 : std::clamp<int64_t>(kTileElements / width_, 1, rows_.size);
    across_ = width_ == columns_.size ? 1 : divide_up(columns_.size, width_);
    down_ = height_ == rows_.size ? 1 : divide_up(rows_.size, height_);
  }

  void run() const {
    const int64_t tiles = across_ * down_ * outer_.count();
    if (tiles == 1) return run_tiles(0, 1);
    parallel_for(tiles, divide_up(call_.grain, width_ * height_), [&](int64_t begin, int64_t end) { run_tiles(begin, end); });
  }

 private:
  // An outer axis along which an input is dense, while it is scattered along the columns. Negative if there is none.
  int64_t transposed_axis() const {
    for (size_t operand = 1; operand < call_.count; ++operand) {
      if (columns_.strides[operand] <= 1) continue;
      for (size_t axis = 0; axis < outer_.axes().size(); ++axis) {
        if (outer_.axes()[axis].strides[operand] == 1) return static_cast<int64_t>(axis);
      }
    }
    return -1;
  }

  // Only staging limits it.
  int64_t longest_run() const {
    for (size_t operand = 0; operand < call_.count && call_.kernel != nullptr; ++operand) {
      if (columns_.strides[operand] != 1 || call_.views[operand]->dtype != call_.run_dtypes[operand]) return kTileElements;
    }
    return 2 * kTileElements;
  }

  // Whether taller tiles would stage nothing more than single rows do.
  bool rows_adjoin() const {
    for (size_t operand = 0; operand < call_.count; ++operand) {
      const int64_t stride = rows_.strides[operand];
      if (columns_.strides[operand] == 1 && stride != columns_.size && stride != 0) return false;
    }
    return true;
  }

  void run_tiles(int64_t begin, int64_t end) const {
    Stage stage(call_);
    int64_t plane = 0, row = 0, column = 0;
    if (begin > 0) plane = begin / (across_ * down_), row = begin / across_ % down_ * height_, column = begin % across_ * width_;
    Offsets offsets = outer_.offsets_of(plane);
    std::array<Matrix, kMostOperands> tiles;
    for (int64_t tile = begin; tile < end; ++tile) {
      for (size_t operand = 0; operand < call_.count; ++operand) {
        const View& view = *call_.views[operand];
        const int64_t offset = offsets[operand] + row * rows_.strides[operand] + column * columns_.strides[operand];
        tiles[operand] = {advance(view.data, view.dtype, offset), view.dtype, rows_.strides[operand], columns_.strides[operand]};
      }
      stage.run(tiles, std::min(height_, rows_.size - row), std::min(width_, columns_.size - column));
      if ((column += width_) < columns_.size) continue;
      column = 0;
      if ((row += height_) < rows_.size) continue;
      row = 0;
      offsets = outer_.offsets_of(++plane);
    }
  }

  const Call& call_;
  Nest outer_;
  Axis rows_;
  Axis columns_;
  int64_t height_ = 1;
  int64_t width_ = 1;
  int64_t down_ = 1;
  int64_t across_ = 1;
};

}  // namespace

void pointwise(Function function, std::span<const View> inputs, const View& out) {
  if (out.element_count() == 0) return;
  Call call{.count = inputs.size() + 1, .views = {&out}};
  for (size_t i = 0; i < inputs.size(); ++i) call.views[i + 1] = &inputs[i];
  if (function != Function::Copy) choose_kernel(call, function);
  Tiling(call).run();
}

}  // namespace weft::runtime::kernels
