// Moves each check, and what it needs, as early as it can go, so that few stores into inputs have to be undone when it fails.
// Checks on data and reads of it keep their order, and nothing moves ahead of one, since it may rely on what that one
// established. A check on data stays behind the collectives that precede it.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

class Hoister {
 public:
  Hoister(BufferMap<Uses>& uses, std::span<Node* const> nodes) : uses_(uses), nodes_(nodes) {
    for (size_t i = 0; i < nodes_.size(); ++i) waiting_[nodes_[i]] = i;
  }

  void append_to(std::vector<Node*>& order) {
    for (const Node* node : nodes_) {
      if (!is_check(*node)) continue;
      for (const size_t position : take_with_ancestors(node)) order.push_back(nodes_[position]);
    }
    for (Node* node : nodes_) {
      if (waiting_.contains(node)) order.push_back(node);
    }
  }

 private:
  std::vector<size_t> take_with_ancestors(const Node* last) {
    std::vector<size_t> taken;
    const auto take = [&](const Node* node) {
      if (const auto entry = waiting_.extract(node)) taken.push_back(entry.mapped());
    };
    take(last);
    for (size_t next = 0; next < taken.size(); ++next) {
      const Node& node = *nodes_[taken[next]];
      for (const Operand& operand : node.operands) {
        if (!operand.is_scalar()) take(operand.buffer->producer);
      }
      if (!node.stores_in_place()) continue;
      take(node.target.buffer->producer);
      for (const Node* reader : uses_[node.target.buffer].readers) take(reader);
    }
    std::ranges::sort(taken);
    return taken;
  }

  BufferMap<Uses>& uses_;
  std::span<Node* const> nodes_;
  std::unordered_map<const Node*, size_t> waiting_;
};

bool needs_only_inputs(const Node* node) {
  return (node->kind == NodeKind::Assert || node->kind == NodeKind::Evaluate) && !depends_on_data(node->scalar);
}

}  // namespace

void hoist_checks(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  std::vector<Node*> nodes = std::exchange(graph.nodes, {});
  std::ranges::copy_if(nodes, std::back_inserter(graph.nodes), needs_only_inputs);
  std::erase_if(nodes, needs_only_inputs);
  for (auto first = nodes.begin(); first != nodes.end();) {
    auto last = std::find_if(first, nodes.end(), [](const Node* node) { return node->is(runtime::Primitive::Collective); });
    if (last != nodes.end()) ++last;
    Hoister(uses, {first, last}).append_to(graph.nodes);
    first = last;
  }
}

}  // namespace weft::ir
