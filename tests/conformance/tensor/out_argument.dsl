# Functions write their results to `out`.
import weft
import weft.nn.functional as F
from support import both, fill, raises

x, w = fill(2, 3, grad=True), fill(3, 2, seed=2)


def into(x, w):
    total, product, pair = weft.empty(2, 3), weft.empty(0), (weft.empty(2), weft.empty(2, dtype=weft.int64))
    assert weft.add(x, 1, out=total) is total and weft.mm(x, w, out=product) is product
    weft.max(x, 1, out=pair)
    weft.exp(x[0], out=total[1])
    return (
        total,
        product,
        *pair,
        weft.sum(x, 0, out=None),
        weft.cat([x, x], out=weft.empty(4, 3)),
        weft.mul(x, x, out=x),
    )


both("out", into, x.detach(), w.detach())
raises(RuntimeError, lambda: weft.add(x, 1, out=weft.empty(2, 3)))
raises(RuntimeError, lambda: weft.exp(x.detach(), out=weft.empty(2, 3, dtype=weft.int64)))
raises(TypeError, lambda: weft.exp(x.detach(), out=3))
both(
    "in-place functions",
    lambda x: (weft.relu_(x * 1), weft.clamp_(x * 1, 0, 0.5), F.relu_(x * 1), F.silu(x * 1, inplace=True)),
    x,
)
