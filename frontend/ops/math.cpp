// The list of the math families, and the helpers that they share.
#include "frontend/ops/math.h"

#include "frontend/ops/creation.h"

namespace weft::frontend {
namespace {

bool takes(runtime::Domain domain, DType dtype) {
  if (dtype == DType::UInt16) return false;
  switch (domain) {
    case runtime::Domain::Number:
      return dtype != DType::Bool;
    case runtime::Domain::Float:
      return runtime::is_floating(dtype);
    case runtime::Domain::IntegerOrBool:
      return !runtime::is_floating(dtype);
    case runtime::Domain::Integer:
      return runtime::is_integer(dtype);
    default:
      return true;
  }
}

}  // namespace

Tensor packed(const Tensor& result, DType dtype) {
  Layout layout = ir::contiguous_layout(result.sizes());
  if (result.dtype() == dtype && (result.layout().same(layout) || known(ir::is_contiguous(result.layout())))) return result;
  return run_copy(result, {std::move(layout), dtype}, result.device());
}

void require_domain(std::string_view op, runtime::Domain domain, DType dtype) {
  if (!takes(domain, dtype)) raise(Error::NotImplementedError, "\"{}\" not implemented for '{}'", op, name_of(dtype));
}

void require_same_dtype(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.dtype() == b.dtype()) return;
  raise(Error::RuntimeError, "{}: expected tensors of the same dtype, but got {} and {}", op, name_of(a.dtype()),
        name_of(b.dtype()));
}

double largest_finite(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return 0x1.ffcp15;
    case DType::BFloat16:
      return 0x1.fep127;
    case DType::Float32:
      return std::numeric_limits<float>::max();
    default:
      return std::numeric_limits<double>::max();
  }
}

Condition equal_sizes(const Sizes& a, const Sizes& b) {
  if (a.size() != b.size()) return false;
  Condition all = true;
  for (size_t i = 0; i < a.size(); ++i) all = all && equal(a[i], b[i]);
  return all;
}

Tensor positions_along(const Size& count, int dim, int rank, Device device) {
  Sizes sizes(rank, 1);
  sizes[dim] = count;
  return alias(iota(count, device), ir::contiguous_layout(sizes));
}

void zero_gradients(Backward& b) {
  for (int i = 0; i < b.input_count(); ++i) {
    if (b.needs(i)) b.set(i, zeros(b.input_sizes(i), b.input_dtype(i), b.grad().device()));
  }
}

void pass_gradient(Backward& b) { b.set(0, b.grad()); }

Tensor reported_as(const GradientRule& rule, Tensor result) {
  if (Recording recording{rule, {result}}) recording.finish(result);
  return result;
}

void define_math_ops(const Library& library) {
  for (const auto define :
       {define_promotion_ops, define_unary_ops,      define_derived_ops, define_binary_ops,  define_selection_ops,
        define_blend_ops,     define_closeness_ops,  define_sum_ops,     define_extreme_ops, define_running_ops,
        define_statistic_ops, define_softmax_ops,    define_matmul_ops,  define_einsum,      define_grouped_mm,
        define_activations,   define_normalizations, define_embedding,   define_losses,      define_class_losses,
        define_attention}) {
    define(library);
  }
}

}  // namespace weft::frontend
