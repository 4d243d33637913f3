// Reads and writes at indices, a line at a time. Where one index serves a whole line, the line moves as a block.
#include <algorithm>
#include <cstring>

#include "runtime/core/element.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/pointwise/runs.h"

namespace weft::runtime::kernels {
namespace {

// The operands of the loop nest. The table is a gather's source or a scatter's target, and the plain one is the other side.
constexpr size_t kPlain = 0;
constexpr size_t kTable = 1;
constexpr size_t kIndex = 2;

struct Line {
  void* plain;
  void* table;
  const int64_t* index;
  int64_t index_scale;
  DType dtype;
  Axis axis;

  int64_t plain_offset(int64_t i) const { return i * axis.strides[kPlain]; }
  int64_t table_offset(int64_t i) const { return index[i * axis.strides[kIndex]] * index_scale + i * axis.strides[kTable]; }
  bool is_block() const { return axis.strides[kIndex] == 0 && axis.strides[kTable] == 1 && axis.strides[kPlain] == 1; }
  void* block() const { return advance(table, dtype, table_offset(0)); }
};

using LineKernel = void (*)(const Line& line);

template <size_t kSize, bool kScatters>
void move_line(const Line& shared) {
  const Line line = shared;  // A copy, which the stores below cannot alias.
  const auto move = [](void* plain, void* table, size_t bytes) {
    std::memcpy(kScatters ? table : plain, kScatters ? plain : table, bytes);
  };
  if (line.is_block()) return move(line.plain, line.block(), line.axis.size * kSize);
  for (int64_t i = 0; i < line.axis.size; ++i) {
    move(static_cast<std::byte*>(line.plain) + line.plain_offset(i) * kSize,
         static_cast<std::byte*>(line.table) + line.table_offset(i) * kSize, kSize);
  }
}

template <bool kScatters>
LineKernel mover_for(DType dtype) {
  return visit_dtype(dtype, [](auto zero) -> LineKernel { return move_line<sizeof zero, kScatters>; });
}

template <typename T>
void add_line(const Line& line) {
  if (const RunKernel add = line.is_block() ? arithmetic_kernel(Function::Add, line.dtype) : nullptr) {
    const std::array<const void*, 2> inputs{line.block(), line.plain};
    return add(line.block(), inputs.data(), line.axis.size);
  }
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, std::conditional_t<std::is_same_v<T, double>, double, float>>;
  for (int64_t i = 0; i < line.axis.size; ++i) {
    T& total = static_cast<T*>(line.table)[line.table_offset(i)];
    total =
        convert_element<T>(convert_element<Sum>(total) + convert_element<Sum>(static_cast<T*>(line.plain)[line.plain_offset(i)]));
  }
}

// The indices as one, which counts in steps of `scale` through the table.
class JoinedIndex {
 public:
  JoinedIndex(std::span<const View> indices, const View& table, const Dims& shape)
      : view_(indices.size() == 1 ? indices[0] : compact_layout(indices, shape)),
        offsets_(indices.size() == 1 ? 0 : view_.element_count()),
        scale_(indices.size() == 1 ? table.strides[0] : 1) {
    if (indices.size() == 1) return;
    view_.data = offsets_.data();
    std::fill_n(offsets_.data(), view_.element_count(), 0);
    for (size_t i = 0; i < indices.size(); ++i) add(indices[i], table.strides[i]);
  }

  const View& view() const { return view_; }
  int64_t scale() const { return scale_; }

 private:
  // It has size 1 and stride 0 wherever every index is broadcast.
  static View compact_layout(std::span<const View> indices, const Dims& shape) {
    View view{nullptr, DType::Int64, Dims(shape.size(), 1), Dims(shape.size(), 0)};
    int64_t stride = 1;
    for (size_t dimension = shape.size(); dimension-- > 0;) {
      if (std::ranges::all_of(indices, [&](const View& index) { return index.strides[dimension] == 0; })) continue;
      view.sizes[dimension] = shape[dimension];
      view.strides[dimension] = stride;
      stride *= shape[dimension];
    }
    return view;
  }

  void add(const View& index, int64_t step) {
    Nest outer(std::array<const View*, 2>{&view_, &index}, view_.rank());
    const Axis inner = outer.take();
    for (int64_t line = 0, lines = outer.count(); line < lines; ++line) {
      const int64_t* first = static_cast<const int64_t*>(index.data) + outer.offsets_of(line)[1];
      for (int64_t i = 0; i < inner.size; ++i) offsets_[line * inner.size + i] += first[i * inner.strides[1]] * step;
    }
  }

  View view_;
  ScratchArray<int64_t> offsets_;
  int64_t scale_;
};

class Walk {
 public:
  Walk(const View& plain, std::span<const View> indices, const View& table, LineKernel kernel)
      : plain_(plain), table_(table), index_(indices, table, plain.sizes), kernel_(kernel) {
    for (size_t dimension = plain.rank(); dimension-- > 0;) {
      const int64_t table_stride = table.strides[indices.size() + dimension];
      outer_.add({plain.sizes[dimension], {plain.strides[dimension], table_stride, index_.view().strides[dimension]}});
    }
  }

  void run_in_any_order() {
    outer_.order_by(kPlain);
    const Axis inner = outer_.take();
    const int64_t pieces = divide_up(inner.size, kElementsPerTask);
    parallel_for(outer_.count() * pieces, divide_up(kElementsPerTask, inner.size), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = pieces == 1 ? 0 : task % pieces * kElementsPerTask;
        const Offsets line = outer_.offsets_of(pieces == 1 ? task : task / pieces);
        run_line(moved(line, inner, first), {std::min(kElementsPerTask, inner.size - first), inner.strides});
      }
    });
  }

  // Threads share out an axis along which positions cannot collide, and each keeps row-major order in its part.
  void run_in_order() {
    const size_t split = free_axis();
    if (split == outer_.axes().size()) return run_serially(outer_, {});
    const Axis axis = outer_.axes()[split];
    constexpr int64_t kShortestLine = 256;
    if (split == 0 && axis.strides[kIndex] == 0 && axis.size < 2 * kShortestLine) return run_by_destination();
    const int64_t grain = std::max(divide_up(kElementsPerTask, outer_.count() / axis.size), split == 0 ? kShortestLine : 1);
    parallel_for(axis.size, grain, [&](int64_t begin, int64_t end) {
      Nest part;
      for (size_t i = 0; i < outer_.axes().size(); ++i) part.add(i == split ? Axis{end - begin, axis.strides} : outer_.axes()[i]);
      run_serially(part, moved({}, axis, begin));
    });
  }

 private:
  static Offsets moved(Offsets offsets, const Axis& axis, int64_t steps) {
    for (size_t operand = 0; operand < kMostOperands; ++operand) offsets[operand] += steps * axis.strides[operand];
    return offsets;
  }

  // The outermost axis that moves through the table, or the number of axes if there is none or the work is small.
  size_t free_axis() const {
    const std::span<const Axis> axes = outer_.axes();
    if (outer_.count() < 2 * kElementsPerTask || overlaps_itself(table_)) return axes.size();
    for (size_t i = axes.size(); i-- > 0;) {
      if (axes[i].strides[kTable] != 0) return i;
    }
    return axes.size();
  }

  // For short lines that each have one index, as in an embedding's gradient. A thread takes those that land in its part of the
  // table.
  void run_by_destination() const {
    int64_t extent = 1;
    for (size_t i = 0; i < table_.rank(); ++i) extent += (table_.sizes[i] - 1) * table_.strides[i];
    const int64_t parts = std::min<int64_t>(thread_count(), outer_.count() / kElementsPerTask), share = divide_up(extent, parts);
    parallel_tasks(parts, [&](int64_t part) {
      for_each_line(outer_, {}, [&](const Offsets& offsets, const Axis& inner) {
        const int64_t place = offsets[kTable] + static_cast<const int64_t*>(index_.view().data)[offsets[kIndex]] * index_.scale();
        if (place >= part * share && place < (part + 1) * share) run_line(offsets, inner);
      });
    });
  }

  void run_serially(const Nest& nest, const Offsets& start) const {
    for_each_line(nest, start, [&](const Offsets& offsets, const Axis& inner) { run_line(offsets, inner); });
  }

  template <typename Visit>
  static void for_each_line(Nest outer, const Offsets& start, const Visit& visit) {
    const Axis inner = outer.take(), middle = outer.take();
    for (int64_t plane = 0, planes = outer.count(); plane < planes; ++plane) {
      const Offsets first = moved(start, {1, outer.offsets_of(plane)}, 1);
      for (int64_t line = 0; line < middle.size; ++line) visit(moved(first, middle, line), inner);
    }
  }

  void run_line(const Offsets& offsets, const Axis& axis) const {
    const DType dtype = plain_.dtype;
    kernel_({advance(plain_.data, dtype, offsets[kPlain]), advance(table_.data, dtype, offsets[kTable]),
             static_cast<const int64_t*>(index_.view().data) + offsets[kIndex], index_.scale(), dtype, axis});
  }

  const View& plain_;
  const View& table_;
  JoinedIndex index_;
  LineKernel kernel_;
  Nest outer_;
};

}  // namespace

void gather(const View& source, std::span<const View> indices, const View& out) {
  if (out.element_count() == 0) return;
  Walk(out, indices, source, mover_for<false>(out.dtype)).run_in_any_order();
}

void scatter(bool accumulate, const View& values, std::span<const View> indices, const View& target) {
  if (values.element_count() == 0) return;
  const LineKernel adder = visit_dtype(target.dtype, []<typename T>(T) -> LineKernel { return add_line<T>; });
  Walk(values, indices, target, accumulate ? adder : mover_for<true>(target.dtype)).run_in_order();
}

}  // namespace weft::runtime::kernels
