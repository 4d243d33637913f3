"""Ops that combine many elements: reductions, scans, sorts, products and normalizations."""

from generator.writing.builder import Builder, Op, require
from generator.writing.values import ONE, TRUTH, Shape, Span, Value, count_of, fixed, replaced


def reduced(b: Builder, x: Value, least: int = 0, several: bool = True) -> tuple[str, Shape, int]:
    """A reduction's arguments, its result's shape, and how many elements it combines at most."""
    if b.maybe(0.2):
        require(count_of(x.shape).least >= least)
        return "", (), count_of(x.shape).most
    dims = sorted({b.dim(x, least) for _ in range(b.choose(1, 1, 2) if several else 1)})
    keeps = b.maybe()
    shape = tuple(ONE if at in dims else size for at, size in enumerate(x.shape) if keeps or at not in dims)
    count = count_of(tuple(x.shape[dim] for dim in dims)).most
    return f"{dims if len(dims) > 1 else dims[0]}, keepdim={keeps}", shape, count


def summed_dtype(x: Value) -> str:
    return x.dtype if x.is_float else "int64"


def total(b: Builder) -> None:
    x = b.pick()
    arguments, shape, count = reduced(b, x)
    b.define(f"{x}.sum({arguments})", summed_dtype(x), shape, x.span.summed(count))


def product(b: Builder) -> None:
    """Of signs, so that it stays small."""
    x = b.pick(lambda v: v.is_exact and v.is_number)
    if b.maybe():
        b.define(f"{x}.sign().cumprod({b.dim(x)})", summed_dtype(x), x.shape, TRUTH)
    else:
        arguments, shape, _ = reduced(b, x, several=False)
        b.define(f"{x}.sign().prod({arguments})", summed_dtype(x), shape, TRUTH)


def extreme(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact and v.is_number)
    which = b.choose("max", "min")
    arguments, shape, count = reduced(b, x, least=1, several=False)
    if b.maybe(0.3):
        b.define(f"{x}.arg{which}({arguments})", "int64", shape, Span(count, 0), f"op arg{which}")
    else:
        text = f"{x}.{which}({arguments}).values" if arguments and b.maybe() else f"{x}.a{which}({arguments})"
        if b.style.ranks and b.style.is_exact and not text.endswith(".values"):
            text += ".detach()"
        b.define(text, x.dtype, shape, x.span)


def truth(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact and v.dtype != "uint8")
    arguments, shape, _ = reduced(b, x, several=False)
    b.define(f"{x}.{b.choose('any', 'all')}({arguments})", "bool", shape, TRUTH)


def statistic(b: Builder) -> None:
    x = b.pick(lambda v: v.is_tame)
    arguments, shape, _ = reduced(b, x, least=2)
    forms = {"{}.mean({})": x.span.bound, "{}.var({})": x.span.bound**2, "({}.square().mean({}) + 1).sqrt()": x.span.bound + 1}
    if arguments:
        forms["{}.logsumexp({})"] = x.span.bound + 4
    text = b.choose(*forms)
    b.define(text.format(x, arguments), x.dtype, shape, Span(forms[text]))


def normalize(b: Builder) -> None:
    x = b.pick(lambda v: v.is_tame)
    dim = b.dim(x)
    # A large epsilon keeps a row of equal numbers from magnifying its error.
    forms = {f"{x}.softmax({dim})": 1, f"{x}.log_softmax({dim})": 2 * x.span.bound + 4}
    if x.shape[-1].least > 0:
        forms |= {f"F.{name}({x}, {x}.shape[-1:], eps=0.5)": 4 for name in ("layer_norm", "rms_norm")}
    text = b.choose(*forms)
    b.define_like(text, x, Span(forms[text]))


def scan(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number)
    dim = b.dim(x)
    if x.is_exact and b.maybe():
        b.define_like(f"{x}.{b.choose('cummax', 'cummin')}({dim}).values", x)
    else:
        b.define(f"{x}.cumsum({dim})", summed_dtype(x), x.shape, x.span.summed(x.shape[dim].most))


def sort(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact and v.is_number)
    dim = b.dim(x)
    text = f"{x}.sort(dim={dim}, descending={b.maybe()}, stable=True)"
    if x.shape[dim].least >= 2 and b.maybe():
        source = f"{x}.detach()" if b.style.is_portable else x
        b.define(f"{source}.topk(2, {dim}).values", x.dtype, replaced(x.shape, dim, fixed(2)), x.span)
    elif b.maybe():
        b.define(f"{text}.indices", "int64", x.shape, Span(x.shape[dim].most, 0))
    else:
        b.define_like(f"{text}.values", x)


def matmul(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number and v.rank >= 1)
    inner = x.shape[-1]
    other = b.pick(lambda v: v.dtype == x.dtype and inner in v.shape[-2:] and v.shape[:-2] in ((), x.shape[:-2]))
    span = (x.span * other.span).summed(inner.most)
    if other.rank == 1:
        b.define(f"{x} @ {other}", x.dtype, x.shape[:-1], span)
        return
    right, columns = (other.name, other.shape[-1]) if other.shape[-2] == inner else (f"{other}.mT", other.shape[-2])
    shape, text = (*x.shape[:-1], columns), b.choose(f"{x} @ {right}", f"{x} @ {right}", f"F.linear({x}, {right}.mT)")
    require(other.rank == 2 or "linear" not in text)
    if x.rank == other.rank == 2 and b.maybe(0.2):
        text = f"weft.einsum('ab,bc->ac', {x}, {right})"
    if b.maybe(0.4):
        addend = b.pick(lambda v: v.dtype == x.dtype and v.shape in (shape, (columns,), ()))
        text, span = f"{text} + {addend}", span + addend.span
    b.define(text, x.dtype, shape, span)


def grouped_product(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float and v.rank == 2)
    other = b.pick(lambda v: v.dtype == x.dtype and v.rank == 2 and v.shape[0] == x.shape[1])
    ends = f"weft.tensor([min(k, len({x})), len({x})], dtype=weft.int32)"
    text = f"F.grouped_mm({x}, weft.stack([{other}, -{other}]), offs={ends})"
    require(b.place == "plain")
    b.define(text, x.dtype, (x.shape[0], other.shape[1]), (x.span * other.span).summed(x.shape[1].most))


def attention(b: Builder) -> None:
    query = b.pick(lambda v: v.is_tame and v.rank == 2 and v.span.bound <= 4 and v.shape[1].least > 0)
    key = b.pick(lambda v: v.dtype == query.dtype and v.span.bound <= 4 and v.rank == 2 and v.shape[1] == query.shape[1])
    require(key.shape[0].least > 0)
    operands = ", ".join(f"{value}[None, None]" for value in (query, key, key))
    b.define_like(f"F.scaled_dot_product_attention({operands}, is_causal={b.maybe()})[0, 0]", query, Span(key.span.bound))


OPS: dict[Op, float] = {
    total: 3,
    matmul: 4,
    extreme: 2,
    normalize: 2,
    statistic: 1.5,
    scan: 1.2,
    sort: 1,
    attention: 1.5,
    grouped_product: 1.2,
    product: 0.7,
    truth: 0.5,
}
