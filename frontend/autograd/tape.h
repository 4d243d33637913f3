// The tape: nodes, their edges, and the tensors that they save. All of it is records, so a trace can leave part of a tape
// behind, and a later trace can guard it and run it backward.
#pragma once

#include "frontend/autograd/gradient.h"
#include "lang/values/sequences.h"

namespace weft::frontend {

// Where a gradient goes: to an output of a node, to a leaf tensor, or nowhere.
struct Edge {
  Value target;
  int output = 0;

  explicit operator bool() const { return !target.is_none(); }
};

// What a gradient that travels along an edge must be like.
struct GradientType {
  Sizes sizes;
  DType dtype;
  Device device;
};

class TapeNode final : public lang::FixedRecord<TapeNode, lang::host_kind(3), 10> {
 public:
  enum Field : uint32_t {
    kRule,      // the address of its GradientRule
    kSequence,  // later nodes run first
    kEdges,     // a Tuple with a target and an output number for each input
    kOutputs,   // a Tuple with the sizes, the dtype and the device of each output
    kSlots,     // a Tuple, or None once the saved tensors are freed
    kPlace,
    kHooks,     // a Dict whose values are (output number, hook), or None
    kRetained,  // a List of the tensors that keep their gradients, or None
    kContext,   // for an autograd.Function, its context; else None
    kOwner,     // None, or a Tuple shared by the nodes of one compiled call, with the compiled function that runs them
  };
  using FixedRecord::FixedRecord;

  static lang::Class* node_class();
  bool is_counter(uint32_t index) const override { return index == kSequence; }

  const GradientRule& rule();
  int input_count() { return static_cast<int>(get(kEdges).as<lang::Tuple>().size() / 2); }
  int output_count() { return static_cast<int>(get(kOutputs).as<lang::Tuple>().size() / 3); }
  Edge edge(int input);
  GradientType output_type(int output);

  // An error once they are freed.
  std::span<const Value> slots();
  Tensor saved(int slot);
  // Whether unpacking a slot would run user code.
  bool has_packed_slots();
  void free_saved_tensors();
  // After an in-place op: where the node saved its one output, it keeps `target`, which now holds that output, instead.
  void redirect_saved_output(const Tensor& target);
};

GradientType gradient_type(const Edge& edge);

// The node that made `tensor`, or None. A view's is brought up to date first.
Value history_of(const Tensor& tensor);
Edge edge_of(const Tensor& tensor);
void set_history(const Tensor& tensor, const Value& node, int output);

// Derives a view's history again if its base has been written to since. In views.cpp.
void refresh_view(const Tensor& tensor);
// Makes it so that `target`, and its base if it has one, got its contents from `source`. The data is already in place.
void rewrite_history(const Tensor& target, const Tensor& source);

// A slot's form of a tensor. `output` is its number among the node's own outputs, or -1 for any other tensor.
Value save_tensor(const Tensor& tensor, int output);

}  // namespace weft::frontend
