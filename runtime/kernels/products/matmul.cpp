// Batched and grouped products, as lists of parts for the threads.
#include <algorithm>
#include <vector>

#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/nest.h"
#include "runtime/kernels/products/partition.h"

namespace weft::runtime::kernels {
namespace {

// The operands of the nest over the batch.
constexpr size_t kOut = 0;
constexpr size_t kA = 1;
constexpr size_t kB = 2;
constexpr size_t kAddend = 3;

// The last two dimensions. The stride along a dimension of size 1 is arbitrary, and is set to look dense.
Matrix matrix_of(const View& view) {
  const size_t rank = view.rank();
  return {view.data, view.dtype, view.strides[rank - 2], view.sizes[rank - 1] == 1 ? 1 : view.strides[rank - 1]};
}

Matrix moved(Matrix matrix, int64_t offset) {
  matrix.data = advance(matrix.data, matrix.dtype, offset);
  return matrix;
}

// Products that share b, and whose rows follow one another, are one taller product.
void fold_batch_into_rows(Nest& batch, Product& product) {
  while (!batch.axes().empty()) {
    const Axis& axis = batch.axes().front();
    if (axis.strides[kB] != 0) return;
    if (product.rows == 1) {
      product.a.row_stride = axis.strides[kA];
      product.out.row_stride = axis.strides[kOut];
      product.addend.row_stride = axis.strides[kAddend];
    } else if (axis.strides[kA] != product.rows * product.a.row_stride ||
               axis.strides[kOut] != product.rows * product.out.row_stride ||
               axis.strides[kAddend] != product.rows * product.addend.row_stride) {
      return;
    }
    product.rows *= batch.take().size;
  }
}

// A task is one part of one product. All that it needs lies together, so that a worker fetches it in one go.
struct BatchTasks {
  Partition partition;
  Product first;
  Nest batch;

  int64_t count() const { return batch.count() * partition.part_count(); }

  Product piece(int64_t task) const {
    const int64_t parts = partition.part_count();
    const Offsets offsets = batch.offsets_of(task / parts);
    return partition.piece({moved(first.a, offsets[kA]), moved(first.b, offsets[kB]), moved(first.addend, offsets[kAddend]),
                            moved(first.out, offsets[kOut]), first.rows, first.columns, first.depth},
                           task % parts);
  }

  void operator()(int64_t begin, int64_t end) const {
    Product current = piece(begin);
    for (int64_t task = begin + 1; task <= end; ++task) {
      const Product next = task < end ? piece(task) : Product{};
      partition.multiply(current, next);
      current = next;
    }
  }
  void operator()(int64_t part) const { partition.multiply(partition.piece(first, part)); }
};

// In multiply-adds, with an allowance for bringing in the operands, which is all that a group of one row costs.
double work_of(const Product& group) {
  constexpr int64_t kAllowance = 16;
  const int64_t outputs = group.rows * group.columns;
  return outputs == 0 ? 0 : static_cast<double>((group.rows + kAllowance) * group.columns * (group.depth + kAllowance));
}

// With the groups' work laid end to end, does the stretch between `from` and `to`.
void multiply_stretch(const Microkernels& microkernels, const std::vector<Product>& groups, double from, double to) {
  double start = 0;
  for (size_t index = 0; index < groups.size() && start < to; start += work_of(groups[index++])) {
    const Product& group = groups[index];
    const double work = work_of(group);
    if (work == 0 || start + work <= from) continue;
    const Partition partition(microkernels, group, 1, 1);
    const bool goes_on = start + work < to && index + 1 < groups.size();
    partition.multiply(partition.piece(group, (from - start) / work, (to - start) / work),
                       goes_on ? groups[index + 1] : Product{});
  }
}

// The threads take equal stretches, however unequal the groups are.
void multiply_groups(const Microkernels& microkernels, const std::vector<Product>& groups) {
  constexpr double kLeastStretch = 256 << 10, kLongStretch = 256 << 20;
  double total = 0;
  for (const Product& group : groups) total += work_of(group);
  const int threads = thread_count();
  const int for_each_thread = total >= 4 * threads * kLongStretch ? 4 : 1;
  const auto count = static_cast<int64_t>(std::clamp<double>(total / kLeastStretch, 1, threads * for_each_thread));
  const auto boundary = [&](int64_t stretch) {
    return stretch == count ? total : total * static_cast<double>(stretch) / static_cast<double>(count);
  };
  parallel_tasks(count,
                 [&](int64_t stretch) { multiply_stretch(microkernels, groups, boundary(stretch), boundary(stretch + 1)); });
}

int64_t end_of(const View& ends, int64_t group) {
  return group < 0 ? 0 : static_cast<const int32_t*>(ends.data)[group * ends.strides[0]];
}

}  // namespace

void matmul(const Microkernels& microkernels, const View& a, const View& b, const View* addend, const View& out) {
  if (out.element_count() == 0) return;
  const size_t rank = out.rank();
  const std::array views{&out, &a, &b, addend};
  Nest batch({views.data(), addend != nullptr ? views.size() : kAddend}, rank - 2);
  Product first{matrix_of(a),     matrix_of(b),        addend != nullptr ? matrix_of(*addend) : Matrix{},
                matrix_of(out),   out.sizes[rank - 2], out.sizes[rank - 1],
                a.sizes[rank - 1]};
  fold_batch_into_rows(batch, first);

  const BatchTasks tasks{Partition(microkernels, first, batch.count(), thread_count()), first, std::move(batch)};
  if (tasks.batch.axes().empty()) return parallel_tasks(tasks.count(), tasks);
  tasks.partition.is_parallel() ? parallel_for(tasks.count(), tasks.partition.grain(), tasks) : tasks(0, tasks.count());
}

void grouped_matmul(const Microkernels& microkernels, const View& x, const View& w, const View& ends, const View& out) {
  std::vector<Product> groups;
  const int64_t count = ends.sizes[0];
  for (int64_t group = 0; group < count; ++group) {
    const int64_t start = end_of(ends, group - 1);
    groups.push_back({matrix_of(x).from(start, 0),
                      moved(matrix_of(w), group * w.strides[0]),
                      {},
                      matrix_of(out).from(start, 0),
                      end_of(ends, group) - start,
                      out.sizes[1],
                      x.sizes[1]});
  }
  multiply_groups(microkernels, groups);
  const int64_t used = end_of(ends, count - 1);
  zero_matrix(matrix_of(out).from(used, 0), out.sizes[0] - used, out.sizes[1]);
}

void grouped_outer(const Microkernels& microkernels, const View& x, const View& y, const View& ends, const View& out) {
  std::vector<Product> groups;
  for (int64_t group = 0; group < ends.sizes[0]; ++group) {
    const int64_t start = end_of(ends, group - 1);
    groups.push_back({matrix_of(x).from(start, 0).transposed(),
                      matrix_of(y).from(start, 0),
                      {},
                      moved(matrix_of(out), group * out.strides[0]),
                      out.sizes[1],
                      out.sizes[2],
                      end_of(ends, group) - start});
  }
  multiply_groups(microkernels, groups);
}

}  // namespace weft::runtime::kernels
