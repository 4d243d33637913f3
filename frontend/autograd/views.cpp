// Gradients through views and in-place writes. A write through a view becomes a new history for its base, and every other view
// of that base notices when it is next used.
#include <algorithm>

#include "frontend/autograd/tape.h"
#include "frontend/ops/creation.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/strided.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tensors/tensor_recorder.h"
#include "lang/values/errors.h"
#include "lang/vm/frames.h"

namespace weft::frontend {
namespace {

using lang::Error;
using lang::raise;

Tensor base_of(const Tensor& tensor) { return Tensor::from(tensor.object().get(TensorObject::kBase)); }

// Changes whenever the base's history does.
const Value& history_mark(const Tensor& base) {
  const Value& node = base.object().get(TensorObject::kGradFn);
  return node.is_none() ? base.object().get(TensorObject::kWantsGrad) : node;
}

bool repeats_elements(const Layout& layout) {
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout.strides[dim].same(0) && ir::decide(layout.sizes[dim] > 1 && element_count(layout.sizes) > 0)) return true;
  }
  return false;
}

// False where each dimension steps over all that lie inside it, as in any slice. Windows from `unfold` do not.
bool may_overlap(const Layout& layout) {
  const DimensionList order = ir::stride_order(layout);
  Condition is_nested = true;
  Size extent = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    const Size& stride = layout.strides[*dim];
    if (!stride.same(0)) is_nested = is_nested && (layout.sizes[*dim] <= 1 || stride >= extent);
    extent += (layout.sizes[*dim] - 1) * stride;
  }
  return !(ir::depends_on_data(is_nested) ? ir::known(is_nested) : ir::decide(is_nested || element_count(layout.sizes) <= 0));
}

// The layouts of a base and of a view of it, with the base at offset zero. They fill a rule's first five slots.
struct Placement {
  Layout base;
  Layout view;

  static Placement of(const Backward& b) { return {{b.sizes(0), b.sizes(1), 0}, {b.sizes(2), b.sizes(3), b.size(4)}}; }
};

Recording& keep_placement(Recording& recording, const Layout& base, const Layout& view) {
  if (repeats_elements(base)) raise(Error::RuntimeError, "a gradient cannot pass through a write to memory that overlaps itself");
  return recording.keep(base.sizes).keep(base.strides).keep(view.sizes).keep(view.strides).keep(view.offset - base.offset);
}

Tensor strided_view(const Tensor& base, const Layout& layout);

// Zeros that are laid out as the base is, gaps included, so that the view's layout applies to them too.
Tensor zeros_like_base(const Layout& base, const Tensor& gradient) {
  if (ir::dense_order(base)) return run_copy(0, {base, gradient.dtype()}, gradient.device());
  Size extent = 1;
  for (int dim = 0; dim < base.rank(); ++dim) extent += (base.sizes[dim] - 1) * base.strides[dim];
  return alias(zeros({ir::max(extent, 0)}, gradient.dtype(), gradient.device()), base);
}

const GradientRule kStridedView{"AsStridedBackward0", [](Backward& b) {
                                  auto [base, view] = Placement::of(b);
                                  for (int dim = 0; dim < view.rank(); ++dim) {
                                    if (view.strides[dim].same(0)) view.sizes[dim] = 1;
                                  }
                                  const Tensor whole = zeros_like_base(base, b.grad());
                                  assign(strided_view(whole, view), sum_to_size(b.grad(), view.sizes));
                                  b.set(0, whole);
                                }};

Tensor strided_view(const Tensor& base, const Layout& layout) {
  Tensor view = make_view(base, layout);
  if (Recording recording{kStridedView, {base}}) keep_placement(recording, base.layout(), layout).finish(view);
  return view;
}

void write_through_view_backward(Backward& b) {
  const auto [base, view] = Placement::of(b);
  const Tensor whole = zeros_like_base(base, b.grad());
  assign(whole, b.grad());
  const Tensor part = strided_view(whole, view);
  if (b.needs(1)) b.set(1, clone(part));
  if (!b.needs(0)) return;
  assign(part, 0);
  b.set(0, whole);
}

const GradientRule kWriteThroughView{"CopySlices", write_through_view_backward};

const GradientRule kOverwrite{"CopyBackwards", [](Backward& b) {
                                if (b.needs(0)) b.set(0, zeros(b.input_sizes(0), b.input_dtype(0), b.grad().device()));
                                if (b.needs(1)) b.set(1, b.grad());
                              }};

void check_history_may_change(const Tensor& target) {
  const Tensor base = base_of(target);
  const Tensor& root = base.defined() ? base : target;
  if (target.has_trait(TensorObject::kNoGradView)) {
    raise(Error::RuntimeError,
          "this view was made under no_grad or inside an autograd.Function, so it cannot be changed in place while gradients "
          "are recorded. Clone it first");
  }
  if (!root.object().get(TensorObject::kWantsGrad).is_none()) {
    raise(Error::RuntimeError, "a {}leaf Variable that requires grad is being used in an in-place operation.",
          base.defined() ? "view of a " : "");
  }
}

bool changes_history(const Tensor& target, std::span<const Tensor> sources) {
  if (!target.is_floating() || !grad_enabled()) return false;
  if (records_gradient(sources) || target.requires_grad()) return true;
  return target.has_trait(TensorObject::kNoGradView) && base_of(target).requires_grad();
}

int kind_of(DType dtype) { return is_floating(dtype) ? 2 : (dtype == DType::Bool ? 0 : 1); }

void check_fits(const Tensor& target, const Tensor& result) {
  if (kind_of(result.dtype()) > kind_of(target.dtype())) {
    raise(Error::RuntimeError, "result type {} can't be cast to the desired output type {}", name_of(result.dtype()),
          name_of(target.dtype()));
  }
  bool fits = result.rank() == target.rank();
  for (int dim = 0; fits && dim < target.rank(); ++dim) fits = ir::expect(equal(result.size(dim), target.size(dim)));
  if (!fits) {
    raise(Error::RuntimeError, "output with shape {} doesn't match the broadcast shape {}", describe(target.sizes()),
          describe(result.sizes()));
  }
}

// Where an eager result would fill the target's whole storage, trading their memory saves the copy.
bool take_memory(const Tensor& target, const Tensor& result) {
  if (tensor_recorder != nullptr || result.is_number()) return false;
  const auto& [ours, layout, dtype] = target.geometry();
  const auto& [theirs, result_layout, result_dtype] = result.geometry();
  const auto bytes = static_cast<size_t>(target.element_count().constant()) * size_of(dtype);
  const bool alike = dtype == result_dtype && layout.same(result_layout) && ours->device == theirs->device;
  const bool unshared = result.object().reference_count() == 1 && theirs->reference_count() == 1;
  const auto is_filled = [&](const runtime::Memory& memory) { return memory.is_allocated() && memory.size() == bytes; };
  if (!alike || !unshared || !is_filled(ours->memory) || !is_filled(theirs->memory) || !ir::dense_order(layout)) return false;
  if (ours->pending || theirs->pending) return false;
  std::swap(ours->memory, theirs->memory);
  return true;
}

}  // namespace

Tensor make_view(const Tensor& x, Layout layout) {
  Tensor view = alias(x, std::move(layout));
  const bool enabled = modes().get(Modes::kGradEnabled).as_bool();
  // Inside an op with a rule of its own, views are just a way to compute. Integers have no history to keep in step.
  if (!x.is_floating() || x.is_number() || (enabled && !grad_enabled())) return view;
  const Tensor base = base_of(x);
  const Tensor& root = base.defined() ? base : x;
  view.object().set(TensorObject::kBase, root.value());
  if (!enabled || x.has_trait(TensorObject::kNoGradView)) {
    view.add_trait(TensorObject::kNoGradView);
  } else {
    view.object().set(TensorObject::kBaseHistory, history_mark(root));
  }
  return view;
}

void refresh_view(const Tensor& tensor) {
  if (tensor.object().get(TensorObject::kBase).is_none() || tensor.has_trait(TensorObject::kNoGradView)) return;
  const Tensor base = base_of(tensor);
  if (history_mark(base).same_bits(tensor.object().get(TensorObject::kBaseHistory))) return;
  // A tensor that was given other memory, through `.data`, is no longer this view's base.
  if (base.geometry().storage != tensor.geometry().storage) return;
  const GradientsOn recording_anyway;
  tensor.object().set(TensorObject::kBaseHistory, history_mark(base));
  set_history(tensor, Value(), 0);
  if (may_overlap(tensor.layout()) && !repeats_elements(base.layout())) return record_as_strided(base, tensor);
  if (Recording recording{kStridedView, {base}}) keep_placement(recording, base.layout(), tensor.layout()).finish(tensor);
}

void rewrite_history(const Tensor& target, const Tensor& source) {
  check_history_may_change(target);
  const Tensor base = base_of(target);
  if (!base.defined() || base.geometry().storage != target.geometry().storage) {
    if (Recording recording{kOverwrite, {target, source}}) recording.finish(target);
  } else if (Recording recording{kWriteThroughView, {base, source}}) {
    keep_placement(recording, base.layout(), target.layout()).finish(base);
  }
}

void check_writable(const Tensor& target) {
  if (repeats_elements(target.layout())) {
    raise(Error::RuntimeError,
          "unsupported operation: more than one element of the written-to tensor refers to a single memory location. Clone it "
          "first");
  }
}

void note_write(const Tensor& target) {
  // PyTorch too raises this only once the data is written.
  if (target.has_trait(TensorObject::kInference) && !modes().get(Modes::kInference).as_bool()) {
    raise(Error::RuntimeError, "Inplace update to inference tensor outside InferenceMode is not allowed. Clone it first");
  }
  if (target.has_trait(TensorObject::kUnversioned)) return;
  Storage& storage = *target.geometry().storage;
  storage.set(Storage::kVersion, to_value(to_scalar(storage.get(Storage::kVersion)).as_size() + 1));
  storage.set(Storage::kLastWrite, lang::current_user_place());
}

void assign(const Tensor& target, const Tensor& source) {
  check_writable(target);
  const bool recorded = changes_history(target, {&source, 1});
  if (recorded) check_history_may_change(target);
  run_write(target, source);
  note_write(target);
  if (recorded) rewrite_history(target, source);
}

void update_in_place(const Tensor& target, std::span<const Tensor> others, absl::FunctionRef<Tensor(const Tensor&)> compute) {
  check_writable(target);
  const bool recorded = changes_history(target, others);
  if (recorded) check_history_may_change(target);
  Tensor result = compute(recorded ? clone(target) : target);
  check_fits(target, result);
  if (recorded) result = convert(result, target.dtype());
  const Edge edge = recorded ? edge_of(result) : Edge{};
  if (!take_memory(target, result)) run_write(target, result);
  note_write(target);
  if (auto* node = edge.target.as_if<TapeNode>()) node->redirect_saved_output(target);
  if (edge.target.is<TapeNode>() && !base_of(target).defined()) {
    set_history(target, edge.target, edge.output);
  } else if (recorded) {
    rewrite_history(target, result);
  }
}

void become_view(const Tensor& target, const Tensor& view) {
  const bool recorded = changes_history(target, {});
  if (recorded) check_history_may_change(target);
  const Value node = history_of(view);
  target.object().set_geometry(view.geometry());
  if (recorded) set_history(target, node, edge_of(view).output);
}

}  // namespace weft::frontend
