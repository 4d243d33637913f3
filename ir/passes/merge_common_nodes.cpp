// Computes equal nodes once. A result that is stored into later, or that is an output, keeps memory of its own.
#include <algorithm>
#include <unordered_set>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

struct HashNode {
  size_t operator()(const Node* node) const {
    size_t hash = static_cast<size_t>(node->operation.function);
    const auto mix = [&](auto word) { hash = (hash ^ static_cast<size_t>(word)) * 0x9e3779b97f4a7c15U + (hash >> 32U); };
    const auto mix_scalar = [&](const Scalar& scalar) {
      mix(scalar.is_constant() ? scalar.slot().integer : static_cast<int64_t>(scalar.expression()->id));
    };
    for (const Operand& operand : node->operands) {
      if (!operand.is_scalar()) mix(operand.buffer->id);
      mix_scalar(operand.is_scalar() ? operand.scalar : Scalar(operand.layout.offset));
    }
    for (const Buffer* result : node->results) {
      for (const Size& size : result->layout.sizes) mix_scalar(size);
    }
    return hash;
  }
};

struct SameNode {
  static bool same_operand(const Operand& a, const Operand& b) {
    return a.buffer == b.buffer && a.dtype == b.dtype && a.layout.same(b.layout) && (!a.is_scalar() || a.scalar.same(b.scalar));
  }
  static bool same_result(const Buffer* a, const Buffer* b) {
    return a->dtype == b->dtype && a->device == b->device && a->layout.same(b->layout);
  }
  bool operator()(const Node* a, const Node* b) const {
    return a->operation == b->operation && std::ranges::equal(a->operands, b->operands, same_operand) &&
           std::ranges::equal(a->results, b->results, same_result);
  }
};

// Other ranks count on each collective. A program that repeats a product, as `checkpoint` does, means to save memory.
bool is_repeated_on_purpose(const Node& node) {
  using enum runtime::Primitive;
  return node.is(Collective) || node.is(Matmul) || node.is(GroupedMatmul) || node.is(Attention);
}

bool is_mergeable(const Node& node, BufferMap<Uses>& uses) {
  return node.kind == NodeKind::Primitive && !node.is(runtime::Primitive::Empty) && !node.stores_in_place() &&
         !is_repeated_on_purpose(node) &&
         std::ranges::none_of(node.results, [&](const Buffer* result) { return uses[result].store != nullptr; });
}

}  // namespace

void merge_common_nodes(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  BufferMap<Buffer*> replacements;
  std::unordered_set<const Node*, HashNode, SameNode> seen;
  for (Node*& node : graph.nodes) {
    for (Operand& operand : node->operands) {
      if (!operand.is_scalar() && replacements[operand.buffer] != nullptr) operand.buffer = replacements[operand.buffer];
    }
    if (!is_mergeable(*node, uses)) continue;
    const auto [earlier, is_new] = seen.insert(node);
    if (is_new || std::ranges::any_of(node->results, [&](const Buffer* result) { return uses[result].is_output; })) continue;
    for (size_t i = 0; i < node->results.size(); ++i) replacements[node->results[i]] = (*earlier)->results[i];
    node = nullptr;
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace weft::ir
