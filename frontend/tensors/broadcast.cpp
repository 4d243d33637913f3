// Broadcasting, and the primitives that need it: the second half of execute.h.
#include <algorithm>

#include "frontend/tensors/execute.h"
#include "frontend/tensors/result_layout.h"
#include "lang/values/errors.h"

namespace weft::frontend {
namespace {

using lang::Error;
using lang::raise;

// A size from data is taken not to be a 1 that broadcasts. Where it turns out to be one, the call is interpreted.
bool broadcasts(const Size& size, const Size& other) {
  if (ir::known(equal(size, 1))) return true;
  if (size.same(other) || ir::depends_on_data(size)) return false;
  if (!ir::depends_on_data(other) && ir::decide(equal(size, other))) return false;
  return ir::decide(equal(size, 1));
}

Size broadcast_size(const Size& a, const Size& b, size_t dim) {
  if (ir::known(equal(a, 1))) return b;
  if (a.same(b) || broadcasts(b, a)) return a;
  if (broadcasts(a, b)) return b;
  if (!ir::expect(equal(a, b))) {
    raise(Error::RuntimeError, "The size of tensor a ({}) must match the size of tensor b ({}) at non-singleton dimension {}",
          describe(a), describe(b), dim);
  }
  return b.is_constant() ? b : a;
}

Layout result_layout(std::span<const Operand> operands) {
  absl::InlinedVector<const Layout*, 3> layouts;
  for (const Operand& operand : operands) layouts.push_back(&operand.geometry.layout);
  return result_layout_for(layouts);
}

Tensor converted(const Tensor& tensor, DType dtype) {
  return tensor.dtype() == dtype ? tensor : run_copy(tensor, {dense_like(tensor.layout()), dtype}, tensor.device());
}

// PyTorch multiplies a 16-bit tensor by a plain number without rounding that number first.
DType number_type(Function function, DType dtype) {
  return is_comparison(function) || function == Function::Where ? dtype : arithmetic_type(dtype);
}

bool is_random(Function function) { return function >= Function::RandomBits; }

}  // namespace

Sizes broadcast_sizes(const Sizes& a, const Sizes& b) {
  Sizes sizes = a.size() >= b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    sizes[sizes.size() - back] = broadcast_size(a[a.size() - back], b[b.size() - back], sizes.size() - back);
  }
  return sizes;
}

Layout broadcast_layout(const Layout& layout, const Sizes& sizes) {
  if (ir::same(layout.sizes, sizes)) return layout;
  const int added = static_cast<int>(sizes.size()) - layout.rank();
  Layout wide{sizes, Sizes(sizes.size()), layout.offset};
  bool fits = added >= 0;
  for (int dim = 0; fits && dim < layout.rank(); ++dim) {
    const Size& wanted = sizes[added + dim];
    if (!layout.sizes[dim].same(wanted) && broadcasts(layout.sizes[dim], wanted)) continue;
    fits = ir::expect(equal(layout.sizes[dim], wanted));
    wide.strides[added + dim] = layout.strides[dim];
  }
  if (!fits)
    raise(Error::RuntimeError, "a tensor of size {} cannot be broadcast to size {}", describe(layout.sizes), describe(sizes));
  return wide;
}

Layout dense_like(const Layout& layout) { return result_layout_for(std::array{&layout}); }

Tensor run_pointwise(Function function, std::initializer_list<Tensor> operands, DType dtype) {
  const Device device = common_device({operands.begin(), operands.size()});
  Sizes sizes = operands.begin()->sizes();
  for (const Tensor& operand : operands) {
    if (!ir::same(sizes, operand.sizes())) sizes = broadcast_sizes(sizes, operand.sizes());
  }
  absl::InlinedVector<Operand, 3> prepared;
  for (const Tensor& operand : operands) {
    const bool is_condition = function == Function::Where && prepared.empty();
    const DType wanted = is_condition ? DType::Bool : (is_random(function) ? DType::Int64 : dtype);
    if (operand.is_number()) {
      prepared.emplace_back(operand.number(), number_type(function, wanted), sizes);
    } else {
      const Tensor source = function == Function::Copy ? operand : converted(operand, wanted);
      prepared.emplace_back(source, broadcast_layout(source.layout(), sizes));
    }
  }
  const ResultType result{result_layout(prepared), is_comparison(function) ? DType::Bool : dtype};
  return run({.primitive = Primitive::Pointwise, .function = function}, prepared, result, device);
}

Tensor run_reduce(Reduction reduction, const Tensor& x, const DimensionList& dims) {
  Operation operation{.primitive = Primitive::Reduce, .reduction = reduction};
  Sizes sizes = x.sizes();
  for (const int dim : dims) {
    if (dim >= x.rank()) continue;
    operation.dimensions |= 1U << dim;
    sizes[dim] = 1;
  }
  const bool finds_position = reduction == Reduction::ArgMax || reduction == Reduction::ArgMin;
  return run(operation, std::array{Operand(x)}, {ir::contiguous_layout(sizes), finds_position ? DType::Int64 : x.dtype()},
             x.device());
}

Tensor run_copy(const Tensor& source, ResultType result, Device device) {
  const Sizes& sizes = result.layout.sizes;
  const Operand operand = source.is_number() ? Operand(source.number(), result.dtype, sizes)
                                             : Operand(source, broadcast_layout(source.layout(), sizes));
  return run({.primitive = Primitive::Pointwise}, {&operand, 1}, std::move(result), device);
}

void run_write(const Operand& target, const Tensor& source) {
  const auto& [storage, layout, dtype] = target.geometry;
  const Operation write{.primitive = Primitive::Write};
  if (source.is_number()) {
    run_into(write, std::array{Operand(source.number(), dtype, layout.sizes)}, target);
  } else {
    const Tensor values = converted(source, dtype);
    run_into(write, std::array{Operand(values, broadcast_layout(values.layout(), layout.sizes))}, target);
  }
}

}  // namespace weft::frontend
