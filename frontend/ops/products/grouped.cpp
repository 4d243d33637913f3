// `grouped_mm`: one product for each run of rows. Its two forms are each other's gradients.
#include <array>

#include "frontend/ops/products/matmul.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

Tensor grouped_product(const Tensor& x, const Tensor& weights, const Tensor& ends);
Tensor grouped_outer(const Tensor& x, const Tensor& y, const Tensor& ends);

// Slots: both operands, the ends, and whether the second operand is column-major.
const GradientRule kGroupedProduct{
    "GroupedMmBackward0", [](Backward& b) {
      const Tensor ends = b.saved(2);
      if (b.needs(0)) b.set(0, grouped_product(b.grad(), transpose_matrices(b.saved(1)), ends));
      if (!b.needs(1)) return;
      const Tensor x = b.saved(0);
      b.set(1, b.integer(3) != 0 ? transpose_matrices(grouped_outer(b.grad(), x, ends)) : grouped_outer(x, b.grad(), ends));
    }};

const GradientRule kGroupedOuter{"GroupedMmBackward0", [](Backward& b) {
                                   if (b.needs(0))
                                     b.set(0, grouped_product(b.saved(1), transpose_matrices(b.grad()), b.saved(2)));
                                   if (b.needs(1)) b.set(1, grouped_product(b.saved(0), b.grad(), b.saved(2)));
                                 }};

Tensor run_grouped(Primitive primitive, const GradientRule& rule, const std::array<Tensor, 3>& inputs, const Sizes& second_sizes,
                   const Sizes& sizes) {
  const auto& [a, b, ends] = inputs;
  const std::array<Operand, 3> operands{a, operand_sized(b, second_sizes), ends};
  const Device device = common_device(inputs);
  const Operation product{.primitive = primitive, .allows_tf32 = allows_tf32(a.dtype(), device)};
  Tensor y = run(product, operands, ResultType{ir::contiguous_layout(sizes), a.dtype()}, device);
  if (Recording recording{rule, {a, b}}) {
    recording.save(recording.needs(1) ? a : Tensor()).save(recording.needs(0) ? b : Tensor());
    recording.save(ends).keep(Scalar(is_column_major(b))).finish(y);
  }
  return y;
}

Tensor grouped_product(const Tensor& x, const Tensor& weights, const Tensor& ends) {
  return run_grouped(Primitive::GroupedMatmul, kGroupedProduct, {x, weights, ends}, {ends.size(0), x.size(1), weights.size(2)},
                     {x.size(0), weights.size(2)});
}

Tensor grouped_outer(const Tensor& x, const Tensor& y, const Tensor& ends) {
  return run_grouped(Primitive::GroupedOuter, kGroupedOuter, {x, y, ends}, {x.size(0), y.size(1)},
                     {ends.size(0), x.size(1), y.size(1)});
}

void require_valid_ends(const Tensor& ends, const Size& rows) {
  if (!ends.defined() || ends.rank() != 1 || ends.dtype() != DType::Int32) {
    raise(Error::RuntimeError, "grouped_mm: with a 2D operand, offs must be a 1D int32 tensor");
  }
  const Size steps = ir::max(ends.size(0) - 1, 0);
  const Tensor rising = le(narrow(ends, 0, 0, steps), narrow(ends, 0, ends.size(0) - steps, steps));
  if (!check_all(rising) || !check_all(ge(ends, 0) & le(ends, rows))) {
    raise(Error::RuntimeError, "grouped_mm: offs must never fall, and must lie between 0 and {}", ir::describe(rows));
  }
}

void require_group_count(const Size& matrices, const Size& groups) {
  if (expect(equal(matrices, groups))) return;
  raise(Error::RuntimeError, "grouped_mm: got {} matrices for {} groups", ir::describe(matrices), ir::describe(groups));
}

Tensor grouped_mm(const Tensor& a, const Tensor& b, const Tensor& ends) {
  if (a.rank() < 2 || a.rank() > 3 || b.rank() < 2 || b.rank() > 3) {
    raise(Error::RuntimeError, "grouped_mm: operands must be 2D or 3D, but they are {}D and {}D", a.rank(), b.rank());
  }
  require_multipliable(a, b);
  require_float("grouped_mm", a);
  if (a.rank() == 3 && b.rank() == 2) {
    return transpose_matrices(grouped_mm(transpose_matrices(b), transpose_matrices(a), ends));
  }
  if (a.rank() == 3) {
    if (ends.defined()) raise(Error::RuntimeError, "grouped_mm: two 3D operands take no offs");
    require_group_count(b.size(0), a.size(0));
    return matmul(a, b);
  }
  require_valid_ends(ends, a.size(b.rank() == 2 ? 1 : 0));
  if (b.rank() == 2) return grouped_outer(transpose_matrices(a), b, ends);
  require_group_count(b.size(0), ends.size(0));
  return grouped_product(a, b, ends);
}

Value grouped_mm_op(const OpArguments& a) {
  const Tensor left = a.tensor(0);
  if (a.given(3)) raise(Error::RuntimeError, "grouped_mm: bias is not supported");
  if (a.dtype(4).value_or(left.dtype()) != left.dtype())
    raise(Error::RuntimeError, "grouped_mm: out_dtype must match mat_a's dtype");
  return grouped_mm(left, a.tensor(1), a.optional_tensor(2)).value();
}

}  // namespace

void define_grouped_mm(const Library& library) {
  library.define(kFunctional, "grouped_mm(mat_a, mat_b, *, offs=None, bias=None, out_dtype=None)", grouped_mm_op);
  library.define(kFunction, "_grouped_mm(input, mat2, offs=None, bias=None, out_dtype=None)", grouped_mm_op);
}

}  // namespace weft::frontend
