// Removes a Write that the next one overwrites, and hands its values straight to whoever read them in between.
#include <algorithm>

#include "ir/graph/uses.h"
#include "ir/passes/passes.h"

namespace weft::ir {
namespace {

bool reads_only_what_was_written(const Node& reader, const Node& write) {
  return std::ranges::all_of(reader.operands, [&](const Operand& operand) {
    return operand.buffer != write.results[0] || operand.layout.same(write.target.layout);
  });
}

bool can_forward(const Node& write, BufferMap<Uses>& uses) {
  const Uses& written = uses[write.results[0]];
  const Node* next = written.store;
  if (next == nullptr || !next->is(runtime::Primitive::Write) || !next->target.layout.same(write.target.layout)) return false;
  if (written.readers.empty()) return true;
  const Operand& values = write.operands[0];
  if (values.is_scalar() || uses[values.buffer].store != nullptr) return false;
  return std::ranges::all_of(written.readers, [&](const Node* reader) { return reads_only_what_was_written(*reader, write); });
}

}  // namespace

void forward_stores(Graph& graph) {
  BufferMap<Uses> uses = find_uses(graph);
  for (Node*& write : graph.nodes) {
    if (!write->is(runtime::Primitive::Write) || !can_forward(*write, uses)) continue;
    const Uses& written = uses[write->results[0]];
    for (Node* reader : written.readers) {
      for (Operand& operand : reader->operands) {
        if (operand.buffer == write->results[0]) operand = write->operands[0];
      }
    }
    written.store->target.buffer = write->target.buffer;
    write = nullptr;
  }
  std::erase(graph.nodes, nullptr);
}

}  // namespace weft::ir
