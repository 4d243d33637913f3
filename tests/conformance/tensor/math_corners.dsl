# The math ops at their corners: which dtypes they take, what they raise, and gradients at ties and at zero.
import math

import weft
import weft.nn.functional as F
from support import both, fill, ints, raises, show

flags, n, f = weft.tensor([True, False]), weft.tensor([1, 2]), weft.tensor([1.0, 2.0])
low, byte, empty = f.bfloat16(), n.to(weft.uint8), weft.zeros(0, 3)

for refused in [
    lambda: -flags,
    lambda: flags.relu(),
    lambda: n - flags,
    lambda: n.add(n, alpha=0.5),
    lambda: f.add(f, alpha=True),
    lambda: byte.clamp(max=300),
    lambda: f.half().masked_fill(flags, -1e9),
    lambda: n.clone().sqrt_(),
    lambda: f.clamp(),
    lambda: f.lerp(f.double(), 0.5),
    lambda: n.addcdiv(n, n),
    lambda: f.masked_fill(n, 0),
    lambda: f.masked_fill(flags, f),
    lambda: weft.where(n, f, f),
    lambda: f.div(f, rounding_mode="up"),
    lambda: flags.argmax(),
    lambda: n.var(),
    lambda: n.norm(),
    lambda: empty.amax(),
    lambda: empty.norm(math.inf),
    lambda: f @ weft.tensor(1.0),
    lambda: F.gelu(f, approximate="fast"),
    lambda: F.layer_norm(f, (2,), low),
    lambda: F.rms_norm(f, (3,)),
    lambda: F.linear(f, f[None], f.double()[:1]),
    lambda: F.cross_entropy(f[None], n.int()[:1]),
    lambda: F.one_hot(n.int()),
    lambda: F.one_hot(n[:0]),
    lambda: F.one_hot(-n, 3),
    lambda: F.embedding(f, f[None]),
    lambda: weft.allclose(f, n),
    lambda: F.scaled_dot_product_attention(f[None], low[None], f[None]),
    lambda: weft.einsum("i->j", f),
    lambda: weft.einsum("i,j", f),
    lambda: weft.einsum("ij", f),
    lambda: weft.einsum("i->ii", f),
]:
    raises(RuntimeError, refused)
for refused in [
    lambda: flags.abs(),
    lambda: flags // flags,
    lambda: f & f,
    lambda: f << 1,
    lambda: n.softmax(0),
    lambda: F.silu(n),
]:
    raises(NotImplementedError, refused)
for refused in [
    lambda: ~f,
    lambda: f + "1",
    lambda: None * f,
    lambda: f < None,
    lambda: weft.maximum(f, 1),
    lambda: weft.pow(2, 3),
]:
    raises(TypeError, refused)
for refused in [
    lambda: empty.argmax(),
    lambda: empty.max(0),
    lambda: F.cross_entropy(f[None], n[1:]),
    lambda: F.embedding(n, f[None]),
]:
    raises(IndexError, refused)
for refused in [lambda: F.nll_loss(f[None], n), lambda: F.binary_cross_entropy_with_logits(f, f[:1])]:
    raises(ValueError, refused)
show("foreign operands", f == None, f != "f")  # noqa: E711

both("bools", lambda b: (b.sign(), b**2, b.square(), b.clamp(0, 1), b.add(b, alpha=2), *b.max(0), b.isnan()), flags)
both("bytes", lambda u: (u + 300, u == 257, u < 300, u.any(), u.all(0), u.sum(dtype=weft.int32)), byte)
both(
    "integers",
    lambda n: (n**-n, (-2) ** n, n.masked_fill(n > 1, 0.5), n.logsumexp(0), n.mean(dtype=weft.float), n @ n),
    n,
)
both(
    "numbers first",
    lambda f: (weft.mul(2, f), weft.remainder(3, f), weft.where(f > 1, 1, 2.0), weft.rsub(f, 1, alpha=2)),
    f,
)
both(
    "numbers beside 16 bits", lambda h: ((h * 0.1 == 0.1), (h * 1.00393).float(), (h.half() * 1e-3 * 1e5).long()), low
)
both("norms", lambda f: (f.norm(0), f.norm(-math.inf), f.norm(-1), f.norm("fro"), f.norm(dtype=weft.float64)), f)
both(
    "corrections",
    lambda f: (f.var(True), f.var(False), f.var(0, False, True), f.var(correction=0.5), f.var(correction=3)),
    f,
)
both("no dimensions named", lambda f: (f.sum(()), f.amax(()), f.any(()), f.argmax(keepdim=True), f.sum(axis=0)), f)
both(
    "neighbours",
    lambda m: (m.clip(-0.2, 0.2), m.clamp_min(0), m.clamp_max(0), m.round(decimals=1), (m > 0).count_nonzero(1)),
    fill(2, 3),
)
both(
    "close",
    lambda v: (v.isclose(v), v.isclose(v * 1.01, rtol=0.02), v.isclose(v, equal_nan=True), v.isclose(-v)),
    weft.tensor([1.0, math.inf, math.nan]),
)
show("equal", weft.equal(f, n), weft.equal(f, f[:1]), weft.allclose(f, f + 1e-7), weft.equal(empty, empty))
show(
    "promotion",
    weft.result_type(n, 2.0),
    weft.result_type(low, weft.tensor(1.0)),
    weft.promote_types(weft.half, weft.bfloat16),
)

leaf, zeros = f.clone().requires_grad_(), weft.zeros(2, requires_grad=True)
both("at the bounds", lambda x, lo, hi: (x.clamp(1, 2), x.clamp(lo, hi)), leaf, leaf, leaf)
both("at zero", lambda z: (z.std(), F.leaky_relu(z), z.norm(3), F.logsigmoid(z), F.elu(z)), zeros)
both("zero to a power", weft.pow, zeros, weft.tensor([0.0, 2.0], requires_grad=True))
both("the NaN takes the gradient", lambda v: v.max(), weft.tensor([math.nan, 1.0], requires_grad=True))

x, w = fill(2, 3, 4, grad=True), fill(5, 4, seed=1, grad=True)
both("linear by a vector", lambda x, w: (F.linear(x, w[0]), F.linear(x.transpose(0, 1), w, w[:, 0])), x, w)
both("einsum broadcasts", lambda x, w: weft.einsum("...ij,...j->i...", [x[:, :, :1], w[:2]]), x, w)
both(
    "smoothing with weights",
    lambda z, t: F.cross_entropy(z, t, fill(3) + 2, label_smoothing=0.3, ignore_index=1),
    x,
    ints(2, 4, high=3),
)
both(
    "a masked class",
    F.cross_entropy,
    weft.tensor([[1.0, -math.inf], [-math.inf, 2.0]], requires_grad=True),
    weft.tensor([0, -100]),
)
attend = F.scaled_dot_product_attention
blind = weft.tensor([[True, False, True], [False, False, False], [True, True, True]])
both(
    "a row that sees nothing", lambda x: (attend(x, x, x, blind), attend(x.double(), x.double(), x.double(), blind)), x
)
both("keys broadcast", lambda x, w: attend(x[None, :, None], w, w[None]), x, w)


def curvature(x):
    return weft.autograd.grad(attend(x, x * 2, x, is_causal=True).square().sum(), x, create_graph=True)[0]


both("attention twice", curvature, x)
