// `matmul`, `linear`, and the products of fixed rank.
#include "frontend/ops/products/matmul.h"

#include <algorithm>
#include <array>

#include "frontend/tensors/modes.h"
#include "frontend/tensors/result_layout.h"

namespace weft::frontend {
namespace {

Tensor product(const Tensor& a, const Tensor& b, const Tensor& addend = {});
Tensor linear_map(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

// a @ b in the order of memory that its owner has, so that an optimizer walks both together and nothing is transposed by copy.
Tensor product_in_order(const Tensor& a, const Tensor& b, bool column_major) {
  return column_major ? transpose_matrices(product(transpose_matrices(b), transpose_matrices(a))) : product(a, b);
}

// All leading dimensions as one.
Tensor folded(const Tensor& x) { return reshaped(x, {ir::element_count(leading_sizes(x, 1)), x.size(-1)}); }

// Slots: each operand, and then whether each is column-major.
void product_gradients(Backward& b) {
  if (b.needs(0)) b.set(0, product_in_order(b.grad(), transpose_matrices(b.saved(1)), b.integer(2) != 0));
  if (b.needs(1)) b.set(1, product_in_order(transpose_matrices(b.saved(0)), b.grad(), b.integer(3) != 0));
  if (b.needs(2)) b.set(2, b.grad());
}

// Slots: the input, the weight, and whether the weight is column-major.
void linear_gradients(Backward& b) {
  const Tensor rows = folded(b.grad());
  if (b.needs(0)) b.set(0, reshaped(product(rows, b.saved(1)), b.input_sizes(0)));
  if (b.needs(1)) b.set(1, product_in_order(transpose_matrices(rows), folded(b.saved(0)), b.integer(2) != 0));
  if (b.needs(2)) b.set(2, rows);
}

const GradientRule kMm{"MmBackward0", product_gradients};
const GradientRule kAddmm{"AddmmBackward0", product_gradients};
const GradientRule kBmm{"BmmBackward0", product_gradients};
const GradientRule kLinear{"MmBackward0", linear_gradients};
const GradientRule kBiasedLinear{"AddmmBackward0", linear_gradients};

// Of two tensors with the same batch dimensions, plus an addend that may be undefined and is broadcast.
Tensor product(const Tensor& a, const Tensor& b, const Tensor& addend) {
  require_multipliable(a, b);
  const Sizes batch = leading_sizes(a, 2);
  const Sizes sizes = followed_by(batch, {a.size(-2), b.size(-1)});
  absl::InlinedVector<Operand, 3> operands{a, operand_sized(b, followed_by(batch, {a.size(-1), b.size(-1)}))};
  if (addend.defined()) {
    require_same_dtype("addmm", addend, a);
    operands.push_back(operand_sized(addend, sizes));
  }
  const Device device = common_device(std::array{a, b, addend.defined() ? addend : b});
  const Operation product{.primitive = Primitive::Matmul, .allows_tf32 = allows_tf32(a.dtype(), device)};
  Tensor y = run(product, operands, ResultType{ir::contiguous_layout(sizes), a.dtype()}, device);
  if (Recording recording{batch.empty() ? (addend.defined() ? kAddmm : kMm) : kBmm, {a, b, addend}}) {
    recording.save(recording.needs(1) ? a : Tensor()).save(recording.needs(0) ? b : Tensor());
    recording.keep(Scalar(is_column_major(a))).keep(Scalar(is_column_major(b))).finish(y);
  }
  return y;
}

// x[..., k] by weight[n, k], plus bias[n]: one product of two matrices, and one node of the tape.
Tensor linear_map(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Tensor rows = untaped([&] { return product(folded(x), transpose_matrices(weight), bias); });
  Tensor y = alias(rows, ir::contiguous_layout(followed_by(leading_sizes(x, 1), {weight.size(0)})));
  if (Recording recording{bias.defined() ? kBiasedLinear : kLinear, {x, weight, bias}}) {
    recording.save(recording.needs(1) ? x : Tensor()).save(recording.needs(0) ? weight : Tensor());
    recording.keep(Scalar(is_column_major(weight))).finish(y);
  }
  return y;
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() == 0 || weight.rank() == 0 || weight.rank() > 2) {
    raise(Error::RuntimeError, "linear expects an input of at least 1D and a weight of 1D or 2D, but they are {}D and {}D",
          x.rank(), weight.rank());
  }
  if (weight.rank() == 2 && (!bias.defined() || bias.rank() <= 1)) return linear_map(x, weight, bias);
  const Tensor y = weight.rank() == 2 ? linear_map(x, weight) : matmul(x, weight);
  if (!bias.defined()) return y;
  require_same_dtype("linear", bias, y);
  return y + expanded(bias, y.sizes());
}

// The operands at `first` and after it, for an op that takes exactly these ranks and broadcasts nothing.
std::pair<Tensor, Tensor> ranked_operands(const OpArguments& a, size_t first, int left_rank, int right_rank) {
  const Tensor left = a.tensor(first);
  const Tensor right = a.tensor(first + 1);
  if (left.rank() != left_rank || right.rank() != right_rank) {
    raise(Error::RuntimeError, "{}: expected {}D and {}D tensors, but got shapes {} and {}", a.callee().name(), left_rank,
          right_rank, ir::describe(left.sizes()), ir::describe(right.sizes()));
  }
  if (left_rank == 3 && !expect(equal(left.size(0), right.size(0)))) {
    raise(Error::RuntimeError, "{}: expected equal batch sizes, but got shapes {} and {}", a.callee().name(),
          ir::describe(left.sizes()), ir::describe(right.sizes()));
  }
  return {left, right};
}

void define_ranked(const Library& library, const char* signature, int left_rank, int right_rank, Autocast autocast) {
  const auto body = [left_rank, right_rank](const OpArguments& a) {
    const auto [left, right] = ranked_operands(a, 0, left_rank, right_rank);
    return matmul(left, right).value();
  };
  library.define(kCommon, signature, body, autocast);
}

// beta * input + alpha * (left @ right). A beta of zero hides even a NaN.
Value accumulate_product(const OpArguments& a, int rank) {
  const auto [left, right] = ranked_operands(a, 1, rank, rank);
  const Tensor input = a.tensor(0);
  const Scalar beta = a.scalar(3);
  const Scalar alpha = a.scalar(4);
  require_same_dtype(a.callee().name(), input, left);
  const Tensor addend = beta.is(1) ? input : convert(where(beta.as_condition(), input * beta, 0), input.dtype());
  if (alpha.is(1)) return product(left, right, addend).value();
  const Tensor y = product(left, right);
  return convert(widen(y) * alpha + expanded(addend, y.sizes()), y.dtype()).value();
}

void define_accumulating(const Library& library, const char* signature, int rank) {
  const auto body = [rank](const OpArguments& a) { return accumulate_product(a, rank); };
  library.define(kCommon, signature, body, Autocast::Lower);
  library.define(kInPlace, signature, body);
}

Value matmul_operator(const OpArguments& a, size_t left) {
  return is_tensor(a[1]) ? matmul(a.tensor(left), a.tensor(1 - left)).value() : Value::not_implemented();
}

}  // namespace

bool lies_inside(const Tensor& x, int inner, int outer) {
  const DimensionList order = decide_stride_order(x.layout());
  return std::ranges::find(order, inner) > std::ranges::find(order, outer);
}

Sizes leading_sizes(const Tensor& x, int count) { return {x.sizes().begin(), x.sizes().end() - std::min(count, x.rank())}; }

Sizes followed_by(Sizes sizes, std::initializer_list<Size> more) {
  sizes.insert(sizes.end(), more);
  return sizes;
}

void require_multipliable(const Tensor& a, const Tensor& b) {
  if (!expect(equal(a.size(-1), b.size(-2)))) {
    raise(Error::RuntimeError, "mat1 and mat2 shapes cannot be multiplied ({}x{} and {}x{})", ir::describe(a.size(-2)),
          ir::describe(a.size(-1)), ir::describe(b.size(-2)), ir::describe(b.size(-1)));
  }
  require_same_dtype("matmul", a, b);
  require_domain("matmul", runtime::Domain::Number, a.dtype());
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) {
    raise(Error::RuntimeError, "both arguments to matmul need to be at least 1D, but they are {}D and {}D", a.rank(), b.rank());
  }
  if (b.rank() == 1) return squeeze(linear_map(a, unsqueeze(b, 0)), a.rank() - 1);
  if (b.rank() == 2) return a.rank() == 2 ? product(a, b) : linear_map(a, transpose_matrices(b));
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), b.rank() - 2);
  const Sizes batch = broadcast_sizes(leading_sizes(a, 2), leading_sizes(b, 2));
  const Tensor left = expanded(a, followed_by(batch, {a.size(-2), a.size(-1)}));
  return product(left, expanded(b, followed_by(batch, {b.size(-2), b.size(-1)})));
}

void define_matmul_ops(const Library& library) {
  library.define(
      kCommon, "matmul(input, other)", [](const OpArguments& a) { return matmul(a.tensor(0), a.tensor(1)).value(); },
      Autocast::Lower);
  library.define(kMethod, "__matmul__(self, other)", [](const OpArguments& a) { return matmul_operator(a, 0); }, Autocast::Lower);
  library.define(
      kMethod, "__rmatmul__(self, other)", [](const OpArguments& a) { return matmul_operator(a, 1); }, Autocast::Lower);
  library.define(
      kFunctional, "linear(input, weight, bias=None)",
      [](const OpArguments& a) { return linear(a.tensor(0), a.tensor(1), a.optional_tensor(2)).value(); }, Autocast::Lower);
  define_ranked(library, "mm(input, mat2)", 2, 2, Autocast::Lower);
  define_ranked(library, "bmm(input, mat2)", 3, 3, Autocast::Lower);
  define_ranked(library, "mv(input, vec)", 2, 1, Autocast::Leave);
  define_ranked(library, "dot(input, tensor)", 1, 1, Autocast::Leave);
  define_accumulating(library, "addmm(input, mat1, mat2, *, beta=1, alpha=1)", 2);
  define_accumulating(library, "baddbmm(input, batch1, batch2, *, beta=1, alpha=1)", 3);
  library.define(kCommon, "outer(input, vec2)", [](const OpArguments& a) {
    const auto [column, row] = ranked_operands(a, 0, 1, 1);
    return (unsqueeze(column, 1) * row).value();
  });
}

}  // namespace weft::frontend
