"""Reading by index tensors and masks, and making tensors from nothing."""

from generator.writing.builder import Builder, Op, require
from generator.writing.ops.pointwise import mask_for
from generator.writing.ops.shapes import subscript
from generator.writing.values import FLOATS, TRUTH, Dim, Span, Value, count_of, fixed, replaced, varying


def index_into(b: Builder, x: Value, dim: int) -> tuple[str, Dim]:
    """Positions along a dimension, and their number. The argument `i` suits the size m, except in calls that spoil it."""
    rows, columns = b.style.sizes[:2]
    is_checked = count_of(x.shape).least > 0 or not b.style.is_portable
    if x.shape[dim] == columns and is_checked and b.maybe(0.8):
        return "i", rows
    source = b.pick(lambda v: v.is_integer and v.rank == 1)
    return f"({source}.long() % {x}.shape[{dim}])", source.shape[0]


def lookup(b: Builder) -> None:
    x = b.pick()
    dim = b.dim(x, least=1)
    index, count = index_into(b, x, dim)
    forms = [f"{x}{subscript(dim, index)}", f"{x}.index_select({dim}, {index})", f"{x}{subscript(dim, f'-1 - {index}')}"]
    if x.rank == 2 and dim == 0 and x.is_float:
        forms.append(f"F.embedding({index}, {x})")
    b.define(b.choose(*forms), x.dtype, replaced(x.shape, dim, count), x.span)


def by_row(b: Builder) -> None:
    """Ops that take one column for each row."""
    x = b.pick(lambda v: v.shape == b.style.sizes[:2] and v.is_number)
    forms = {
        f"{x}.gather(1, i[:, None])[:, 0]": (x.shape[:1], x.span),
        f"{x}[weft.arange(len(i)), i]": (x.shape[:1], x.span),
        f"{x}.scatter(1, i[:, None], 2)": (x.shape, x.span | Span(2, 0)),
        f"{x}.scatter_add(1, i[:, None], {x}[:, :1])": (x.shape, x.span + x.span),
        f"{x} * F.one_hot(i, {x}.shape[1]).to({x}.dtype)": (x.shape, x.span),
    }
    if x.is_tame:
        forms[f"F.cross_entropy({x}, i, reduction='none')"] = (x.shape[:1], Span(2 * x.span.bound + 4))
        forms[f"F.cross_entropy({x}, i, reduction='sum')"] = ((), Span(2 * x.span.bound + 4).summed(x.shape[0].most))
    text = b.choose(*forms)
    b.define(text, x.dtype, *forms[text])


def masked(b: Builder) -> None:
    x = b.pick(lambda v: v.rank >= 1)
    found = varying(b.name(), 0, count_of(x.shape).most)
    mask = mask_for(b, x)
    if b.maybe(0.25):
        b.define(f"{mask}.nonzero()", "int64", (found, fixed(x.rank)), Span(found.most, 0), "sizes from data")
    elif x.rank >= 2 and b.maybe():
        rows = varying(found.name, 0, x.shape[0].most)
        b.define(f"{x}[{mask}.flatten(1).sum(1) % 2 == 0]", x.dtype, (rows, *x.shape[1:]), x.span, "sizes from data")
    else:
        b.define(b.choose(f"{x}[{mask}]", f"{x}.masked_select({mask})"), x.dtype, (found,), x.span, "sizes from data")


def cut_by_data(b: Builder) -> None:
    x, source = b.pick(lambda v: v.rank >= 1), b.pick(lambda v: v.is_exact)
    dim = b.dim(x)
    size = varying(b.name(), 0, min(x.shape[dim].most, 3))
    bound = f"({source} > 0).sum().item() % 4"
    b.define_view(f"{x}{subscript(dim, ':' + bound)}", x, replaced(x.shape, dim, size), feature="sizes from data")


def histogram(b: Builder) -> None:
    x = b.pick(lambda v: v.is_integer and v.rank == 1)
    b.define(f"weft.bincount({x}.long() % 4, minlength=4)", "int64", (fixed(4),), Span(x.shape[0].most, 0))


def create(b: Builder) -> None:
    x, dtype = b.pick(), b.choose(*b.style.dtypes)
    require(dtype != "bool")
    number = b.number(dtype in FLOATS)
    forms = {
        f"weft.full({x}.shape, {number}, dtype=weft.{dtype})": (x.shape, number.span),
        f"weft.zeros_like({x}, dtype=weft.{dtype})": (x.shape, TRUTH),
        f"weft.empty({x}.shape, dtype=weft.{dtype}).fill_({number})": (x.shape, number.span),
        f"weft.tensor([{number}, 1, 2], dtype=weft.{dtype})": ((fixed(3),), number.span | Span(2, 0)),
    }
    if x.rank:
        forms[f"weft.arange({x}.shape[-1]).to(weft.{dtype})"] = (x.shape[-1:], Span(x.shape[-1].most, 0))
        forms[f"weft.eye({x}.shape[-1], dtype=weft.{dtype})"] = (x.shape[-1:] * 2, TRUTH)
    text = b.choose(*forms)
    b.define(text, dtype, *forms[text], feature="op empty" if "empty" in text else None)


def draw(b: Builder) -> None:
    require(not b.style.is_portable)
    x = b.pick()
    forms = {
        f"weft.rand({x}.shape)": ("float32", Span(1)),
        f"weft.randn({x}.shape)": ("float32", Span(4)),
        f"weft.randint(-2, 3, {x}.shape)": ("int64", Span(2, 0)),
        f"(weft.rand({x}.shape) < 0.5)": ("bool", TRUTH),
    }
    if x.is_float:
        forms[f"F.dropout({x}, 0.5)"] = (x.dtype, x.span + x.span)
    text = b.choose(*forms)
    b.define(text, forms[text][0], x.shape, forms[text][1], "random")


OPS: dict[Op, float] = {lookup: 2.5, by_row: 2.5, masked: 1.5, cut_by_data: 0.8, histogram: 0.3, create: 1.5, draw: 2}
