// Moves each check, and what it needs, as early as it can go, so that few stores into inputs have to be undone when it fails.
// Checks and reads of data keep their order, and nothing moves ahead of one, since it may rely on what that one established.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

class Hoister {
 public:
  explicit Hoister(Graph& graph) : uses_(find_uses(graph)), nodes_(std::exchange(graph.nodes, {})) {
    for (size_t i = 0; i < nodes_.size(); ++i) waiting_[nodes_[i]] = i;
  }

  std::vector<Node*> order() {
    std::vector<Node*> order;
    for (const Node* node : nodes_) {
      if (!is_check(*node)) continue;
      for (const size_t position : take_with_ancestors(node)) order.push_back(nodes_[position]);
    }
    for (Node* node : nodes_) {
      if (waiting_.contains(node)) order.push_back(node);
    }
    return order;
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

  BufferMap<Uses> uses_;
  std::vector<Node*> nodes_;
  std::unordered_map<const Node*, size_t> waiting_;
};

}  // namespace

void hoist_checks(Graph& graph) { graph.nodes = Hoister(graph).order(); }

}  // namespace weft::ir
