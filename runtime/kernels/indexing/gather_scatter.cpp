// Reads and writes at indices, a line at a time. Where one index serves a whole line, the line moves as a block.
#include <algorithm>
#include <cstring>
#include <limits>

#include "runtime/core/element.h"
#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::kernels {
namespace {

// The operands of the loop nest. The table is a gather's source or a scatter's target, and the plain one is the other side.
constexpr size_t kPlain = 0;
constexpr size_t kTable = 1;
constexpr size_t kIndex = 2;

// The part of the table in which a thread's lines start.
struct Share {
  int64_t begin;
  int64_t end;
};

constexpr Share kWholeTable{std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};

// Lines along `axis`, one for each position along `across`.
struct Plane {
  void* plain;
  void* table;
  const int64_t* index;
  int64_t index_scale;
  Offsets start;
  Axis axis;
  Axis across;
  Share share;
};

using PlaneKernel = void (*)(const Plane& plane);

template <typename T, bool kScatters>
struct Move {
  using Element = T;
  static void one(T* plain, T* table) { block(plain, table, 1); }
  static void block(T* plain, T* table, int64_t count) {
    std::memcpy(kScatters ? table : plain, kScatters ? plain : table, count * sizeof(T));
  }
};

template <typename T>
struct Add {
  using Element = T;
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, std::conditional_t<std::is_same_v<T, double>, double, float>>;
  static void one(T* plain, T* table) {
    *table = convert_element<T>(convert_element<Sum>(*table) + convert_element<Sum>(*plain));
  }

  // By hand, since lines are often shorter than one turn of the loop that the compiler would write.
  static void block(T* plain, T* table, int64_t count) {
    int64_t i = 0;
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
      constexpr int64_t kLanes = 32 / sizeof(T);
      for (; i + kLanes <= count; i += kLanes) vector_at<32>(table + i).value += vector_at<32>(plain + i).value;
#pragma clang loop vectorize(disable)
      for (; i < count; ++i) one(plain + i, table + i);
    }
    for (; i < count; ++i) one(plain + i, table + i);
  }
};

template <typename Action>
void visit_plane(const Plane& shared) {
  using T = typename Action::Element;
  const Plane plane = shared;  // A copy, which the stores below cannot alias.
  const Offsets &steps = plane.axis.strides, &across = plane.across.strides;
  const bool is_block = steps[kIndex] == 0 && steps[kTable] == 1 && steps[kPlain] == 1;
  T* const table = static_cast<T*>(plane.table);
  for (int64_t line = 0; line < plane.across.size; ++line) {
    T* const plain = static_cast<T*>(plane.plain) + plane.start[kPlain] + line * across[kPlain];
    const int64_t* const index = plane.index + plane.start[kIndex] + line * across[kIndex];
    const int64_t start = plane.start[kTable] + line * across[kTable], first = start + *index * plane.index_scale;
    if (first < plane.share.begin || first >= plane.share.end) continue;
    if (is_block) {
      Action::block(plain, table + first, plane.axis.size);
      continue;
    }
#pragma clang loop vectorize(disable)
    for (int64_t i = 0; i < plane.axis.size; ++i) {
      Action::one(plain + i * steps[kPlain], table + start + index[i * steps[kIndex]] * plane.index_scale + i * steps[kTable]);
    }
  }
}

template <bool kScatters>
PlaneKernel mover_for(DType dtype) {
  return visit_dtype(dtype, []<typename T>(T) -> PlaneKernel { return visit_plane<Move<T, kScatters>>; });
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
  Walk(const View& plain, std::span<const View> indices, const View& table, PlaneKernel kernel)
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
        run_plane(moved(line, inner, first), {std::min(kElementsPerTask, inner.size - first), inner.strides}, {}, kWholeTable);
      }
    });
  }

  // Threads share out an axis along which positions cannot collide, and each keeps row-major order in its part.
  void run_in_order() {
    const size_t split = free_axis();
    if (split == outer_.axes().size()) return run_serially(outer_, {});
    const Axis axis = outer_.axes()[split];
    constexpr int64_t kShortestLine = 256;
    // Whether such a line is a thread's own takes as long to find out as to do it.
    constexpr int64_t kTinyLine = 32;
    if (split == 0 && axis.size < kTinyLine) return run_serially(outer_, {});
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
    parallel_tasks(parts, [&](int64_t part) { run_serially(outer_, {}, {part * share, (part + 1) * share}); });
  }

  void run_serially(Nest outer, const Offsets& start, const Share& share = kWholeTable) const {
    const Axis inner = outer.take(), middle = outer.take();
    for (int64_t plane = 0, planes = outer.count(); plane < planes; ++plane) {
      run_plane(moved(start, {1, outer.offsets_of(plane)}, 1), inner, middle, share);
    }
  }

  void run_plane(const Offsets& start, const Axis& axis, const Axis& across, const Share& share) const {
    kernel_(
        {plain_.data, table_.data, static_cast<const int64_t*>(index_.view().data), index_.scale(), start, axis, across, share});
  }

  const View& plain_;
  const View& table_;
  JoinedIndex index_;
  PlaneKernel kernel_;
  Nest outer_;
};

}  // namespace

void gather(const View& source, std::span<const View> indices, const View& out) {
  if (out.element_count() == 0) return;
  Walk(out, indices, source, mover_for<false>(out.dtype)).run_in_any_order();
}

void scatter(bool accumulate, const View& values, std::span<const View> indices, const View& target) {
  if (values.element_count() == 0) return;
  const PlaneKernel adder = visit_dtype(target.dtype, []<typename T>(T) -> PlaneKernel { return visit_plane<Add<T>>; });
  Walk(values, indices, target, accumulate ? adder : mover_for<true>(target.dtype)).run_in_order();
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
