// `cross_entropy` and `nll_loss`. Their gradients are pointwise: no scatter, and no one-hot buffer.
#include <array>

#include "frontend/ops/indexing.h"
#include "frontend/ops/layers/dropout.h"
#include "frontend/ops/layers/losses.h"
#include "frontend/ops/reductions/reduce.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

int class_dim(const Tensor& scores) { return scores.rank() == 1 ? 0 : 1; }

// In what follows, `classes` has the rank of the scores, with size 1 along the class dimension.

// `g` at each position's own class, and zero at the others.
Tensor at_own_class(const Tensor& g, const Tensor& classes, const Size& count) {
  return where(eq(positions_along(count, class_dim(classes), classes.rank(), classes.device()), classes), g, 0);
}

enum Slot : uint8_t { kDims, kClasses, kLogits, kLargest, kTotal };

const GradientRule kNegatedScores{
    "NllLossBackward0", [](Backward& b) {
      b.set(0, at_own_class(-with_reduced_dims(b, b.grad()), b.saved(kClasses), b.input_sizes(0)[b.dims(kDims)[0]]));
    }};

const GradientRule kSurprisals{"NllLossBackward0", [](Backward& b) {
                                 const DimensionList dims = b.dims(kDims);
                                 const Tensor g = with_reduced_dims(b, b.grad());
                                 const Tensor logits = widen(b.saved(kLogits));
                                 // The saved statistics have no history, which the next derivative needs.
                                 // Without it, the exponentials are those of the forward pass, which a compiled step computes
                                 // once.
                                 const Tensor shares = grad_enabled() ? softmax(logits, dims) * g
                                                                      : exp(logits - b.saved(kLargest)) * (g / b.saved(kTotal));
                                 b.set(0, shares - at_own_class(g, b.saved(kClasses), logits.size(dims[0])));
                               }};

// -scores[class] at each position, in at least float32.
Tensor negated_scores(const Tensor& scores, const Tensor& classes) {
  const DimensionList dims{class_dim(scores)};
  Tensor y = untaped([&] { return drop_reduced(-widen(gather(scores, dims[0], classes)), dims, false); });
  if (Recording recording{kNegatedScores, {scores}}) recording.keep(dims).save(classes).finish(y);
  return y;
}

// -log_softmax(logits)[class] at each position, in at least float32. The two halves of the log-sum-exp stay apart, since their
// sum would round the smaller away beside large logits.
Tensor surprisals(const Tensor& logits, const Tensor& classes) {
  const DimensionList dims{class_dim(logits)};
  Tensor largest;
  Tensor total;
  Tensor y = untaped([&] {
    const Tensor wide = widen(logits);
    largest = run_reduce(Reduction::Max, wide, dims);
    total = sum(exp(wide - largest), dims, true);
    return drop_reduced(log(total) - (gather(logits, dims[0], classes) - largest), dims, false);
  });
  if (Recording recording{kSurprisals, {logits}})
    recording.keep(dims).save(classes).save(logits).save(largest).save(total).finish(y);
  return y;
}

Tensor checked_classes(const Tensor& target, const Size& count) {
  try {
    return run({.primitive = Primitive::CheckIndex}, std::array{Operand(target), Operand(count, DType::Int64)},
               ResultType{ir::contiguous_layout(target.sizes()), DType::Int64}, target.device());
  } catch (const runtime::CheckFailure& failure) {
    raise(Error::IndexError, "Target {} is out of bounds.", failure.index);
  }
}

// The arguments that both losses take.
class ClassLoss {
 public:
  explicit ClassLoss(const OpArguments& a)
      : scores_(a.tensor(0)),
        target_(a.tensor(1)),
        weight_(a.optional_tensor(2)),
        ignored_(a.size_at(4)),
        reduction_(loss_reduction(a, 3, 6)) {
    if (scores_.rank() == 0) raise(Error::ValueError, "Expected 1 or more dimensions (got 0)");
    require_float(a.callee().name(), scores_);
    if (!weight_.defined()) return;
    if (!expect(equal_sizes(weight_.sizes(), {count()}))) {
      raise(Error::RuntimeError, "weight tensor should be defined either for all {} classes or no classes, but got shape {}",
            ir::describe(count()), ir::describe(weight_.sizes()));
    }
  }

  bool has_probabilities() const {
    return target_.rank() == scores_.rank() && expect(equal_sizes(target_.sizes(), scores_.sizes()));
  }

  Tensor of_probabilities(const Scalar& smoothing) const {
    if (!target_.is_floating()) {
      raise(Error::RuntimeError, "Expected floating point type for target with class probabilities, got {}",
            name_of(target_.dtype()));
    }
    if (!expect(ignored_ < 0)) raise(Error::RuntimeError, "ignore_index is not supported for floating point target");
    const Tensor target = smoothing.is(0) ? target_ : smoothed(widen(target_), 1, smoothing);
    const Tensor terms = -sum(weighted_log_probabilities() * target, {dim()});
    return convert(reduce_loss(terms, reduction_), result_type_of({scores_, target_, weight_}));
  }

  Tensor of_classes(Tensor (*losses)(const Tensor&, const Tensor&), const Scalar& smoothing) const {
    const Tensor target = class_numbers();
    const Tensor counted = ne(target, ignored_);
    const Tensor classes = checked_classes(where(counted, target, 0), count());
    Tensor terms = losses(scores_, unsqueeze(classes, dim()));
    const Tensor shares = weight_.defined() ? widen(weights_of(classes)) : Tensor(1);
    if (weight_.defined()) terms = terms * shares;
    if (decide(smoothing.as_condition(), "label_smoothing"))
      terms = smoothed(terms, -sum(weighted_log_probabilities(), {dim()}), smoothing);
    terms = where(counted, terms, 0);
    if (reduction_ != LossReduction::Mean) return convert(reduce_loss(terms, reduction_), scores_.dtype());
    return convert(sum(terms, all_dims(terms)) / sum(where(counted, shares, 0), all_dims(terms)), scores_.dtype());
  }

 private:
  int dim() const { return class_dim(scores_); }
  const Size& count() const { return scores_.size(dim()); }

  // `own`, with the share `smoothing` of it replaced by `total` spread over the classes.
  Tensor smoothed(const Tensor& own, const Tensor& total, const Scalar& smoothing) const {
    return own * float_apply(ScalarOp::FloatSubtract, 1, smoothing) + convert(total, own.dtype()) * smoothing / count();
  }

  Tensor weighted_log_probabilities() const {
    const Tensor logs = log_softmax(widen(scores_), {dim()});
    if (!weight_.defined()) return logs;
    Sizes sizes(scores_.rank(), 1);
    sizes[dim()] = count();
    return logs * reshape(weight_, sizes);
  }

  Tensor weights_of(const Tensor& classes) const {
    require_same_dtype("nll_loss", scores_, weight_);
    return reshape(index_select(weight_, 0, reshape(classes, {classes.element_count()})), classes.sizes());
  }

  // The target as int64, with the scores' shape less the class dimension.
  Tensor class_numbers() const {
    if (target_.dtype() != DType::Int64 && target_.dtype() != DType::UInt8) {
      raise(Error::RuntimeError, "expected target dtype to be int64 or uint8, but got {}", name_of(target_.dtype()));
    }
    Sizes sizes = scores_.sizes();
    sizes.erase(sizes.begin() + dim());
    if (!sizes.empty() && target_.rank() > 0 && !expect(equal(sizes[0], target_.size(0)))) {
      raise(Error::ValueError, "Expected input batch_size ({}) to match target batch_size ({}).", ir::describe(sizes[0]),
            ir::describe(target_.size(0)));
    }
    const bool lone = sizes.empty() && expect(equal_sizes(target_.sizes(), {1}));
    if (!lone && !expect(equal_sizes(target_.sizes(), sizes))) {
      raise(Error::RuntimeError, "Expected target size {}, got {}", ir::describe(sizes), ir::describe(target_.sizes()));
    }
    return convert(lone ? squeeze(target_, 0) : target_, DType::Int64);
  }

  Tensor scores_;
  Tensor target_;
  Tensor weight_;
  Size ignored_;
  LossReduction reduction_;
};

const GradientRule kClassLoss{"NllLossBackward0", pass_gradient};

Value cross_entropy(const OpArguments& a) {
  const ClassLoss loss(a);
  const Scalar smoothing = a.scalar(7);
  if (!expect(is_probability(smoothing))) raise(Error::RuntimeError, "label_smoothing must be between 0.0 and 1.0");
  if (loss.has_probabilities()) return loss.of_probabilities(smoothing).value();
  return reported_as(kClassLoss, loss.of_classes(surprisals, smoothing)).value();
}

Value nll_loss(const OpArguments& a) { return reported_as(kClassLoss, ClassLoss(a).of_classes(negated_scores, 0)).value(); }

}  // namespace

void define_class_losses(const Library& library) {
  const std::string parameters =
      "(input, target, weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean'";
  library.define(kFunctional, "cross_entropy" + parameters + ", label_smoothing=0.0)", cross_entropy, Autocast::Float32);
  library.define(kFunctional, "nll_loss" + parameters + ")", nll_loss, Autocast::Float32);
}

}  // namespace weft::frontend
