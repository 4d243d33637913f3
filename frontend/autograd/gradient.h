// How an op says what its gradient is.
//
//   const GradientRule kExp{"ExpBackward0", [](Backward& b) { b.set(0, b.grad() * b.saved(0)); }};
//
//   Tensor exp(const Tensor& x) {
//     Tensor y = run_pointwise(Function::Exp, {x}, dtype);
//     if (Recording recording{kExp, {x}}) recording.save_output(y).finish(y);
//     return y;
//   }
//
// A rule is made of ordinary ops, so the one tape serves eager and traced runs, and higher orders come free. It captures
// nothing: all that a node remembers is values, which a trace can guard and rebuild.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

class Backward;
class TapeNode;

// Must live as long as the process.
struct GradientRule {
  const char* name;  // as `grad_fn` prints
  void (*run)(Backward&);
};

// Puts one op on the tape. False, and then not to be used, where gradients are off or no input requires one.
class Recording {
 public:
  // Inputs may be undefined, wrapped numbers, or integer tensors: those never need a gradient.
  Recording(const GradientRule& rule, std::span<const Tensor> inputs);
  Recording(const GradientRule& rule, std::initializer_list<Tensor> inputs)
      : Recording(rule, std::span(inputs.begin(), inputs.size())) {}

  explicit operator bool() const { return !edges_.empty(); }
  bool needs(int input) const;

  // Each of these fills the next slot, counting from zero. Save only what the needed gradients will read, since a later write
  // to a saved tensor is an error; an undefined tensor holds a place.
  Recording& save(const Tensor& tensor);
  Recording& save_output(const Tensor& tensor, int output = 0);
  Recording& keep(const Scalar& number);
  Recording& keep(const Sizes& sizes);
  Recording& keep(const DimensionList& dims);
  Recording& keep_value(Value value);

  // Makes the node the history of these tensors, and returns it. Undefined and non-float ones are passed over.
  void finish(const Tensor& output) { finish(std::span(&output, 1)); }
  Value finish(std::span<const Tensor> outputs);

 private:
  const GradientRule& rule_;
  absl::InlinedVector<Value, 6> edges_;
  absl::InlinedVector<Value, 4> slots_;
};

// What a rule sees of its node.
class Backward {
 public:
  Backward(TapeNode& node, std::span<const Tensor> gradients, std::span<const bool> needed);

  // Zeros where that output got no gradient.
  Tensor grad(int output = 0) const;
  bool has_grad(int output) const { return gradients_[output].defined(); }
  int output_count() const { return static_cast<int>(gradients_.size()); }
  int input_count() const { return static_cast<int>(needed_.size()); }

  // A rule runs only if some input is needed, so one with a single input does not ask.
  bool needs(int input) const { return needed_[input]; }
  // Only for a needed input.
  Sizes input_sizes(int input) const;
  DType input_dtype(int input) const;

  Tensor saved(int slot) const;
  Scalar scalar(int slot) const;
  Size size(int slot) const { return scalar(slot).as_size(); }
  int64_t integer(int slot) const;
  Sizes sizes(int slot) const;
  DimensionList dims(int slot) const;
  const Value& kept_value(int slot) const;

  // The pass sums `gradient` over whatever the input was broadcast along, and converts it to the input's dtype and device.
  void set(int input, Tensor gradient) { results_[input] = std::move(gradient); }
  std::span<Tensor> results() { return results_; }

 private:
  TapeNode& node_;
  std::span<const Tensor> gradients_;
  std::span<const bool> needed_;
  absl::InlinedVector<Tensor, 3> results_;
  mutable absl::InlinedVector<Tensor, 8> unpacked_;  // by slot: unpacking may recompute a whole checkpoint, so it is done once
};

// A view of `x` with this layout. The caller then records the view's own rule, as for any op. Should the base be written to
// later, the view's history is derived again from its layout.
Tensor make_view(const Tensor& x, Layout layout);

// `target.copy_(source)`: broadcasts and converts, counts as a write, and rewrites the history of `target` and its base.
void assign(const Tensor& target, const Tensor& source);

// An in-place op as its functional form: assigns `compute(target)` to `target`, refusing a result of another shape or of a
// higher kind of dtype. `compute` gets a copy where a gradient may need the old values. `others` are the op's other tensors.
void update_in_place(const Tensor& target, std::span<const Tensor> others, absl::FunctionRef<Tensor(const Tensor&)> compute);

// Whether an op on these would be put on the tape. Where not, an in-place op may skip `update_in_place`, which costs the whole
// target, and use `run_into` between `check_writable` and `note_write`.
bool records_gradient(std::span<const Tensor> inputs);
void check_writable(const Tensor& target);
void note_write(const Tensor& target);

// For `unsqueeze_` and its kin: `target` takes the layout and the history of `view`, which is a view of it.
void become_view(const Tensor& target, const Tensor& view);

}  // namespace weft::frontend
