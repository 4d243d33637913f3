// `layer_norm`, `rms_norm`, and scaling to unit length.
#include "frontend/ops/reductions/reduce.h"
#include "frontend/ops/shapes.h"

namespace weft::frontend {
namespace {

struct Moments {
  Tensor mean;  // undefined for rms_norm
  Tensor inverse_deviation;

  Tensor standardize(const Tensor& x) const { return (mean.defined() ? x - mean : x) * inverse_deviation; }
};

Moments moments_of(const Tensor& x, const DimensionList& dims, const Scalar& epsilon, bool centers) {
  const Tensor center = centers ? mean(x, dims, true) : Tensor();
  const Tensor centered = centers ? x - center : x;
  return {center, rsqrt(mean(centered * centered, dims, true) + epsilon)};
}

enum Slot : uint8_t { kDims, kInput, kWeight, kEpsilon, kMean, kInverseDeviation };

template <bool kCenters>
void norm_gradients(Backward& b) {
  const Tensor g = widen(b.grad());
  if (b.needs(2)) b.set(2, g);
  if (!b.needs(0) && !b.needs(1)) return;
  const DimensionList dims = b.dims(kDims);
  const Tensor x = widen(b.saved(kInput));
  // The saved moments have no history, which the next derivative needs.
  const Moments moments =
      grad_enabled() ? moments_of(x, dims, b.scalar(kEpsilon), kCenters) : Moments{b.saved(kMean), b.saved(kInverseDeviation)};
  const Tensor standard = moments.standardize(x);
  if (b.needs(1)) b.set(1, g * standard);
  if (!b.needs(0)) return;
  const Tensor weight = b.saved(kWeight);
  const Tensor inner = weight.defined() ? g * convert(weight, g.dtype()) : g;
  const Tensor along = standard * mean(inner * standard, dims, true);
  b.set(0, (inner - (kCenters ? along + mean(inner, dims, true) : along)) * moments.inverse_deviation);
}

const GradientRule kLayerNorm{"NativeLayerNormBackward0", norm_gradients<true>};
const GradientRule kRmsNorm{"RmsNormBackward0", norm_gradients<false>};

Tensor standardized(const Tensor& x, const DimensionList& dims, const Tensor& weight, const Tensor& bias, const Scalar& epsilon,
                    bool centers) {
  Moments moments;
  Tensor y = untaped([&] {
    const Tensor wide = widen(x);
    moments = moments_of(wide, dims, epsilon, centers);
    Tensor result = moments.standardize(wide);
    if (weight.defined()) result = result * convert(weight, wide.dtype());
    if (bias.defined()) result = result + convert(bias, wide.dtype());
    return packed(result, x.dtype());
  });
  if (Recording recording{centers ? kLayerNorm : kRmsNorm, {x, weight, bias}}) {
    recording.keep(dims).save(x).save(recording.needs(0) ? weight : Tensor()).keep(epsilon);
    recording.save(moments.mean).save(moments.inverse_deviation).finish(y);
  }
  return y;
}

// The dimensions that `normalized_shape` names. It must match the input's last sizes, and each of `parameters`.
DimensionList normalized_dims(const OpArguments& a, std::initializer_list<Tensor> parameters) {
  const Tensor x = a.tensor(0);
  const Sizes shape = a.sizes(1);
  const int first = x.rank() - static_cast<int>(shape.size());
  require_float(a.callee().name(), x);
  if (shape.empty() || first < 0 || !expect(equal_sizes(shape, Sizes(x.sizes().begin() + first, x.sizes().end())))) {
    raise(Error::RuntimeError, "Given normalized_shape={}, expected an input that ends in those sizes, but got input of size {}",
          ir::describe(shape), ir::describe(x.sizes()));
  }
  for (const Tensor& parameter : parameters) {
    if (!parameter.defined() || expect(equal_sizes(parameter.sizes(), shape))) continue;
    raise(Error::RuntimeError, "Expected weight and bias to be of the same shape as normalized_shape={}, but got shape {}",
          ir::describe(shape), ir::describe(parameter.sizes()));
  }
  DimensionList dims = all_dims(x);
  dims.erase(dims.begin(), dims.begin() + first);
  return dims;
}

Value layer_norm(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Tensor weight = a.optional_tensor(2);
  const Tensor bias = a.optional_tensor(3);
  const DimensionList dims = normalized_dims(a, {weight, bias});
  for (const Tensor& parameter : {weight, bias}) {
    if (parameter.defined() && parameter.dtype() != runtime::arithmetic_type(x.dtype()))
      require_same_dtype("layer_norm", x, parameter);
  }
  return standardized(x, dims, weight, bias, a.scalar(4), true).value();
}

Value rms_norm(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Tensor weight = a.optional_tensor(2);
  const double precision =
      x.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  return standardized(x, normalized_dims(a, {weight}), weight, {}, a.given(3) ? a.scalar(3) : Scalar(precision), false).value();
}

Tensor unit_vectors(const Tensor& x, double order, const DimensionList& dims, const Scalar& epsilon) {
  return x / clamp(vector_norm(x, order, dims, true), epsilon, {});
}

Value normalize(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const double order = ir::specialize(a.scalar(1), "the order of a norm").as_double();
  return convert(unit_vectors(widen(x), order, reduced_dims(a, 2, x), a.scalar(3)), x.dtype()).value();
}

Value cosine_similarity(const OpArguments& a) {
  const DType dtype = result_type_of({a.tensor(0), a.tensor(1)});
  const Sizes sizes = broadcast_sizes(a.tensor(0).sizes(), a.tensor(1).sizes());
  const Tensor x = expand(convert(a.tensor(0), runtime::arithmetic_type(dtype)), sizes);
  const Tensor y = expand(convert(a.tensor(1), x.dtype()), sizes);
  const DimensionList dims = single_dim(a, 2, x);
  const Tensor direction = unit_vectors(x, 2, dims, a.scalar(3));
  return convert(sum(direction * unit_vectors(y, 2, dims, a.scalar(3)), dims), dtype).value();
}

}  // namespace

void define_normalizations(const Library& library) {
  library.define(kFunction | kFunctional, "layer_norm(input, normalized_shape, weight=None, bias=None, eps=1e-05)", layer_norm);
  library.define(kFunction | kFunctional, "rms_norm(input, normalized_shape, weight=None, eps=None)", rms_norm);
  library.define(kFunctional, "normalize(input, p=2.0, dim=1, eps=1e-12)", normalize);
  library.define(kFunction | kFunctional, "cosine_similarity(x1, x2, dim=1, eps=1e-08)", cosine_similarity);
}

}  // namespace weft::frontend
