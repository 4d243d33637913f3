# Reductions, products and layers on 0-d and empty tensors: values, shapes, strides and exceptions.
import weft
import weft.nn.functional as F
from support import describe, fill, raises


def outcome(fn, *shapes):
    def step(*leaves):
        y = fn(*leaves)
        y = y[0] if isinstance(y, tuple) else y
        return [y, *(weft.autograd.grad(y.sum(), leaves, allow_unused=True) if y.requires_grad else ())]

    leaves = [fill(*shape, seed=i, grad=True) for i, shape in enumerate(shapes)]
    try:
        results = step(*leaves)
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        assert raises(type(error), weft.compile(step, fullgraph=True), *leaves) == str(error)
        return type(error).__name__
    weft.testing.assert_close(weft.compile(step, fullgraph=True)(*leaves), results, equal_nan=True)
    return describe(results)


def row(name, fn, cases):
    print(name + ":", " | ".join([outcome(fn, *shapes) for shapes in cases]))


ODD = [[()], [(0,)], [(1,)], [(0, 2)], [(2, 0)]]
for name in "sum mean prod max amax argmax var std norm any all nansum median".split():
    row(name, getattr(weft, name), ODD)
for name in "sum mean prod max amin argmin var std norm any logsumexp median".split():
    row(name + " first", lambda x: getattr(x, name)(dim=0), ODD)
    row(name + " last, kept", lambda x: getattr(x, name)(dim=-1, keepdim=True), ODD)
    row(name + " beyond", lambda x: getattr(x, name)(dim=1), ODD[:3])
for name in "cumsum cumprod softmax log_softmax".split():
    row(name, lambda x: getattr(x, name)(-1), ODD)
row("normalize", lambda x: F.normalize(x, dim=-1), ODD)
row("dropout", lambda x: F.dropout(x, 1.0), ODD)
row("layer_norm", lambda x: F.layer_norm(x, x.shape[-1:]), ODD)
row("rms_norm", lambda x: F.rms_norm(x, x.shape[-1:]), ODD[1:])
row("mse_loss", lambda x: F.mse_loss(x, x.detach() * 2), ODD)
row("with logits", lambda x: F.binary_cross_entropy_with_logits(x, x.detach().abs()), ODD)
for how in ("mean", "sum", "none"):
    row("cross_entropy " + how, lambda x: F.cross_entropy(x, weft.zeros(x.shape[:-1]).long(), reduction=how), ODD[2:])
    row("all ignored " + how, lambda x: F.cross_entropy(x, weft.full((2,), -100), reduction=how), [[(2, 2)]])
    row(
        "probabilities " + how,
        lambda x: F.cross_entropy(x, x.detach().abs(), reduction=how),
        ODD[2:4] + [[(3,)], [(1, 2, 2)]],
    )
row("embedding", lambda w: F.embedding(weft.zeros(0, 2).long(), w), [[(2, 2)], [(0, 2)], [(2, 0)]])
row("embedding of one", lambda w: F.embedding(weft.tensor(1), w), [[(2, 2)], [(2,)], [(2, 0)]])

PAIRS = [
    [(0,), (0,)],
    [(2, 0), (0,)],
    [(0, 2), (2,)],
    [(0, 1, 2), (2, 1)],
    [(1, 0), (2, 0, 1)],
    [(0, 1, 2), (1, 2, 1)],
    [(), (1,)],
]
row("matmul", weft.matmul, PAIRS + [[(2, 1, 2), (3, 2, 1)], [(2,), (3,)]])
row(
    "linear",
    F.linear,
    [[(2,), (1, 2), ()], [(0, 2), (1, 2), (1,)], [(2, 0), (1, 0), (1,)], [(1, 2), (0, 2), (0,)], [(2,), (1, 2), (3,)]],
)
row("addmm", weft.addmm, [[(), (1, 0), (0, 2)], [(2, 2, 2), (2, 2), (2, 2)], [(3,), (2, 2), (2, 2)]])
row("einsum", lambda a, b: weft.einsum("...i,...i", a, b), [[(0,), (0,)], [(0, 2), (1, 2)], [(1,), (2,)], [(), ()]])
row("einsum of numbers", lambda a, b: weft.einsum(",->", a, b), [[(), ()]])
ATTENTION = [
    [(1, 1, 0, 2), (1, 1, 2, 2), (1, 1, 2, 2)],
    [(0, 1, 2, 2), (0, 1, 2, 2), (0, 1, 2, 2)],
    [(1, 2), (3, 2), (3, 1)],
    [(1, 1, 3, 2), (1, 1, 2, 2), (1, 1, 2, 2)],
    [(1, 2, 1, 2), (1, 1, 2, 2), (1, 1, 2, 2)],
    [(1, 4, 1, 2), (1, 2, 2, 2), (1, 2, 2, 2)],
    [(2,), (2,), (2,)],
]
row("attention", F.scaled_dot_product_attention, ATTENTION)
row("causal", lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True, scale=2), ATTENTION)
row("grouped heads", lambda *qkv: F.scaled_dot_product_attention(*qkv, enable_gqa=True), ATTENTION[3:6])

# A `view` of a result works exactly where its strides are PyTorch's.
turned, plain = fill(2, 3, 4).permute(2, 0, 1), fill(4, 2, 3)
for name, y in {
    "unary": turned.exp(),
    "number": 2 - turned,
    "left leads": turned + plain,
    "right follows": plain + turned,
    "broadcast": turned * plain[0, 0],
    "broadcast first": plain[0] * turned,
    "compare": turned > 0,
    "where": weft.where(plain > 0, turned, 0),
    "masked_fill": turned.masked_fill(plain > 0, 0),
    "masked_fill by a turned mask": plain.masked_fill(turned > 0, 0),
    "clamp": turned.clamp(0, 1),
    "sum": turned.sum(1),
    "amax": turned.amax(1),
    "cumsum": turned.cumsum(0),
    "softmax": turned.softmax(0),
    "gelu": F.gelu(turned),
    "layer_norm": F.layer_norm(turned, (3,)),
    "rms_norm": F.rms_norm(turned, (3,)),
    "dropout": F.dropout(turned),
    "matmul": turned @ plain.mT,
    "linear": F.linear(turned, plain[0]),
    "expanded": plain[:1].expand(4, 2, 3) * 2,
    "addcmul": turned.addcmul(plain, plain),
    "alpha": plain.add(turned, alpha=2),
    "mse_loss": F.mse_loss(turned, plain, reduction="none"),
    "attention": F.scaled_dot_product_attention(*[fill(2, 5, 3, 4).transpose(1, 2)] * 3),
    "einsum": weft.einsum("abc,dc->bda", turned, plain[0]),
    "outer einsum": weft.einsum("a,bc->cab", plain[0, 0], plain[0].t()),
    "batched einsum": weft.einsum("abc,abd->bacd", plain, turned),
    "heads": weft.einsum("abc,dbc->bda", plain, plain),
}.items():
    print(name, y.stride())
