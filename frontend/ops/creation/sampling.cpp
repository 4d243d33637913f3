// Random tensors from each distribution. Every op takes one draw, and gives the same numbers whatever its target's layout.
#include <cmath>

#include "frontend/autograd/gradient.h"
#include "frontend/ops/creation.h"
#include "frontend/ops/creation/generator.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/indexing/lookup.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

using runtime::ScalarOp;

// What is to be drawn, and from where.
struct Request {
  RandomSource source;
  Sizes sizes;
  DType dtype;
  Device device;

  static Request like(const Tensor& x, RandomSource source) { return {source, x.sizes(), x.dtype(), x.device()}; }

  // In the type in which arithmetic on `dtype` is done.
  Tensor floats(Function function) const {
    if (!runtime::is_floating(dtype))
      raise(Error::NotImplementedError, "this distribution is not implemented for {}", name_of(dtype));
    return source.draw(function, sizes, runtime::arithmetic_type(dtype), device);
  }
};

Condition at_most(const Scalar& a, const Scalar& b) {
  return ir::apply(ScalarOp::FloatLessEqual, a.as_float(), b.as_float()).as_condition();
}

Tensor standard_normal(const Request& request) { return convert(request.floats(Function::RandomNormal), request.dtype); }

// A 16-bit result keeps only the bits that fit, since rounding could reach 1.
Tensor standard_uniform(const Request& request) {
  Tensor u = request.floats(Function::RandomUniform);
  if (!runtime::is_narrow_float(request.dtype)) return u;
  const double steps = 2 / float_range(request.dtype).epsilon;
  return convert(floor(u * steps) / steps, request.dtype);
}

Tensor integers(const Request& request, const Size& low, const Size& high) {
  if (!expect(low < high))
    raise(Error::RuntimeError, "random_ expects 'from' to be less than 'to', but got from={} >= to={}", describe(low),
          describe(high));
  if (request.dtype == DType::Bool && !expect(low >= 0 && high <= 2))
    raise(Error::RuntimeError, "random bools must lie in [0, 2)");
  check_fits(low, request.dtype);
  check_fits(high - 1, request.dtype);
  const Tensor bits = request.source.draw(Function::RandomBits, request.sizes, DType::Int64, request.device);
  return convert(remainder(bits, high - low) + low, request.dtype);
}

Tensor with_layout_like(const Tensor& drawn, const Tensor& model, const CreationOptions& options) {
  ResultType type = options.like(model);
  return options.finish(drawn.layout().same(type.layout) ? drawn : run_copy(drawn, std::move(type), options.device));
}

template <Tensor (*kDistribution)(const Request&)>
void define_standard(const OpTable& ops, const std::string& name) {
  ops.add(kFunction, name, with_options("*sizes, size=None, generator=None"), [](const OpArguments& a) {
    const CreationOptions options(a);
    return options.finish(
        kDistribution({{a, 2}, a.sizes(spread_or_named(a, 0)), options.dtype_or(default_dtype()), options.device}));
  });
  ops.add(kFunction, name + "_like", with_options("input, *, generator=None"), [](const OpArguments& a) {
    const Tensor model = a.tensor(0);
    const CreationOptions options(a, model);
    return with_layout_like(kDistribution({{a, 1}, model.sizes(), options.dtype_or(model.dtype()), options.device}), model,
                            options);
  });
}

// The arguments among `first` to `last` that were given. The first of them is `low`, which may be left out.
absl::InlinedVector<size_t, 3> given_among(const OpArguments& a, size_t first, size_t last) {
  absl::InlinedVector<size_t, 3> given;
  for (size_t i = first; i <= last; ++i) {
    if (a.given(i)) given.push_back(i);
  }
  if (given.size() < last - first)
    raise(Error::TypeError, "{}() is missing its argument '{}'", a.callee().name(), a.callee().parameter_name(last));
  return given;
}

Tensor randint_op(const OpArguments& a) {
  const CreationOptions options(a);
  const auto given = given_among(a, 0, 2);
  if (!sequence_items(a[given.back()])) a.reject(2, "a tuple of ints");
  const Request request{{a, 3}, a.sizes(given.back()), options.dtype_or(DType::Int64), options.device};
  return options.finish(integers(request, given.size() == 3 ? a.size_at(0) : Size(0), a.size_at(given[given.size() - 2])));
}

Tensor randint_like_op(const OpArguments& a) {
  const Tensor model = a.tensor(0);
  const CreationOptions options(a, model);
  const auto given = given_among(a, 1, 2);
  const Request request{{a, 3}, model.sizes(), options.dtype_or(model.dtype()), options.device};
  return with_layout_like(integers(request, given.size() == 2 ? a.size_at(1) : Size(0), a.size_at(given.back())), model, options);
}

Tensor randperm_op(const OpArguments& a) {
  const CreationOptions options(a);
  const Size count = a.size_at(0);
  const DType dtype = options.dtype_or(DType::Int64);
  const Tensor keys = RandomSource(a, 1).draw(Function::RandomBits, {count}, DType::Int64, options.device);
  check_fits(count - 1, dtype);
  return options.finish(convert(sorted_positions(keys, 0, count, false), dtype));
}

Tensor normal(const Request& request, const Tensor& mean, const Tensor& deviation) {
  if (!(deviation.is_number() ? expect(at_most(0, deviation.number())) : check_all(ge(deviation, 0)))) {
    raise(Error::RuntimeError, "normal expects std >= 0.0");
  }
  const WithoutGradients plain;
  return convert(request.floats(Function::RandomNormal) * deviation + mean, request.dtype);
}

Tensor normal_op(const OpArguments& a) {
  const Tensor mean = a.operand(0);
  const Tensor deviation = a.operand(1);
  const Tensor& model = mean.is_number() ? deviation : mean;
  if (model.is_number() != a.given(2))
    raise(Error::TypeError, "normal() takes a size where mean and std are both numbers, and only there");
  const CreationOptions options = model.is_number() ? CreationOptions(a) : CreationOptions(a, model);
  const Sizes sizes = a.given(2) ? a.sizes(2) : broadcast_sizes(mean.sizes(), deviation.sizes());
  return options.finish(normal({{a, 3}, sizes, options.dtype_or(default_dtype()), options.device}, mean, deviation));
}

Tensor uniform_values(const OpArguments& a, const Request& request) {
  const Scalar low = a.scalar(1).as_float();
  const Scalar high = a.scalar(2).as_float();
  if (!expect(at_most(low, high)))
    raise(Error::RuntimeError, "uniform_ expects to return a [from, to) range, but found from > to");
  const Tensor values =
      convert(request.floats(Function::RandomUniform) * ir::apply(ScalarOp::FloatSubtract, high, low) + low, request.dtype);
  // Rounding may reach the end that the range leaves out.
  return where(lt(values, full({}, high, request.dtype, request.device)), values, low);
}

Tensor normal_values(const OpArguments& a, const Request& request) { return normal(request, a.scalar(1), a.scalar(2)); }

// Never zero, so that a script may divide by it.
Tensor exponential(const Request& request) {
  const DType wide = runtime::arithmetic_type(request.dtype);
  const Tensor u = request.floats(Function::RandomUniform);
  return -log1p(-maximum(u, float_range(wide).epsilon / 2));
}

Tensor exponential_values(const OpArguments& a, const Request& request) {
  const Scalar rate = a.scalar(1);
  if (!expect(!at_most(rate, 0))) raise(Error::RuntimeError, "exponential_ expects lambda > 0.0");
  return exponential(request) / rate;
}

Tensor coins(const Request& request, const Tensor& chance) {
  const bool valid = chance.is_number() ? expect(at_most(0, chance.number()) && at_most(chance.number(), 1))
                                        : chance.is_floating() && check_all(ge(chance, 0) & le(chance, 1));
  if (!valid) raise(Error::RuntimeError, "bernoulli expects float probabilities in [0, 1]");
  const DType wide = request.dtype == DType::Float64 ? DType::Float64 : DType::Float32;
  return convert(lt(request.source.draw(Function::RandomUniform, request.sizes, wide, request.device), chance), request.dtype);
}

Tensor bernoulli_values(const OpArguments& a, const Request& request) { return coins(request, a.operand(1)); }

// Up to where the dtype holds every whole number.
Size default_bound(DType dtype) {
  if (dtype == DType::Bool) return 2;
  if (runtime::is_floating(dtype)) return static_cast<int64_t>(2 / float_range(dtype).epsilon) + 1;
  return dtype == DType::Int64 ? INT64_MAX : integer_range(dtype).largest + 1;
}

Tensor random_values(const OpArguments& a, const Request& request) {
  if (!a.given(1) && !a.given(2)) return integers(request, 0, default_bound(request.dtype));
  const auto given = given_among(a, 1, 2);
  return integers(request, given.size() == 2 ? a.size_at(1) : Size(0), a.size_at(given.back()));
}

// The generator is the last argument.
template <Tensor (*kValues)(const OpArguments&, const Request&)>
Value refill(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  assign(x, kValues(a, Request::like(x, {a, a.size() - 1})));
  return a[0];
}

// For each of `targets`, how many of the rising `bounds` in its row are at most it. The last bound is above every target.
Tensor binary_search(const Tensor& bounds, const Tensor& targets) {
  const int dim = bounds.rank() - 1;
  const Size last = bounds.size(dim) - 1;
  int64_t stride = 1;
  while (decide(last >= stride * 2)) stride *= 2;
  Tensor passed = zeros(targets.sizes(), DType::Int64, targets.device());
  for (; stride > 0; stride /= 2) {
    const Tensor probed = gather(bounds, dim, minimum(passed + (stride - 1), last));
    passed = where(le(probed, targets), passed + stride, passed);
  }
  return minimum(passed, last);
}

Tensor multinomial_op(const OpArguments& a) {
  const Tensor given = alias(a.tensor(0));
  const Size count = a.size_at(1);
  const bool replacement = a.flag(2);
  if (given.rank() < 1 || given.rank() > 2 || !given.is_floating())
    raise(Error::RuntimeError, "multinomial expects a 1-D or 2-D float tensor");
  const int dim = given.rank() - 1;
  if (!expect(count > 0)) raise(Error::RuntimeError, "cannot sample n_sample <= 0 samples");
  if (!replacement && !expect(count <= given.size(dim))) {
    raise(Error::RuntimeError, "cannot sample n_sample > prob_dist.size(-1) samples without replacement");
  }
  const Tensor weights = convert(given, DType::Float64);
  if (!check_all(ge(weights, 0) & lt(weights, HUGE_VAL)))
    raise(Error::RuntimeError, "probability tensor contains either `inf`, `nan` or element < 0");
  if (!expect(weights.size(dim) > 0) || !check_all(gt(sum(weights, {dim}), 0))) {
    raise(Error::RuntimeError, "invalid multinomial distribution (sum of probabilities <= 0)");
  }
  Request request = Request::like(weights, {a, 3});
  // The order in which exponential clocks with these rates ring is a sample without replacement.
  if (!replacement) return sorted_positions(weights / exponential(request), dim, count, true);
  request.sizes[dim] = count;
  const Tensor bounds = cumsum(weights, dim);
  return binary_search(bounds, request.floats(Function::RandomUniform) * narrow(bounds, dim, bounds.size(dim) - 1, 1));
}

}  // namespace

void define_sampling(const OpTable& ops) {
  define_standard<standard_uniform>(ops, "rand");
  define_standard<standard_normal>(ops, "randn");
  ops.add(kFunction, "randint", with_options("low=None, high=None, size=None, *, generator=None"), randint_op);
  ops.add(kFunction, "randint_like", with_options("input, low=None, high=None, *, generator=None"), randint_like_op);
  ops.add(kFunction, "randperm", with_options("n, *, generator=None"), randperm_op);
  ops.add(kFunction, "normal", with_options("mean, std=1.0, size=None, *, generator=None"), normal_op);
  ops.add(kCommon, "multinomial", "input, num_samples, replacement=False, *, generator=None", multinomial_op);
  ops.add(kCommon, "bernoulli", "input, p=None, *, generator=None",
          [](const OpArguments& a) { return coins(Request::like(a.tensor(0), {a, 2}), a.operand(a.given(1) ? 1 : 0)); });

  ops.add(kMethod, "uniform_", "input, a|from=0.0, b|to=1.0, *, generator=None", refill<uniform_values>);
  ops.add(kMethod, "normal_", "input, mean=0.0, std=1.0, *, generator=None", refill<normal_values>);
  ops.add(kMethod, "exponential_", "input, lambd=1.0, *, generator=None", refill<exponential_values>);
  ops.add(kMethod, "bernoulli_", "input, p=0.5, *, generator=None", refill<bernoulli_values>);
  ops.add(kMethod, "random_", "input, from=None, to=None, *, generator=None", refill<random_values>);
}

}  // namespace weft::frontend
