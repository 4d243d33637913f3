// What the pointwise, reduction, product and layer families share.
#pragma once

#include <limits>
#include <string_view>

#include "frontend/autograd/gradient.h"
#include "frontend/binding/library.h"
#include "frontend/ops/pointwise.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {

using runtime::ScalarOp;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The result of `compute`, with its ops left off the tape. For an op that then records one rule for all of them.
template <class Compute>
auto untaped(const Compute& compute) {
  const WithoutGradients off;
  return compute();
}

// Dtypes.

inline DType result_type_of(std::initializer_list<Tensor> operands) { return result_type({operands.begin(), operands.size()}); }
// What an op with a float result makes of this dtype.
inline DType float_type(DType dtype) { return runtime::is_floating(dtype) ? dtype : default_dtype(); }
// A 16-bit float as float32, so that a composite rounds only once. Anything else as it is.
inline Tensor widen(const Tensor& x) {
  return !x.is_number() && runtime::is_narrow_float(x.dtype()) ? convert(x, DType::Float32) : x;
}
// A fresh result with no history, as `dtype` and in row-major order, for ops whose PyTorch results are always contiguous.
Tensor packed(const Tensor& result, DType dtype);

// Each raises a NotImplementedError that names the op and the dtype.
void require_domain(std::string_view op, runtime::Domain domain, DType dtype);
inline void require_float(std::string_view op, const Tensor& x) { require_domain(op, runtime::Domain::Float, x.dtype()); }
// Raises a RuntimeError.
void require_same_dtype(std::string_view op, const Tensor& a, const Tensor& b);

double largest_finite(DType dtype);

// Numbers and shapes, which may be symbolic.

inline Scalar float_apply(ScalarOp op, const Scalar& a, const Scalar& b = {}) {
  return ir::apply(op, a.as_float(), b.as_float());
}
inline Condition float_less(const Scalar& a, const Scalar& b) { return float_apply(ScalarOp::FloatLess, a, b).as_condition(); }
Condition equal_sizes(const Sizes& a, const Sizes& b);

// Pointwise ops beyond pointwise.h.

// x * factor, which saves nothing that a backward pass would free. `x` itself where `factor` is the constant 1.
Tensor scaled(const Tensor& x, const Scalar& factor);
Tensor expm1(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor logsigmoid(const Tensor& x);
Tensor is_finite(const Tensor& x);
Tensor sign_bit(const Tensor& x);
Tensor copysign(const Tensor& magnitude, const Tensor& sign);
// x * log(y), and zero where x is.
Tensor xlogy(const Tensor& x, const Tensor& y);
// One of the bounds may be undefined.
Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high);
// 0 to count - 1 along `dim` of a tensor that has size 1 in its other dimensions.
Tensor positions_along(const Size& count, int dim, int rank, Device device);

// The rule of a function that is flat almost everywhere.
void zero_gradients(Backward& b);
// The rule of an op that keeps the values of its one input.
void pass_gradient(Backward& b);
// A composite's fresh result, whose `grad_fn` then prints as PyTorch's does. `rule` runs `pass_gradient`.
Tensor reported_as(const GradientRule& rule, Tensor result);

void define_promotion_ops(const Library& library);
void define_unary_ops(const Library& library);
void define_derived_ops(const Library& library);
void define_binary_ops(const Library& library);
void define_selection_ops(const Library& library);
void define_blend_ops(const Library& library);
void define_closeness_ops(const Library& library);
void define_sum_ops(const Library& library);
void define_extreme_ops(const Library& library);
void define_running_ops(const Library& library);
void define_statistic_ops(const Library& library);
void define_softmax_ops(const Library& library);
void define_matmul_ops(const Library& library);
void define_einsum(const Library& library);
void define_grouped_mm(const Library& library);
void define_activations(const Library& library);
void define_normalizations(const Library& library);
void define_embedding(const Library& library);
void define_losses(const Library& library);
void define_class_losses(const Library& library);
void define_attention(const Library& library);

}  // namespace weft::frontend
