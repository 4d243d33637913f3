# The ops that the DTensor sweeps try, on sizes that two or three ranks share unevenly, or not at all.
import weft
import weft.nn.functional as F
from sharded import values
from support import ints

A, B, ROW, COLUMN = values(5, 3), values(5, 3, seed=10), values(3, seed=20), values(5, 1, seed=30)
THIN, CUBE, EVEN, NUMBER = values(1, 4), values(2, 5, 3), values(6, 12), values(seed=3)
RIGHT, WEIGHT, BIAS = values(3, 4, seed=40), values(4, 3, seed=50), values(4, seed=60)
SHARES = ROW.detach() + 2
CLASSES, PICKS, TOKENS = ints(5, high=3), ints(5, 3, high=3, seed=1), ints(2, 3, high=5, seed=2)
QUERY, KEY, VALUE = values(2, 12, 3, 2), values(2, 6, 5, 2, seed=1), values(2, 6, 5, 2, seed=2)


def written(write):
    def run(x, *others):
        y = x * 1
        write(y, *others)
        return y

    return run


def seeded(fn):
    def run(*inputs):
        weft.manual_seed(5)
        return fn(*inputs)

    return run


def set_row(y, row):
    y[1] = row


def set_columns(y, column):
    y[:, 1:] = column


def set_by_mask(y):
    y[y > 0.1] = 2.0


def set_by_index(y, classes, row):
    y[classes[:1]] = row


def add_to_rows(y, b):
    y[1:4] += b[:3]
    y *= b


class Cube(weft.autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.save_for_backward(x, factor)
        return x**3 * factor, x.sum(0)

    @staticmethod
    def backward(ctx, gradient, other):
        x, factor = ctx.saved_tensors
        return 5 * x * x * gradient * factor + other, (gradient * x).sum(0)


def hooked(a, b):
    y = a @ b
    y.register_hook(lambda gradient: gradient.cumsum(0))
    return y.sin()


def second_order(a, b):
    first = weft.autograd.grad((a @ b).sin().sum() + (a * b.sum(1)).pow(3).mean(), [a, b], create_graph=True)
    return first[0] * a, first[1].square()


POINTWISE = [
    ("arithmetic", lambda a, b: (a + b, a - b, a * b, a / (b + 3), -a, 2 - a, 1 / (a + 3), a * a, a / 2), A, B),
    ("broadcasts", lambda a, r, c, n: (a * r + c, r * c, n * a, c - n, a.addcmul(r, c, value=2)), A, ROW, COLUMN, NUMBER),
    ("a size of one", lambda t, b: (t * b, t + t, t.expand(3, 4) * b), THIN, BIAS),
    ("choices", lambda a, b: (weft.where(a > b, a, b), a.clamp(-0.5, 0.5), a.masked_fill(b > 0, 1), weft.max(a, b)), A, B),
    ("activations", lambda a: (F.gelu(a), F.silu(a * 1, inplace=True), a.abs().sqrt(), (a * 4).long(), a.clone()), A),
    ("in place", written(lambda y, r, b: y.add_(r).mul_(b).sub_(b, alpha=2).tanh_()), A, ROW, B),
    ("copy", written(lambda y, b, r: y.copy_(b + y).t()[0].copy_(r[0])), A, B, ROW),
    ("likes", lambda a: (weft.ones_like(a), weft.full_like(a, 3), a.new_zeros(2, 3), a.new_full((5, 3), 2.0)), A),
    ("random", seeded(lambda a: (weft.rand_like(a), weft.randn_like(a), F.dropout(a, 0.5), weft.randint_like(a, 9))), CUBE),
    ("random fills", seeded(lambda a: (a.detach().clone().normal_(), a.detach().t().clone().uniform_(-1, 1))), A),
]

REDUCTIONS = [
    (f"{name} over {dims}", lambda x, name=name, dims=dims: [getattr(x, name)(dim, keepdim=dim == 0) for dim in dims], x)
    for name in ("sum", "mean", "amax", "amin", "logsumexp", "var", "std")
    for x, dims in ((CUBE, (0, 1, (0, -1))), (THIN, (1, (0, 1))))
] + [
    ("whole reductions", lambda a: (a.sum(), a.mean(), a.max(), a.min(), a.prod(), a.norm(), a.var(), a.argmax()), THIN),
    ("without gradients", lambda a: (a.amax(0), a.amin(), a.max(), a.norm(float("inf")), (a * 9).long().amin(0)), THIN.detach()),
    ("positions", lambda a: (*a.max(0), *a.min(1, keepdim=True), a.argmin(1), a.prod(0), *weft.var_mean(a, 0)), A),
    ("norms", lambda a: (a.norm(1, 0), a.norm(3, 1, True), a.norm(float("inf"), 0), weft.linalg.norm(a), F.normalize(a)), A),
    ("truth", lambda a: ((a > 0.7).any(0), (a > -0.9).all(1), (a > 5).any(), (a > 0).sum(), (a > 0).count_nonzero(0)), A),
    ("running", lambda a: (a.cumsum(0), a.softmax(1), a.log_softmax(0), *a.sort(0), *a.topk(2)), A),
]

SHAPES = [
    ("uneven views", lambda c: (c.view(10, 3), c.flatten(1), c.reshape(-1), c.unsqueeze(1), c.view(2, 1, 5, 3).squeeze()), CUBE),
    ("even views", lambda e: (e.view(6, 6, 2), e.flatten(), e.unflatten(0, (3, 2)), e.t().reshape(4, 18), e.view(12, 6)), EVEN),
    ("views of one row", lambda t: (t.view(4), t.view(4, 1), t.squeeze(0), t.view(1, 1, 2, 2), t.view_as(t)), THIN),
    ("permutations", lambda c: (c.permute(2, 0, 1), c.mT, c.movedim(0, 2), c.transpose(0, 1).contiguous().view(-1)), CUBE),
    ("pieces", lambda c: (*c.chunk(2, 1), *c.split([1, 2], 2), *c.unbind(), c.narrow(1, 1, 2), c.select(2, 1), *c), CUBE),
    ("joins", lambda a, b: (weft.cat([a, b]), weft.cat([a, b, a], 1), weft.stack([a, b], 1), weft.hstack([a, b])), A, B),
    ("repeats", lambda e: (e.repeat(2, 1, 2), e.repeat_interleave(2, 0), e[:, None].expand(-1, 2, -1), e.tile(2)), EVEN),
    ("reorderings", lambda c: (c.flip(1), c.roll(1, 2), c.roll(2), c.tril(), F.pad(c, (0, 0, 1, 1)), c.diagonal()), CUBE),
    ("subscripts", lambda c: (c[1], c[:, 1:4], c[..., 0], c[None, :, :, ::2], c[[1, 0]], c[-1, -1, -1]), CUBE),
    ("index arrays", lambda a, t, k: (a[t], a[:, k], a[k, k], a.index_select(1, k), F.one_hot(k, 3)), A, TOKENS, CLASSES),
    ("masks", lambda a: (a[a > 0].sum(), (a > 0).nonzero().sum(0)), A),
    ("gathers", lambda a, b, p: (a.gather(1, p), a.gather(0, p[:2]), a.scatter_add(1, p, b)), A, B, PICKS),
    ("index_add", lambda a, b, k: a.index_add(0, k, b), A, B, CLASSES),
    ("setting a row", written(set_row), A, ROW),
    ("setting columns", written(set_columns), A, COLUMN),
    ("setting by a mask", written(set_by_mask), A),
    ("setting by an index", written(set_by_index), A, CLASSES, ROW),
    ("adding to rows", written(add_to_rows), A, B),
    ("writes through views", written(lambda y: (y[1:][0].mul_(3), y.view(-1)[4:7].zero_(), y.chunk(2, 1)[1].exp_())), A),
    ("composites", lambda a: (a.diff(), a.trace(), a.median(), a.nansum(0), a.msort(), a.diag_embed(), *a.aminmax()), A),
    ("searches", lambda a, r, p: (weft.bucketize(a, r.sort().values), weft.isin(p, p[0]), p.unique().sum()), A, ROW, PICKS),
]

LAYERS = [
    ("products", lambda a, r, v: (a @ r, a @ v, v @ r, v.dot(v), v.outer(v), a.mm(a.t())), A, RIGHT, ROW),
    ("batched products", lambda c, r: (c @ r, c.bmm(c.mT), c[:1] @ c.mT), CUBE, RIGHT),
    ("linear", lambda c, w, b: (F.linear(c, w, b), F.linear(c[0, 0], w)), CUBE, WEIGHT, BIAS),
    ("addmm", lambda a, r, b: weft.addmm(b, a, r, beta=2), A, RIGHT, BIAS),
    ("einsum", lambda c, w: (weft.einsum("bij,kj->bki", c, w), weft.einsum("...j,kj", c, w)), CUBE, WEIGHT),
    ("einsum of one", lambda c: (weft.einsum("bij->j", c), weft.einsum("bii->bi", c[:, :3])), CUBE),
    ("embedding", lambda t, a: (F.embedding(t, a), F.embedding(t, a, padding_idx=-2), F.embedding(t * 0, a[:1])), TOKENS, A),
    ("embedding by frequency", lambda t, a: F.embedding(t, a, scale_grad_by_freq=True), TOKENS, A),
    ("layer norms", lambda c, r: (F.layer_norm(c, (3,), r, r * r), F.rms_norm(c, [3], r), F.layer_norm(c, (5, 3))), CUBE, ROW),
    ("grouped attention", lambda *qkv: F.scaled_dot_product_attention(*qkv, enable_gqa=True), QUERY, KEY, VALUE),
    ("causal attention", lambda k, v: F.scaled_dot_product_attention(k, k * v, v, is_causal=True), KEY, VALUE),
    ("masked attention", lambda k, v, m: F.scaled_dot_product_attention(k, v, v, m), KEY, VALUE, values(5, 5)),
    ("losses", lambda a, b: (F.mse_loss(a, b), F.l1_loss(a, b, reduction="sum")), A, B),
    ("binary cross entropy", F.binary_cross_entropy_with_logits, A, B),
    ("cross entropy", lambda a, k: [F.cross_entropy(a, k, ignore_index=1, reduction=r) for r in ("mean", "none")], A, CLASSES),
    ("weighted", lambda a, k, w: (F.cross_entropy(a, k, w, label_smoothing=0.1), F.nll_loss(a, k, w)), A, CLASSES, SHARES),
    ("soft targets", lambda a, b: F.cross_entropy(a, b.softmax(1)), A, B),
    ("a Function", Cube.apply, A, ROW),
    ("a hook", hooked, A, RIGHT),
    ("second order", second_order, A, RIGHT),
    ("checkpoint", lambda a, r: weft.utils.checkpoint.checkpoint(lambda x, y: (x @ y).sin().sum(0).exp(), a, r), A, RIGHT),
]

CASES = POINTWISE + REDUCTIONS + SHAPES + LAYERS
