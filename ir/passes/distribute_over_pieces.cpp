// Moves pointwise work on a concatenation into its pieces: f(cat(a, b), y) becomes cat(f(a, y1), f(b, y2)), so that only the last
// concatenation of a chain reaches memory. Rotary embeddings and the gradients of halves have this form.
#include <algorithm>
#include <utility>

#include "ir/graph/builder.h"
#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

using runtime::Primitive;

constexpr size_t kMostPieces = 4;
// Pieces whose runs in memory are shorter would leave vectors part empty.
constexpr int64_t kShortestRun = 8;
constexpr int kMostDepth = 8;

struct Piece {
  int64_t start = 0;
  int64_t length = 0;
  Operand values;
};

// They cover the dimension, in order.
struct Pieces {
  int dimension = -1;
  std::vector<Piece> list;
};

Operand narrowed(Operand operand, int dimension, const Piece& piece) {
  if (!operand.is_scalar()) operand.layout.offset += operand.layout.strides[dimension] * piece.start;
  operand.layout.sizes[dimension] = piece.length;
  return operand;
}

bool add_piece(Pieces& pieces, const Node& write, const Layout& whole) {
  const Layout& window = write.target.layout;
  if (!same(window.strides, whole.strides)) return false;
  for (int d = 0; d < whole.rank(); ++d) {
    if (window.sizes[d].same(whole.sizes[d])) continue;
    if (pieces.dimension >= 0 && pieces.dimension != d) return false;
    pieces.dimension = d;
  }
  if (pieces.dimension < 0 || !whole.sizes[pieces.dimension].is_constant()) return false;
  const Size& length = window.sizes[pieces.dimension];
  const std::optional<Size> start = exact_quotient(window.offset, whole.strides[pieces.dimension]);
  if (!start || !start->is_constant() || !length.is_constant() || length.same(0)) return false;
  pieces.list.push_back({start->constant(), length.constant(), write.operands[0]});
  return true;
}

// A small part among zeros is better served by `add_into_windows`.
bool fill_gaps(Pieces& pieces, const Buffer& base) {
  const int64_t size = base.layout.sizes[pieces.dimension].constant();
  std::vector<Piece> written = std::exchange(pieces.list, {});
  std::ranges::sort(written, {}, &Piece::start);
  written.push_back({.start = size});
  int64_t end = 0;
  int64_t filled = 0;
  for (Piece& piece : written) {
    if (piece.start < end || (piece.start > end && constant_fill(base) == nullptr)) return false;
    if (Piece gap{.start = end, .length = piece.start - end}; gap.length > 0) {
      gap.values = narrowed(scalar_operand(constant_fill(base)->scalar, base.dtype, base.layout.sizes), pieces.dimension, gap);
      filled += gap.length;
      pieces.list.push_back(std::move(gap));
    }
    end = piece.start + piece.length;
    if (piece.length > 0) pieces.list.push_back(std::move(piece));
  }
  return 2 * filled <= size && pieces.list.size() <= kMostPieces;
}

// For each dimension of `view`, which covers the buffer, the buffer's own. Nothing if the view reshapes it.
std::optional<DimensionList> find_permutation(const Layout& view, const Layout& own) {
  DimensionList order;
  for (int d = 0; d < view.rank(); ++d) {
    int match = 0;
    while (match < own.rank() &&
           !(own.sizes[match].same(view.sizes[d]) && (view.sizes[d].same(1) || own.strides[match].same(view.strides[d]))))
      ++match;
    if (match == own.rank()) return std::nullopt;
    order.push_back(match);
  }
  return order;
}

Operand permuted(Operand operand, const DimensionList& order) {
  const Layout own = std::exchange(operand.layout, {.offset = operand.layout.offset});
  for (const int d : order) {
    operand.layout.sizes.push_back(own.sizes[d]);
    operand.layout.strides.push_back(operand.is_scalar() ? Size(0) : own.strides[d]);
  }
  return operand;
}

class Distributor {
 public:
  explicit Distributor(Graph& graph) : graph_(graph), uses_(find_uses(graph)) {}

  void run() {
    for (Node* node : std::exchange(graph_.nodes, {})) {
      if (node->is(Primitive::Pointwise)) distribute(*node);
      graph_.nodes.push_back(node);
    }
  }

 private:
  bool is_made_by(const Buffer* buffer, Primitive primitive) {
    return buffer != nullptr && buffer->producer != nullptr && buffer->producer->is(primitive) && uses_[buffer].count() <= 1;
  }

  // Whether it may be read later than it was.
  bool lasts(const Operand& operand) { return operand.is_scalar() || uses_[operand.buffer].store == nullptr; }

  std::optional<Pieces> find_pieces(const Operand& operand) {
    const Buffer* buffer = operand.buffer;
    Pieces pieces;
    for (; is_made_by(buffer, Primitive::Write); buffer = buffer->producer->target.buffer) {
      const Node& write = *buffer->producer;
      if (pieces.list.size() == kMostPieces || !lasts(write.operands[0]) || !add_piece(pieces, write, buffer->layout))
        return std::nullopt;
    }
    if (pieces.list.empty() || buffer->producer == nullptr || !covers(operand.layout, *buffer) || !fill_gaps(pieces, *buffer))
      return std::nullopt;
    const std::optional<DimensionList> order = find_permutation(operand.layout, buffer->layout);
    if (!order || std::ranges::count(*order, pieces.dimension) != 1) return std::nullopt;
    for (Piece& piece : pieces.list) {
      if (known(buffer->layout.strides[pieces.dimension] * piece.length < kShortestRun)) return std::nullopt;
      piece.values = permuted(piece.values, *order);
    }
    pieces.dimension = static_cast<int>(std::ranges::find(*order, pieces.dimension) - order->begin());
    return pieces;
  }

  static bool cut_alike(const Pieces& a, const Pieces& b) {
    return a.dimension == b.dimension && std::ranges::equal(a.list, b.list, {}, &Piece::start, &Piece::start);
  }

  // The pointwise work that serves only this operand is cut up too, so that it still fuses.
  Operand part_of(const Operand& operand, int dimension, const Piece& piece, int depth) {
    const bool is_cut =
        depth < kMostDepth && is_made_by(operand.buffer, Primitive::Pointwise) && operand.layout.same(operand.buffer->layout) &&
        std::ranges::all_of(operand.buffer->producer->operands, [&](const Operand& input) { return lasts(input); });
    if (!is_cut) return narrowed(operand, dimension, piece);
    const Node& node = *operand.buffer->producer;
    std::vector<Operand> inputs;
    for (const Operand& input : node.operands) inputs.push_back(part_of(input, dimension, piece, depth + 1));
    return NodeBuilder(graph_, node)
        .pointwise(node.operation.function, std::move(inputs), operand.dtype, narrowed(operand, dimension, piece).layout);
  }

  void distribute(Node& node) {
    std::vector<std::optional<Pieces>> found;
    for (const Operand& operand : node.operands) {
      found.push_back(find_pieces(operand));
      if (!found.back() && is_made_by(operand.buffer, Primitive::Write)) return;
    }
    const auto first = std::ranges::find_if(found, [](const auto& pieces) { return pieces.has_value(); });
    if (first == found.end() ||
        !std::ranges::all_of(found, [&](const auto& other) { return !other || cut_alike(**first, *other); }))
      return;
    const auto& [dimension, cuts] = **first;
    NodeBuilder builder(graph_, node);
    const Buffer& result = *node.results[0];
    Operand joined = builder.add({.primitive = Primitive::Empty}, {}, result.dtype, result.layout);
    for (size_t k = 0; k < cuts.size(); ++k) {
      std::vector<Operand> inputs;
      for (size_t i = 0; i < found.size(); ++i)
        inputs.push_back(found[i] ? found[i]->list[k].values : part_of(node.operands[i], dimension, cuts[k], 0));
      const Operand target = narrowed(joined, dimension, cuts[k]);
      const Operand values = builder.pointwise(node.operation.function, std::move(inputs), result.dtype, target.layout);
      if (k + 1 < cuts.size()) {
        joined = builder.write(target, values);
      } else {
        node = {.operation = {.primitive = Primitive::Write},
                .operands = {values},
                .target = target,
                .results = node.results,
                .source = node.source};
      }
    }
  }

  Graph& graph_;
  BufferMap<Uses> uses_;
};

}  // namespace

void distribute_over_pieces(Graph& graph) { Distributor(graph).run(); }

}  // namespace weft::ir
