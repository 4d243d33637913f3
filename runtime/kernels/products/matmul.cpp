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

// Each group gets a share of the threads that matches its share of the work.
void multiply_groups(const Microkernels& microkernels, const std::vector<Product>& groups) {
  const auto work_of = [](const Product& group) { return static_cast<double>(group.rows * group.columns * (group.depth + 1)); };
  double total = 0;
  for (const Product& group : groups) total += work_of(group);

  struct Task {
    const Product* group;
    Partition partition;
    int64_t part;
  };
  std::vector<Task> tasks;
  for (const Product& group : groups) {
    if (work_of(group) == 0) continue;
    // Twice the even share, so that no part is large enough to leave the other threads idle for long.
    const int64_t threads =
        std::min<int64_t>(thread_count(), 1 + static_cast<int64_t>(2 * thread_count() * work_of(group) / total));
    const Partition partition(microkernels, group, 1, threads);
    for (int64_t part = 0; part < partition.part_count(); ++part) tasks.push_back({&group, partition, part});
  }
  const auto run = [&](int64_t index) { tasks[index].partition.run_part(*tasks[index].group, tasks[index].part); };
  constexpr double kWorkWorthSharing = 256 << 10;
  if (total >= kWorkWorthSharing) return parallel_tasks(std::ssize(tasks), run);
  for (int64_t index = 0; index < std::ssize(tasks); ++index) run(index);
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

  const Partition partition(microkernels, first, batch.count(), thread_count());
  const int64_t parts = partition.part_count();
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const Offsets offsets = batch.offsets_of(task / parts);
      partition.run_part({moved(first.a, offsets[kA]), moved(first.b, offsets[kB]), moved(first.addend, offsets[kAddend]),
                          moved(first.out, offsets[kOut]), first.rows, first.columns, first.depth},
                         task % parts);
    }
  };
  const int64_t tasks = batch.count() * parts;
  if (!partition.is_parallel()) return run(0, tasks);
  if (partition.grain() > 1) return parallel_for(tasks, partition.grain(), run);
  parallel_tasks(tasks, [&](int64_t task) { run(task, task + 1); });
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
