// A traced program: primitives over buffers, in the order in which the interpreter would have run them.
//
// There are no view nodes. An operand is a buffer with a layout, just as an eager tensor is a storage with a layout.
// Every buffer is assigned once. Write and Scatter yield a new buffer that takes over their target's memory; all readers of
// the target come before them in the list, so they can always be done in place provided that those readers stay before them.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "ir/graph/layout.h"
#include "ir/symbolic/expression.h"
#include "runtime/kernels/primitive.h"

namespace weft::ir {

using runtime::DType;

struct Node;

struct Buffer {
  int id = 0;
  DType dtype = DType::Float32;
  runtime::Device device;
  // For a new result: dense, at offset zero. For an input: that of the first tensor seen in its memory, also at offset zero,
  // but it may have gaps, and operands may reach outside it, even to negative offsets. A Write or Scatter keeps its target's.
  Layout layout;
  Node* producer = nullptr;  // null for an input
};

// A view of a buffer, or one number repeated over `layout.sizes`.
struct Operand {
  Buffer* buffer = nullptr;
  Layout layout;
  DType dtype = DType::Float32;  // the buffer's, or the one that `scalar` is converted to
  Scalar scalar;

  bool is_scalar() const { return buffer == nullptr; }
};

enum class NodeKind : uint8_t {
  Primitive,  // runs `operation`
  Literal,    // its result holds `bytes`
  Item,       // gives the data symbol `scalar` the value of its operand's one element
  Assert,     // fails unless the bool `scalar` can be computed and is true
  Evaluate,   // fails unless `scalar` can be computed
};

struct Node {
  NodeKind kind = NodeKind::Primitive;
  runtime::Operation operation;
  std::vector<Operand> operands;
  Operand target;  // for Write and Scatter: the view that is stored into
  std::vector<Buffer*> results;
  Scalar scalar;
  std::shared_ptr<const std::string> bytes;
  int64_t source = 0;         // the place in the script, as the front end packs it
  bool ends_product = false;  // the sum of a matrix product that a pass expanded, which users still see listed as one

  bool is(runtime::Primitive primitive) const { return kind == NodeKind::Primitive && operation.primitive == primitive; }
  bool stores_in_place() const { return is(runtime::Primitive::Write) || is(runtime::Primitive::Scatter); }
  // Such a node runs even if nothing uses it.
  bool can_fail() const {
    return kind == NodeKind::Assert || kind == NodeKind::Evaluate || (kind == NodeKind::Primitive && is_check(operation));
  }
};

class Graph {
 public:
  Buffer* add_buffer(DType dtype, runtime::Device device, Layout layout);
  // Appends it to `nodes`, and becomes the producer of its results.
  Node* add_node(Node node);

  std::shared_ptr<ExpressionPool> pool = std::make_shared<ExpressionPool>();
  std::vector<Node*> nodes;

  // No two inputs share memory. Stores into an input, or into what took over its memory, are effects of the graph.
  std::vector<Buffer*> inputs;
  // Input symbols, in the order in which a call supplies them.
  std::vector<Scalar> scalar_inputs;
  // Distinct buffers, none in an input's memory. Each call gives each of them fresh memory, laid out as its `layout` says.
  std::vector<Buffer*> outputs;
  std::vector<Scalar> scalar_outputs;

 private:
  std::deque<Buffer> buffer_storage_;
  std::deque<Node> node_storage_;
};

// Rewrites every size and scalar with the equalities that the trace assumed, so that equal sizes are `same`.
void resolve_symbols(Graph& graph);
std::string to_string(const Graph& graph);

}  // namespace weft::ir
