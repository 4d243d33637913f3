# The less common arguments and spellings of the math ops.
import math

import weft
import weft.nn.functional as F
from support import both, fill, ints, raises, show

x, v, w = fill(2, 3, grad=True), fill(3, seed=1, grad=True), fill(3, 2, seed=2, grad=True)
both(
    "keywords",
    lambda x, v: (weft.add(input=x, other=v), x.pow(exponent=2), x.max(other=v), weft.sum(input=x, dim=0)),
    x,
    v,
)
both(
    "more keywords",
    lambda x, w: (x.matmul(other=w), x.mm(mat2=w), x.softmax(dim=0), x.lerp(end=x * 2, weight=0.5)),
    x,
    w,
)
both(
    "tensors as numbers",
    lambda x, k: (x.add(x, alpha=k), x.addcmul(x, x, value=k), x.clamp(max=k), x**k),
    x,
    weft.tensor(2.0),
)
both(
    "sizes as dimensions",
    lambda x: (x.sum(weft.Size([0])), x.mean(list(range(2))), x.logsumexp([0, 1]), x.norm(dim=[1])),
    x,
)
both(
    "numpy spellings", lambda x: (x.mean(axis=1, keepdims=True), x.argmax(axis=0), x.std(axis=1), x.norm(dim=None)), x
)
both("pairs", lambda x: (*weft.var_mean(x, 1), *weft.std_mean(x, correction=0), *x.detach().aminmax(dim=1)), x)
both(
    "dtype first",
    lambda n: (n.softmax(0, dtype=weft.float), n.cumsum(0, dtype=weft.int32), n.prod(dtype=weft.double)),
    ints(3, high=9),
)
both("diff", lambda x: (x.diff(), weft.diff(x, 2), x.diff(dim=0, prepend=x[:1] * 2, append=x), (x > 0).diff()), x)
both(
    "tensordot",
    lambda x, w: (weft.tensordot(x, w, 1), weft.tensordot(x, w, ([0, 1], [1, 0])), weft.tensordot(x, w[0], 0)),
    x,
    w,
)
both(
    "small products",
    lambda x, v, w: (x.inner(v), weft.addmv(x[:, 0], x, v, beta=2), (x @ w).trace(), x.mv(v)),
    x,
    v,
    w,
)
both("median", lambda x: (x.median(), *x.median(1), *weft.median(x, 0, keepdim=True)), x)
both("isin", lambda n: (weft.isin(n, n[:2]), weft.isin(n, 3, invert=True), weft.isin(1, n)), ints(7, high=5))
both("logit", lambda x: x.logit(eps=0.1), x)

both(
    "softplus",
    lambda x: (F.softplus(x, 2, 1), F.softplus(x, beta=-1), F.leaky_relu(x, -2), F.elu(x, 0.5), F.celu(x, 2)),
    x,
)
both("softmin", lambda x: (F.softmin(x, 1), F.tanhshrink(x), F.threshold(x, 0.1, 5), F.hardtanh(x, 0, 0.3)), x)
both("normalize", lambda x: (F.normalize(x, 1), F.normalize(x, math.inf, 0), F.normalize(x, dim=(0, 1), eps=9)), x)
both(
    "layer_norm",
    lambda x, v: (F.layer_norm(x, [3], bias=v, eps=0.5), F.layer_norm(x, x.shape, x), weft.rms_norm(x, [2, 3])),
    x,
    v,
)
both(
    "group_norm",
    lambda y, g: (F.group_norm(y, 2, g, g * 2), F.group_norm(y, 1, eps=0.1)),
    fill(2, 4, 3, grad=True),
    fill(4, grad=True),
)
rows = weft.tensor([2, 0, 2, 1])
both("padding_idx", lambda w: (F.embedding(rows, w, padding_idx=-1), F.embedding(rows.int(), w, 0)), w)
both("scale_grad_by_freq", lambda w: F.embedding(rows, w, scale_grad_by_freq=True), w)
both("max_norm", lambda w: (F.embedding(rows[:3], w, max_norm=0.5, norm_type=1), w), w.detach())
both("one_hot", lambda n: (F.one_hot(n), F.one_hot(n[0], 4), F.one_hot(n[:0], 2)), rows)

labels, weights = weft.tensor([2, 0]), fill(3).abs() + 0.5
for how in ("none", "sum", "mean"):
    both(
        "classes " + how,
        lambda x: F.cross_entropy(x, labels, weights, ignore_index=0, reduction=how, label_smoothing=0.2),
        x,
    )
    both(
        "probabilities " + how,
        lambda x, t: F.cross_entropy(x, t.softmax(1), weights, reduction=how, label_smoothing=0.2),
        x,
        x * 2,
    )
    both(
        "nll_loss " + how,
        lambda y: F.nll_loss(y, ints(2, 2, 2, high=3), weights, reduction=how),
        fill(2, 3, 2, 2, grad=True),
    )
    both(
        "with logits " + how,
        lambda x, t: F.binary_cross_entropy_with_logits(x, t, weights, reduction=how, pos_weight=weights),
        x,
        x.abs(),
    )
    both("binary " + how, lambda x, t: F.binary_cross_entropy(x.sigmoid(), t, weights, reduction=how), x, x.abs())
    both("weighted mse " + how, lambda x, t: F.mse_loss(x, t, reduction=how, weight=weights.expand(2, 3)), x, x * 3)
for how in ("batchmean", "sum"):
    both(
        "kl_div " + how,
        lambda x, t: (F.kl_div(x, t.exp(), reduction=how), F.kl_div(x, t, reduction=how, log_target=True)),
        x,
        x * 2,
    )
both(
    "older reductions",
    lambda x: (F.mse_loss(x, x * 2, size_average=False), F.cross_entropy(x, labels, reduce=False)),
    x,
)
raises(RuntimeError, F.binary_cross_entropy, x + 2, x.abs())
raises(ValueError, lambda: F.mse_loss(x, x, reduction="batchmean"))
raises(ValueError, F.dropout, x, 1.5)

hard = F.gumbel_softmax(x, tau=0.5, hard=True)
show("gumbel_softmax", hard.sum(1), hard.amax(1), hard.requires_grad, F.gumbel_softmax(x, dim=0).sum(0))
show("printed", repr(x.detach().cpu().round().max(1)), divmod(7, 2), sum([v, v]), abs(v) >= 0)


def running(v):
    return *v.cummax(0), *weft.cummin(v, -1), *v.long().cummax(0), v[0].cummax(0).indices


both("running extremes", running, weft.tensor([1.0, 3.0, 3.0, 0.0, 4.0], requires_grad=True))
show("running extremes of NaN", *weft.tensor([1.0, math.nan, 3.0, math.nan]).cummax(0))


def over_lists(x, v):
    tensors, others = [x, v], weft._foreach_mul([x, v], [2, 3])
    weft._foreach_add_(tensors, others, alpha=0.5)
    weft._foreach_addcmul_(tensors, others, others, 0.1)
    weft._foreach_lerp_(tensors, others, 0.25)
    return x, v, *weft._foreach_norm(others, 1), *weft._foreach_sqrt(weft._foreach_abs(tensors))


both("foreach", over_lists, x.detach(), v.detach())
raises(RuntimeError, weft._foreach_add, [x, v], [x])
