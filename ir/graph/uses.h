// Who reads and who overwrites each buffer of a graph.
#pragma once

#include <deque>

#include "ir/graph/graph.h"

namespace weft::ir {

// Grows as buffers are added. References to its entries stay valid.
template <typename T>
class BufferMap {
 public:
  T& operator[](const Buffer* buffer) {
    const auto id = static_cast<size_t>(buffer->id);
    if (id >= entries_.size()) entries_.resize(id + 1);
    return entries_[id];
  }

 private:
  std::deque<T> entries_;
};

struct Uses {
  absl::InlinedVector<Node*, 2> readers;  // once for each operand
  Node* store = nullptr;                  // the Write or Scatter that takes over its memory
  const Buffer* memory = nullptr;         // the first buffer that lived in its memory
  bool is_output = false;

  size_t count() const { return readers.size() + (store != nullptr ? 1 : 0) + (is_output ? 1 : 0); }
  bool in_input() const { return memory->producer == nullptr; }
};

BufferMap<Uses> find_uses(const Graph& graph);

// Whether the node may fail or reads data into a symbol. What comes after it may rely on that.
inline bool is_check(const Node& node) { return node.can_fail() || node.kind == NodeKind::Item; }

// Whether `view` reaches each element of a dense buffer exactly once.
bool covers(const Layout& view, const Buffer& buffer);

// The number in every element of `buffer`, if that is how it was made.
const Operand* constant_fill(const Buffer& buffer);

// An operand for the whole of `buffer`.
inline Operand whole(Buffer* buffer) { return {.buffer = buffer, .layout = buffer->layout, .dtype = buffer->dtype}; }

}  // namespace weft::ir
