// One run of the tape backward. It takes by itself every step that runs no user code, and hands the others to the loop in
// stdlib/weft/autograd/engine.dsl, whose frames a graph break can suspend.
#pragma once

#include "frontend/autograd/tape.h"
#include "lang/values/dict.h"

namespace weft::frontend {

class BackwardPass final : public lang::FixedRecord<BackwardPass, lang::host_kind(5), 8> {
 public:
  enum Field : uint32_t {
    kAttributes,
    kSteps,    // a chain of the nodes and leaves still to come, or None
    kPending,  // a Dict from each of those to a List of its gradients so far, one for each output
    kWanted,   // None to reach every leaf, or a Dict from each wanted node or leaf to the gradients that it got
    kUseful,   // None, or the Set of nodes through which a wanted gradient flows
    kAccumulates,
    kRetainsGraph,
    kIsStretch,  // true for a part of another pass, whose nodes one compiled call made
  };
  using FixedRecord::FixedRecord;

  struct Request {
    Tensors roots;
    Tensors gradients;
    std::optional<Tensors> inputs;
    bool accumulates;
    bool retains_graph;
  };

  static lang::Class* pass_class();
  static Ref<BackwardPass> start(const Request& request);

  // Runs steps up to one that needs user code, and returns that node or leaf. None at the end. Before nodes that a compiled call
  // made, it returns a tuple: the compiled function that runs them, and a pass with just those steps.
  Value advance();

  // The parts of a step, in order.
  Tensors take_gradients(const Value& target);
  // Stores them where they are wanted. True if a leaf's `grad` changed.
  bool deliver(const Value& target, Tensors& gradients);
  bool runs(TapeNode& node);
  void run_rule(TapeNode& node, const Tensors& gradients);
  void propagate(TapeNode& node, std::span<Tensor> results);

  bool needs(const Edge& edge);
  // After the pass: the gradient that reached one of the inputs.
  Tensor gradient_of(const Tensor& input);

 private:
  void plan(const Tensors& roots);
  Value take_step();
  Value split_stretch(const Value& owner);
  void send(const Edge& edge, Tensor gradient);
};

}  // namespace weft::frontend
