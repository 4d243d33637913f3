// `scaled_dot_product_attention`: a primitive whose memory is linear in the length, and a composite for what that cannot do.
#include <algorithm>
#include <array>

#include "frontend/ops/layers/dropout.h"
#include "frontend/ops/products/matmul.h"
#include "frontend/ops/reductions/reduce.h"

namespace weft::frontend {
namespace {

constexpr std::string_view kName = "scaled_dot_product_attention";

// Every tensor is [batch, heads, rows, columns]. Keys and values may have fewer heads, and the bias is broadcast or undefined.
struct Attention {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor bias;
  Scalar scale;
  bool causal;

  Sizes score_sizes() const { return followed_by(leading_sizes(query, 1), {key.size(2)}); }
  Sizes output_sizes() const { return followed_by(leading_sizes(query, 1), {value.size(3)}); }
  Operand key_operand() const { return operand_sized(key, {query.size(0), key.size(1), key.size(2), query.size(3)}); }
  Operand value_operand() const { return operand_sized(value, {query.size(0), key.size(1), key.size(2), value.size(3)}); }

  // Runs a primitive on `operands`, and then the scale and the bias.
  Tensors run_on(Primitive primitive, absl::InlinedVector<Operand, 8> operands, std::span<const ResultType> results) const {
    operands.emplace_back(scale, DType::Float32);
    if (bias.defined()) operands.push_back(operand_sized(bias, score_sizes()));
    const Device device = common_device(std::array{query, key, value, bias.defined() ? bias : value});
    return run({.primitive = primitive, .causal = causal}, operands, results, device);
  }
};

// [batch, groups, heads in a group, rows, columns]
Sizes grouped_sizes(const Tensor& x, const Size& groups, const Size& heads) {
  return {x.size(0), groups, floor_divide(heads, groups), x.size(2), x.size(3)};
}

Tensor repeat_heads(const Tensor& x, const Size& heads) {
  if (expect(equal(x.size(1), heads))) return x;
  return reshape(expand(unsqueeze(x, 2), grouped_sizes(x, x.size(1), heads)), {x.size(0), heads, x.size(2), x.size(3)});
}

Tensor sum_heads(const Tensor& x, const Size& groups) {
  return expect(equal(x.size(1), groups)) ? x : sum(reshape(x, grouped_sizes(x, groups, x.size(1))), {2});
}

// In at least float32. A row that sees nothing is zero.
Tensor attention_weights(const Attention& call) {
  const Tensor key = repeat_heads(widen(call.key), call.query.size(1));
  Tensor scores = matmul(widen(call.query) * call.scale, transpose_matrices(key));
  if (call.bias.defined()) scores = scores + call.bias;
  if (call.causal) {
    const Tensor rows = positions_along(scores.size(2), 2, 4, scores.device());
    scores = where(le(positions_along(scores.size(3), 3, 4, scores.device()), rows), scores, -kInfinity);
  }
  if (!call.bias.defined()) return softmax(scores, {3});
  const Tensor blind = all(eq(scores, -kInfinity), {3}, true);
  return where(blind, 0, softmax(where(blind, 0, scores), {3}));
}

Tensor composite_attention(const Attention& call, const Scalar& dropout_p) {
  const Tensor weights = dropout(attention_weights(call), dropout_p);
  return convert(matmul(weights, repeat_heads(widen(call.value), call.query.size(1))), call.query.dtype());
}

// The gradients of the query, key and value, from ops that have gradients of their own.
Tensors composite_gradients(const Attention& call, const Tensor& g) {
  const Size& heads = call.query.size(1);
  const Size& groups = call.key.size(1);
  const Tensor weights = attention_weights(call);
  const Tensor by_weights = matmul(g, transpose_matrices(repeat_heads(widen(call.value), heads)));
  const Tensor by_scores = softmax_gradient(by_weights, weights, {3}) * call.scale;
  return {matmul(by_scores, repeat_heads(widen(call.key), heads)),
          sum_heads(matmul(transpose_matrices(by_scores), widen(call.query)), groups),
          sum_heads(matmul(transpose_matrices(weights), g), groups)};
}

Tensors fused_gradients(const Attention& call, const Tensor& g, const Tensor& output, const Tensor& log_sum_exp) {
  const Operand key = call.key_operand();
  const Operand value = call.value_operand();
  const DType dtype = call.query.dtype();
  const std::array results{ResultType{dense_like(call.query.layout()), dtype}, ResultType{dense_like(key.geometry.layout), dtype},
                           ResultType{dense_like(value.geometry.layout), dtype}};
  const Sizes sizes = call.output_sizes();
  return call.run_on(Primitive::AttentionBackward,
                     {operand_sized(g, sizes), call.query, key, value, operand_sized(output, sizes),
                      operand_sized(log_sum_exp, leading_sizes(call.query, 1))},
                     results);
}

const GradientRule kAttention{
    "ScaledDotProductFlashAttentionForCpuBackward0", [](Backward& b) {
      const Attention call{b.saved(0), b.saved(1), b.saved(2), b.saved(3), b.scalar(4), b.integer(5) != 0};
      const Tensors gradients =
          grad_enabled() ? composite_gradients(call, widen(b.grad())) : fused_gradients(call, b.grad(), b.saved(6), b.saved(7));
      for (const int i : {0, 1, 2}) {
        if (b.needs(i)) b.set(i, gradients[i]);
      }
    }};

Tensor fused_attention(const Attention& call) {
  // A model that split its heads by a transpose joins them the same way, which is then free.
  const bool heads_inside = lies_inside(call.query, 1, 2) || lies_inside(call.value, 1, 2);
  const DimensionList order = heads_inside ? DimensionList{0, 2, 1, 3} : DimensionList{0, 1, 2, 3};
  const std::array types{ResultType{ir::dense_layout(call.output_sizes(), order), call.query.dtype()},
                         ResultType{ir::contiguous_layout(leading_sizes(call.query, 1)), DType::Float32}};
  const Tensors results = call.run_on(Primitive::Attention, {call.query, call.key_operand(), call.value_operand()}, types);
  if (Recording recording{kAttention, {call.query, call.key, call.value}}) {
    recording.save(call.query).save(call.key).save(call.value).save(call.bias).keep(call.scale).keep(Scalar(call.causal));
    recording.save_output(results[0]).save(results[1]).finish(results[0]);
  }
  return results[0];
}

bool can_fuse(const Attention& call, const Scalar& dropout_p) {
  if (call.query.dtype() == DType::Float64 || decide(dropout_p.as_condition(), "a dropout probability")) return false;
  if (call.bias.defined() && (call.bias.dtype() != call.query.dtype() || records_gradient(std::span(&call.bias, 1))))
    return false;
  return expect(equal(call.key.size(1), call.value.size(1)));
}

void validate(const Tensor& query, const Tensor& key, const Tensor& value) {
  require_same_dtype(kName, query, key);
  require_same_dtype(kName, query, value);
  require_float(kName, query);
  if (std::min({query.rank(), key.rank(), value.rank()}) < 2 ||
      !expect(equal(query.size(-1), key.size(-1)) && equal(key.size(-2), value.size(-2)))) {
    raise(Error::RuntimeError, "{}: expected query [..., L, E], key [..., S, E] and value [..., S, Ev], but got {}, {} and {}",
          kName, ir::describe(query.sizes()), ir::describe(key.sizes()), ir::describe(value.sizes()));
  }
}

Size head_count(const Tensor& x) { return x.rank() > 2 ? x.size(-3) : 1; }

// The dimensions before the rows, heads included, to which all three broadcast.
Sizes common_batch(const Tensor& query, const Tensor& key, const Tensor& value, bool grouped) {
  Sizes batch = leading_sizes(query, 2);
  for (const Tensor& x : {key, value}) {
    Sizes own = leading_sizes(x, 2);
    if (grouped && !own.empty()) {
      if (!expect(own.back() > 0) || !expect(equal(modulo(head_count(query), own.back()), 0))) {
        raise(Error::RuntimeError, "Number of heads in key and value must divide the number of heads in query");
      }
      own.back() = 1;
    }
    batch = broadcast_sizes(batch, own);
  }
  return batch;
}

// `x` as [batch, heads, rows, columns], where `outer` is what comes before the heads.
Tensor in_four_dims(const Tensor& x, const Sizes& outer, const Size& heads, const Size& rows, const Size& columns) {
  return reshaped(expanded(x, followed_by(outer, {heads, rows, columns})), {ir::element_count(outer), heads, rows, columns});
}

Tensor bias_from(const Tensor& mask, DType dtype) {
  if (mask.dtype() == DType::Bool) return run_pointwise(Function::Where, {mask, 0, -kInfinity}, dtype);
  if (mask.dtype() == dtype || mask.dtype() == DType::Float32) return mask;
  raise(Error::RuntimeError, "Expected attn_mask dtype to be bool or float or to match query dtype {}, but got {}",
        name_of(dtype), name_of(mask.dtype()));
}

Value attention_op(const OpArguments& a) {
  const Tensor query = a.tensor(0);
  const Tensor key = a.tensor(1);
  const Tensor value = a.tensor(2);
  const Scalar dropout_p = a.scalar(4);
  const bool grouped = a.flag(7);
  validate(query, key, value);
  if (!expect(is_probability(dropout_p))) raise(Error::RuntimeError, "dropout probability has to be between 0 and 1");
  // PyTorch's own fused kernel, which takes four dimensions only, applies both.
  if (a.given(3) && a.flag(5) && query.rank() != 4)
    raise(Error::RuntimeError, "Explicit attn_mask should not be set when is_causal=True");

  const Sizes batch = common_batch(query, key, value, grouped);
  const Sizes outer(batch.begin(), batch.end() - (batch.empty() ? 0 : 1));
  const Size heads = batch.empty() ? 1 : batch.back();
  const auto prepared = [&](const Tensor& x) {
    return in_four_dims(x, outer, grouped ? head_count(x) : heads, x.size(-2), x.size(-1));
  };
  const Attention call{
      prepared(query),
      prepared(key),
      prepared(value),
      a.given(3) ? in_four_dims(bias_from(a.tensor(3), query.dtype()), outer, heads, query.size(-2), key.size(-2)) : Tensor(),
      a.given(6) ? a.scalar(6).as_float() : float_apply(ScalarOp::FloatPower, ir::max(query.size(-1), 1), -0.5),
      a.flag(5),
  };
  const Tensor y = can_fuse(call, dropout_p) ? fused_attention(call) : composite_attention(call, dropout_p);
  return (batch.size() == 2 ? y : contiguous(reshape(y, followed_by(batch, {query.size(-2), value.size(-1)})))).value();
}

}  // namespace

void define_attention(const Library& library) {
  library.define(kFunctional,
                 "scaled_dot_product_attention(query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, *, scale=None, "
                 "enable_gqa=False)",
                 attention_op, Autocast::Lower);
}

}  // namespace weft::frontend
