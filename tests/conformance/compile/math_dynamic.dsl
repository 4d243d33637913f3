# One graph serves every length, 0 and 1 included, and every value of a number, for each family of math ops.
# native
import weft
import weft.nn.functional as F
from support import fill, raises

w, v = fill(4, 4, seed=1), fill(4, seed=2)
attend = F.scaled_dot_product_attention


def labels(x):
    return weft.arange(x.size(0)) % 4


def heads(x):
    return x.unflatten(1, (2, 2)).transpose(0, 1)[None]


def in_place(x, k):
    y = x * 1
    y[:, 1].mul_(k)
    return y.add_(v, alpha=k).tanh_()


CASES = {
    "broadcasts": lambda x, k: v[None] * x + x[:, :1] - x.sum(0, keepdim=True) / k,
    "powers": lambda x, k: x.abs() ** k + k**x,
    "selections": lambda x, k: weft.where(x > 0, x, k).clamp(max=k).masked_fill(x < -0.5, k),
    "blends": lambda x, k: x.lerp(v, k).addcmul(x, v, value=k).addcdiv(x, v, value=k),
    "divisions": lambda x, k: x % k + x.div(k, rounding_mode="floor") + labels(x)[:, None] // 2,
    "derived": lambda x, k: x.atan2(v) + x.asin() + x.erfinv(),
    "in place": in_place,
    "sums": lambda x, k: x.sum(0) + x.sum() + x.mean(1).sum(),
    "means": lambda x, k: x - x.mean(0) + x.mean(),
    "extremes": lambda x, k: x.amax(1) + x.min(1).values + x.argmax(1),
    "spreads": lambda x, k: x.var(1) + x.std(1) + x.norm(dim=1) + x.norm(),
    "spread along the length": lambda x, k: x * x.var(0, correction=0),
    "running sums": lambda x, k: x.cumsum(0) + x.cumsum(1),
    "products of elements": lambda x, k: x.prod(0) + x.cumprod(1),
    "softmax": lambda x, k: x.softmax(0) + x.log_softmax(1) + x.logsumexp(1, keepdim=True),
    "matmul": lambda x, k: (x @ w) @ x.t() @ x + (x @ v)[:, None],
    "batches": lambda x, k: x.view(-1, 2, 2) @ x.view(-1, 2, 2).mT @ w[:2, :2],
    "addmm": lambda x, k: weft.addmm(v, x, w, beta=k, alpha=k),
    "linear": lambda x, k: F.linear(x.view(-1, 2, 2), w[:, :2], v) + F.linear(x[None], w, v)[0, :, None],
    "einsum": lambda x, k: weft.einsum("ai,bi,bj->aj", x, x, x) + weft.einsum("ai,i->ai", x, v),
    "activations": lambda x, k: F.gelu(x) + F.silu(x) + F.softplus(x, k) + F.leaky_relu(x, k),
    "dropout": lambda x, k: F.dropout(x, k / 4),
    "norms": lambda x, k: F.layer_norm(x, (4,), v, v, k) + F.rms_norm(x, (4,), v, k) + F.normalize(x),
    "embedding": lambda x, k: F.embedding(labels(x), w * x.sum(), 1) + F.one_hot(labels(x), 4),
    "cross_entropy": lambda x, k: F.cross_entropy(x, labels(x)),
    "smoothed": lambda x, k: F.cross_entropy(x, labels(x), v.abs(), label_smoothing=k / 4, reduction="none"),
    "losses": lambda x, k: F.mse_loss(x, x.sin()) + F.binary_cross_entropy_with_logits(x, x.abs(), pos_weight=v),
    "attention": lambda x, k: attend(heads(x), heads(x), heads(x), is_causal=True, scale=k),
    "attention to a cache": lambda x, k: attend(heads(w), heads(x)[:, :1], heads(x)[:, 1:], enable_gqa=True),
    "masked attention": lambda x, k: attend(x, x, x, labels(x)[:, None] >= labels(x), dropout_p=0.25),
    "grouped_mm": lambda x, k: F.grouped_mm(x, weft.stack([w, -w]), offs=(weft.arange(2) * x.size(0)).int()),
}

for name, case in CASES.items():

    def step(x, k):
        y = case(x, k)
        return y.detach(), weft.autograd.grad(y.square().sum(), x)[0]

    compiled = weft.compile(step, fullgraph=True, dynamic=True)
    for length, k in [(5, 0.7), (19, 1.3), (1, 2.0), (0, 0.5), (3, 1.0)]:
        results = []
        for call in (step, compiled):
            weft.manual_seed(length)
            x = fill(length, 4, grad=True)
            results.append(call(x, k))
        weft.testing.assert_close(*results, rtol=1e-4, atol=1e-4, equal_nan=True, msg=f"{name} at {length}")
    print(name, weft.stats(compiled).compiles)

checked = weft.compile(lambda x: weft._check(x.nonzero().size(0) < 3, lambda: "too many") or x * 2, fullgraph=True)
assert checked(weft.eye(2)).sum() == 4
assert raises(RuntimeError, checked, weft.ones(2, 2)) == "too many"
