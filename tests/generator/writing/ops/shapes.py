"""Views, and copies that rearrange elements."""

from generator.writing.builder import Builder, Op, require
from generator.writing.values import ONE, Span, Value, count_of, fixed, promote, replaced, varying


def subscript(dim: int, text: str) -> str:
    return "[" + ":, " * dim + text + "]"


def permute(b: Builder) -> Value:
    x = b.pick(lambda v: v.rank >= 2)
    order = b.chance.sample(range(x.rank), x.rank)
    if b.maybe():
        return b.define_view(f"{x}.mT", x, (*x.shape[:-2], x.shape[-1], x.shape[-2]))
    return b.define_view(f"{x}.permute({order})", x, tuple(x.shape[dim] for dim in order))


def window(b: Builder) -> Value:
    x = b.pick()
    dim = b.dim(x)
    size = x.shape[dim]
    bounds = b.choose("1:", ":-1", "::2", "1::3", ":2", "-2:", "1:3", ":k", "k:", f":{x}.shape[{dim}] // 2", "2:2")
    lengths = [
        len(range(length)[slice(*(int(part) if part else None for part in text.split(":")))])
        for length in range(size.least, size.most + 1)
        for k in "123"
        for text in [bounds.replace("k", k) if "shape" not in bounds else f":{length // 2}"]
    ]
    part = varying(f"{size.name}[{bounds}]", min(lengths), max(lengths))
    return b.define_view(f"{x}{subscript(dim, bounds)}", x, replaced(x.shape, dim, part))


def select(b: Builder) -> Value:
    x = b.pick()
    dim = b.dim(x, least=1)
    position = b.choose("0", "-1", f"k % {x}.shape[{dim}]")
    text = b.choose(f"{x}{subscript(dim, position)}", f"{x}.select({dim}, {position})")
    return b.define_view(text, x, replaced(x.shape, dim))


def unsqueeze(b: Builder) -> None:
    x = b.pick()
    dim = b.chance.randint(0, x.rank)
    if b.maybe():
        b.define_view(f"{x}.unsqueeze({dim})", x, (*x.shape[:dim], ONE, *x.shape[dim:]))
    else:
        size = b.choose(2, 3)
        sizes = [*[-1] * dim, size, *[-1] * (x.rank - dim)]
        b.define_view(f"{x}.unsqueeze({dim}).expand({sizes})", x, (*x.shape[:dim], fixed(size), *x.shape[dim:]), False)


def squeeze(b: Builder) -> None:
    x = b.pick(lambda v: ONE in v.shape)
    dim = x.shape.index(ONE)
    b.define_view(f"{x}.squeeze({dim})", x, replaced(x.shape, dim))


def reshape(b: Builder) -> None:
    x = b.pick(lambda v: v.rank >= 1)
    forms = {f"{x}.reshape(-1)": (count_of(x.shape),), f"{x}.contiguous()": x.shape, f"{x}.view_as({x})": x.shape}
    if x.rank >= 2:
        forms[f"{x}.flatten(0, 1)"] = (x.shape[0] * x.shape[1], *x.shape[2:])
        forms[f"{x}.reshape(list({x}.shape)[::-1])"] = x.shape[::-1]
    if x.shape[-1].is_fixed and x.shape[-1].most in (4, 6, 8, 16):
        forms[f"{x}.unflatten(-1, (2, -1))"] = (*x.shape[:-1], fixed(2), fixed(x.shape[-1].most // 2))
    if b.risks(0.2):
        forms[f"{x}.view(-1)"] = (count_of(x.shape),)
    text = b.choose(*forms)
    b.define_view(text, x, forms[text])


def detach(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float)
    b.define_view(f"{x}.detach()", x, x.shape)


def piece(b: Builder) -> None:
    x = b.pick()
    dim = b.dim(x, least=2)
    size = x.shape[dim]
    forms = {
        f"{x}.chunk(2, {dim})[1]": [varying(f"{size.name}/2", size.least // 2, size.most // 2)],
        f"{x}.split([1, {x}.shape[{dim}] - 1], {dim})[1]": [varying(f"{size.name}[1:]", max(size.least - 1, 0), size.most - 1)],
        f"{x}.unbind({dim})[1]": [],
    }
    text = b.choose(*forms)
    b.mark_fragile(b.define_view(text, x, replaced(x.shape, dim, *forms[text])))


def diagonal(b: Builder) -> None:
    x = b.pick(lambda v: v.rank == 2)
    rows, columns = x.shape
    if b.maybe() and columns.least >= 2:
        windows = varying(f"{columns.name}[1:]", columns.least - 1, columns.most - 1)
        b.define_view(f"{x}.unfold(1, 2, 1)", x, (rows, windows, fixed(2)), is_writable=False)
    else:
        size = varying(f"min({rows.name},{columns.name})", min(rows.least, columns.least), min(rows.most, columns.most))
        b.define_view(f"{x}.diagonal()", x, (size,))


def join(b: Builder) -> None:
    x = b.pick(lambda v: v.rank >= 1)
    dim = b.dim(x)
    if b.maybe(0.3):
        other = b.pick(lambda v: v.shape == x.shape)
        text, shape = f"weft.stack([{x}, {other}], {dim})", replaced(x.shape, dim, fixed(2), x.shape[dim])
    else:
        other = b.pick(lambda v: v.rank == x.rank and replaced(v.shape, dim) == replaced(x.shape, dim))
        text, shape = f"weft.cat([{x}, {other}], {dim})", replaced(x.shape, dim, x.shape[dim] + other.shape[dim])
    b.define(text, promote(x, other), shape, x.span | other.span)


def rearrange(b: Builder) -> None:
    x = b.pick(lambda v: v.rank >= 1)
    dim = b.dim(x)
    doubled = replaced(x.shape, dim, x.shape[dim] + x.shape[dim])
    forms = {
        f"{x}.flip({dim})": x.shape,
        f"{x}.roll({b.choose('1', '-2', 'k')}, {dim})": x.shape,
        f"{x}.repeat({[2 if at == dim else 1 for at in range(x.rank)]})": doubled,
        f"{x}.repeat_interleave(2, {dim})": doubled,
        f"F.pad({x}, (1, 2), value=1)": (*x.shape[:-1], x.shape[-1] + fixed(3)),
    }
    if x.rank >= 2:
        forms[f"{x}.{b.choose('tril', 'triu')}({b.choose('0', '-1', 'k')})"] = x.shape
    text = b.choose(*forms)
    require(x.is_number or "pad" not in text)
    b.define(text, x.dtype, forms[text], x.span | Span(1, 0))


OPS: dict[Op, float] = {
    window: 3,
    permute: 2.5,
    reshape: 2.5,
    join: 2,
    rearrange: 2,
    select: 1.5,
    unsqueeze: 1.5,
    piece: 1,
    squeeze: 0.5,
    detach: 0.5,
    diagonal: 0.5,
}
