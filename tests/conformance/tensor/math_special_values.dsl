# Values and gradients at NaN, the infinities, both zeros and the ends of each function's domain.
import math

import weft
import weft.nn.functional as F

inf, nan = math.inf, math.nan
POINTS = [nan, inf, -inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 100.0, -100.0]
PAIRED = [nan, inf, -inf, 0.0, 1.5, -2.0]


def text(tensor, signed=False):
    words = []
    for n in tensor.flatten().tolist():
        is_negative_zero = signed and n == 0 and math.copysign(1, n) < 0
        words.append("minus0" if is_negative_zero else f"{n + 0.0:.4e}" if isinstance(n, float) else str(n))
    return " | ".join(words)


def study(name, fn, *inputs, signed=False):
    def step(*leaves):
        y = fn(*leaves)
        return y.detach(), *weft.autograd.grad(y.sum(), leaves)

    leaves = [x.clone().requires_grad_() for x in inputs]
    results, compiled = step(*leaves), weft.compile(step, fullgraph=True)(*leaves)
    print(name + ":", text(results[0], signed))
    for gradient in results[1:]:
        print(name, "gradient:", text(gradient))
    if not all([weft.allclose(a, b, atol=1e-6, equal_nan=True) for a, b in zip(results, compiled)]):
        print(name, "differs when compiled:", [text(tensor) for tensor in compiled])
    if signed and text(results[0], True).count("minus0") != text(compiled[0], True).count("minus0"):
        print(name, "has other zeros when compiled:", text(compiled[0], True))


x = weft.tensor(POINTS)
UNARY = """abs neg sign reciprocal square sqrt rsqrt exp2 expm1 log log2 log10 log1p sin cos tan tanh asin acos atan
asinh acosh atanh erf erfinv sigmoid relu floor ceil round trunc frac nan_to_num"""
for name in UNARY.split():
    study(name, getattr(weft, name), x, signed=name not in ("relu", "sigmoid", "frac"))
for name in "sinh cosh exp".split():
    study(name, getattr(weft, name), x[:9], signed=True)
for exponent in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 2.5):
    study(f"pow {exponent}", lambda x: x**exponent, x)
study("2 to the", lambda x: 2**x, x)
study("clamp", lambda x: x.clamp(-1, 1), x)
study("clamp to NaN", lambda x: x.clamp(min=nan), x)
print("signbit:", text(x[1:].signbit()))
for (
    name
) in "silu softplus leaky_relu elu selu celu logsigmoid mish hardtanh hardswish hardsigmoid softsign gelu".split():
    study(name, getattr(F, name), x[3:])
    print(name, "of NaN:", text(getattr(F, name)(x[:1])))
study("tanh gelu", lambda x: F.gelu(x, approximate="tanh"), x[3:])

a, b = weft.tensor(PAIRED).repeat_interleave(6), weft.tensor(PAIRED).repeat(6)
for name in "div remainder fmod pow maximum minimum fmax fmin atan2 hypot xlogy".split():
    study(name, getattr(weft, name), a, b)
print("logaddexp:", text(a.logaddexp(b)))
print("copysign:", text(a[::6].copysign(-b[1:6, None]), signed=True))
for mode in ("floor", "trunc"):
    study(mode, lambda a, b: a.div(b, rounding_mode=mode), a, b)
study("lerp", lambda a, b: a.lerp(b, 0.25), a, b)
study("clamp by a tensor", lambda a, b: a.clamp(min=b), a, b)
zeros = weft.tensor([0.0, -0.0])
study("atan2 of zeros", weft.atan2, zeros[:, None], zeros, signed=True)

rows = weft.stack([a, b], 1)
for name in "sum nansum mean amax amin var std logsumexp cumsum softmax log_softmax".split():
    study(name, lambda r: getattr(r, name)(1), rows)
for order in (1, 2, inf):
    print("norm", order, text(rows.norm(order, 1)))
print("nanmean:", text(rows.nanmean(1)))
study("max", lambda r: r.max(1).values, rows)
study("median", lambda r: r.median(1).values, rows)
study("prod", lambda r: r.prod(1), rows[21:24])
study("cross_entropy", lambda r: F.cross_entropy(r, weft.zeros(36).long(), reduction="none"), rows)
study("with logits", lambda x: F.binary_cross_entropy_with_logits(x, weft.full((8,), 0.25), reduction="none"), x[3:])
edges = weft.tensor([0.0, 0.5, 1.0])
study(
    "binary_cross_entropy",
    lambda p: F.binary_cross_entropy(p.repeat(3), edges.repeat_interleave(3), reduction="none"),
    edges,
)
study("logit", weft.logit, edges)
study("kl_div", lambda p: F.kl_div(p, edges, reduction="none"), edges)
