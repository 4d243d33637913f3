# Every gradient rule of the math ops against finite differences in float64, to first and second order.
import math

import weft
import weft.nn.functional as F
from support import fill
from weft.autograd import grad, gradcheck


def leaf(*shape, seed=0, scale=1.0, shift=0.0):
    return (fill(*shape, seed=seed + sum(shape), dtype=weft.float64) * scale + shift).requires_grad_()


def check(name, fn, *inputs):
    def slopes(*leaves):
        y = fn(*leaves)
        return grad((y + fill(*y.shape, seed=50, dtype=y.dtype)).square().sum(), leaves, create_graph=True)

    print(name, gradcheck(fn, inputs, raise_exception=False), gradcheck(slopes, inputs, raise_exception=False))


x, y, z = leaf(2, 3), leaf(3, seed=1), leaf(2, 1, seed=2)
positive = leaf(3, seed=3, shift=2.0)
for name in "abs neg square exp exp2 expm1 sin cos tan tanh erf sigmoid relu sign floor nan_to_num frac".split():
    check(name, getattr(weft, name), y)
for name in "sinh cosh asin acos atan asinh atanh erfinv".split():
    check(name, lambda y: getattr(weft, name)(y * 0.9), y)
for name in "acosh reciprocal sqrt rsqrt log log2 log10 log1p".split():
    check(name, getattr(weft, name), positive)
for name in "add sub mul div remainder fmod maximum minimum logaddexp atan2 hypot copysign fmax".split():
    check(name, getattr(weft, name), x, y)
check("alpha", lambda x, y: x.add(y, alpha=3) * x.sub(y, alpha=0.5), x, y)
check("numbers", lambda y: (2 - y) * (3 / y) + 2**y + y % 0.3, y)
check("xlogy", weft.xlogy, x, positive)
check("pow", weft.pow, positive, x)
for exponent in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.7):
    check(f"pow {exponent}", lambda p: p**exponent, positive)
check("clamp", lambda x: x.clamp(-0.3, 0.4), x)
check("clamp by tensors", lambda x, y, z: x.clamp(y * 0.5, z * 0.5 + 0.2), x, y, z)
check("where", lambda x, y: weft.where(x > 0, x, y), x, y)
check("masked_fill", lambda x, s: x.masked_fill(x > 0, s), x, leaf())
check("lerp", weft.lerp, x, y, z)
check("addcmul", lambda x, y, z: weft.addcmul(x, y, z, value=2), x, y, z)
check("addcdiv", lambda x, y, p: weft.addcdiv(x, y, p, value=2), x, y, positive)
check("in place", lambda x, y: (x * 1).mul_(y).sin_().div_(y + 2).pow_(2).clamp_(max=0.01).lerp_(x, y), x, y)

for name in "sum mean prod amax amin var std logsumexp cumsum cumprod softmax log_softmax".split():
    check(name, lambda x: getattr(weft, name)(x, 1) * getattr(weft, name)(x, 0).sum(), x)
check("max", lambda x: x.max(1).values * x.min(), x)
check("var_mean", lambda x: weft.stack(weft.var_mean(x, 0)), x)
for order in (1, 2, 3, 0.5, -1, math.inf, -math.inf):
    check(f"norm {order}", lambda x: x.norm(order, dim=1), x)
with_zeros = weft.tensor([[2.0, 0.0, 3.0], [0.0, 5.0, 0.0]], dtype=weft.float64, requires_grad=True)
check("prod with zeros", lambda v: v.prod(1), with_zeros)
check("cumprod with zeros", lambda v: v.cumprod(1), with_zeros)

w, batch = leaf(3, 2, seed=4), leaf(2, 2, 3, seed=5)
for name, a, b in [
    ("matrices", x, w),
    ("vectors", y, positive),
    ("batch", batch, w),
    ("to batch", w, batch),
    ("mv", batch, y),
]:
    check("matmul " + name, weft.matmul, a, b)
check("broadcast batches", lambda a, b: a[:, None] @ b.mT, batch, batch.detach().flip(0).requires_grad_())
check("addmm", lambda z, x, w: weft.addmm(z, x, w, beta=2, alpha=0.5), z, x, w)
check("baddbmm", lambda z, b: weft.baddbmm(z, b, b.mT), z, batch)
check("outer", weft.outer, y, positive)
check("einsum", lambda b, w: weft.einsum("iij,jk->kj", b, w), batch, w)
check("linear", F.linear, batch, x, leaf(2))
check("embedding", lambda w: F.embedding(weft.tensor([[2, 0], [2, 1]]), w), w)

for name in "gelu silu softplus leaky_relu elu logsigmoid mish hardtanh relu6 normalize selu celu hardswish".split():
    check(name, getattr(F, name), x)
check("gelu by tanh", lambda x: F.gelu(x, approximate="tanh"), x)
check("glu", lambda w: F.glu(w), w)
check("cosine_similarity", F.cosine_similarity, x, y)
check("layer_norm", lambda x, g, b: F.layer_norm(x, (3,), g, b), x, positive, y)
check("rms_norm", lambda x, g: F.rms_norm(x, (3,), g, 1e-3), x, positive)

labels, weights = weft.tensor([2, -100]), positive.detach()
for how in ("mean", "none"):
    check("cross_entropy", lambda x: F.cross_entropy(x, labels, reduction=how), x)
    check("smoothed", lambda x: F.cross_entropy(x, labels.abs() % 3, weights, reduction=how, label_smoothing=0.1), x)
    check("nll_loss", lambda x: F.nll_loss(x, labels, weights, reduction=how), x)
other = leaf(2, 3, seed=6, scale=0.4, shift=0.5)
for name in "cross_entropy mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy_with_logits".split():
    check(name, getattr(F, name), x, other)
check("probabilities", lambda x, t: F.binary_cross_entropy(x.sigmoid(), t) + F.kl_div(x, t, reduction="sum"), x, other)
check("attention", lambda q, k, v, b: F.scaled_dot_product_attention(q, k, v, b), x, other, z, leaf(2, 2))
