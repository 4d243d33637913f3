// Lays a reduction out as rows, or as chunks with partial results.
#include "jit/fusion/reductions.h"

#include <algorithm>

namespace weft::jit {
namespace {

using runtime::Primitive;

struct Chunking {
  int64_t elements;  // the fewest that are worth a chunk
  int64_t most;
};

constexpr Chunking kForCpu{16384, 64};
// A chunk is the work of one block, and a GPU runs about a thousand at once.
constexpr Chunking kForGpu{8192, 1024};
constexpr int64_t kFewestRows = 64;
constexpr int64_t kFewestRowsInChunk = 4;
// Keeps the partial results of different chunks in different cache lines, and leaves room for the rest of a last vector.
constexpr int64_t kPadding = 16;

bool is_reduced(const ir::Node& node, int dimension) { return ((node.operation.dimensions >> dimension) & 1U) != 0; }

DType partial_type(const ir::Node& node, const Size& rows, const Size& chunks, StoreKind kind) {
  const DType dtype = arithmetic_type(node.results[0]->dtype);
  if (dtype != DType::Float32 || node.operation.reduction != Reduction::Sum) return dtype;
  return kind == StoreKind::Columns && ir::known(rows <= chunks * kLongestFloatSum) ? dtype : DType::Float64;
}

std::vector<const ir::Node*> add_finish(const ir::Node& node, ir::Graph& graph, ir::Operand partials, bool has_one_chunk) {
  std::vector<const ir::Node*> finish;
  ir::Buffer* result = node.results[0];
  if (!has_one_chunk) {
    ir::Buffer* combined =
        partials.dtype == result->dtype ? result : graph.add_buffer(partials.dtype, result->device, result->layout);
    finish.push_back(
        graph.add_node({.operation = node.operation, .operands = {partials}, .results = {combined}, .source = node.source}));
    if (combined == result) return finish;
    partials = ir::whole(combined);
  }
  const runtime::Operation convert{.primitive = Primitive::Pointwise, .function = Function::Copy};
  finish.push_back(graph.add_node({.operation = convert, .operands = {partials}, .results = {result}, .source = node.source}));
  return finish;
}

}  // namespace

Root row_reduction_root(const ir::Node& node) {
  const ir::Layout& operand = node.operands[0].layout;
  const ir::Buffer* result = node.results[0];
  const ir::DimensionList order = loop_order(operand);
  Root root{.read = index_in(operand, order),
            .store = {.memory = result, .index = index_in(result->layout, order), .origin = &node}};
  for (size_t k = 0; k < order.size(); ++k) {
    const bool inner = is_reduced(node, order[k]);
    root.loops.dimensions.push_back({.size = operand.sizes[order[k]], .inner = inner});
    if (inner) root.store.index.strides[k] = 0;
    root.store.per_row = root.store.per_row || inner;
  }
  root.loops.has_rows = root.store.per_row;
  return root;
}

std::optional<ChunkedReduction> chunk_reduction(const ir::Node& node, ir::Graph& graph) {
  const ir::Layout& operand = node.operands[0].layout;
  const ir::DimensionList order = loop_order(operand);
  const auto reduced = [&](int d) { return is_reduced(node, d); };
  if (order.empty() || !reduced(order[0]) || !std::ranges::is_partitioned(order, reduced)) return std::nullopt;

  ir::Layout partials{.sizes = node.results[0]->layout.sizes, .strides = ir::Sizes(operand.sizes.size(), 0)};
  Size rows = 1;
  Size columns = 1;
  for (auto d = order.rbegin(); d != order.rend(); ++d) {
    if (!reduced(*d)) partials.strides[*d] = columns;
    (reduced(*d) ? rows : columns) *= operand.sizes[*d];
  }
  const bool is_on_gpu = node.results[0]->device.type == runtime::DeviceType::Cuda;
  const Chunking& chunking = is_on_gpu ? kForGpu : kForCpu;
  const StoreKind kind = reduced(order.back()) ? StoreKind::Total : StoreKind::Columns;
  const Size chunks = ir::max(1, ir::min(chunking.most, ir::floor_divide(rows * columns, chunking.elements)));
  if (kind == StoreKind::Total && ir::known(rows <= chunking.elements)) return std::nullopt;
  if (kind == StoreKind::Columns &&
      estimate(rows) < std::max(kFewestRows, kFewestRowsInChunk * std::min(estimate(chunks), chunking.most))) {
    return std::nullopt;
  }

  const Size stride = columns + kPadding;
  const DType dtype = partial_type(node, rows, chunks, kind);
  ir::Buffer* memory = graph.add_buffer(dtype, node.results[0]->device, ir::contiguous_layout({chunks, stride}));
  Root root{.loops = {.has_rows = kind == StoreKind::Columns, .chunks = chunks},
            .read = index_in(operand, order),
            .store = {.kind = kind,
                      .memory = memory,
                      .index = index_in(partials, order),
                      .reduction = node.operation.reduction,
                      .chunk_stride = stride,
                      .origin = &node}};
  for (const int d : order) root.loops.dimensions.push_back({.size = operand.sizes[d], .inner = !reduced(d)});
  partials.sizes[order[0]] = chunks;
  partials.strides[order[0]] = stride;
  std::vector<const ir::Node*> finish =
      add_finish(node, graph, {.buffer = memory, .layout = partials, .dtype = dtype}, chunks.same(1));
  root.store.finish = finish[0];
  return ChunkedReduction{std::move(root), std::move(finish)};
}

}  // namespace weft::jit
