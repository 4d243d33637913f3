"""Writes in place: to arguments, to state and to new tensors, whole or through views."""

from generator.writing.builder import Builder, Op, require
from generator.writing.ops.indexing import index_into
from generator.writing.ops.pointwise import mask_for
from generator.writing.ops.shapes import permute, select, subscript, window
from generator.writing.program import Statement
from generator.writing.values import HALVES, Span, Value, broadcast, category, promote


def pick_target(b: Builder) -> Value:
    x = b.pick(lambda v: v.is_writable and v.is_number)
    # Changing what a backward pass needs is an error, and a few of those are enough.
    is_saved = any(memory.may_be_saved for memory in x.memories) and (b.style.is_portable or not b.risks(0.15))
    if is_saved or any(memory.is_fragile for memory in x.memories):
        x = b.define_like(f"{x}.clone()", x)
        x.memories[0].may_be_saved = False
    if x.rank and b.maybe():
        outer, b.values = b.values, [x]
        try:
            x = b.choose(window, window, select, permute)(b)
        finally:
            b.values = outer
        b.values.append(x)
    return x


def pick_source(b: Builder, target: Value) -> tuple[str, Span]:
    if b.maybe(0.3):
        number = b.number(target.is_float)
        return number.text, number.span
    source = b.pick(
        lambda v: (
            broadcast(target.shape, v.shape) == target.shape
            and v.is_number
            and category(v.dtype) <= category(target.dtype)
            and promote(target, v) != ""
        )
    )
    overlaps = set(source.memories) & set(target.memories)
    return f"{source}.clone()" if overlaps and b.style.is_portable else source.name, source.span


def write(b: Builder, target: Value, text: str, span: Span) -> None:
    span = b.checked(target.dtype, target.shape, span | target.span)
    tracked = target.is_float and any(value.may_need_grad for value in b.named_in(text))
    require(not (tracked and target.dtype in HALVES and b.style.is_portable))
    statement = Statement(text, feature="writes")
    if any(memory.holds_leaf for memory in target.memories) and not b.risks(0.05):
        statement, tracked = Statement("with weft.no_grad():", (statement,)), False
    b.add(statement)
    for memory in target.memories:
        memory.span |= span
        memory.is_written = True
    if tracked:
        b.mark_tracked(target)


def update(b: Builder) -> None:
    x = pick_target(b)
    source, span = pick_source(b, x)
    forms = {
        f"{x}.add_({source})": x.span + span,
        f"{x}.sub_({source}, alpha=2)": x.span + span + span,
        f"{x}.mul_({source})": x.span * span,
        f"{x}[...] = {source}": span,
        f"{x}[...] += {source}": x.span + span,
        f"{x}.zero_()": x.span,
        f"{x}.neg_()": x.span,
    }
    if x.is_exact:
        forms |= {f"{x}.clamp_(0, 1)": Span(1, 0), f"{x}.relu_()": x.span}
    if x.is_tame:
        forms[f"{x}.tanh_()"] = Span(1)
    text = b.choose(*forms)
    write(b, x, text, forms[text])


def shift(b: Builder) -> None:
    """Reads and writes overlapping parts of one tensor."""
    x = pick_target(b)
    dim = b.dim(x)
    front, back = b.chance.sample([f"{x}{subscript(dim, '1:')}", f"{x}{subscript(dim, ':-1')}"], 2)
    forms = [f"{front} = {back} * 2", f"{front} += {back}.clone()", f"{x}.copy_({x}.flip({dim}))"]
    forms.append(f"{x}.sub_({x}.sum({dim}, keepdim=True).sign())" if x.is_exact else f"{x}.add_({x}.roll(1, {dim}))")
    if not b.style.is_portable:
        forms += [f"{front} = {back}", f"{front}.add_({back})"]
    write(b, x, b.choose(*forms), x.span + (x.span | Span(1, 0)))


def masked_update(b: Builder) -> None:
    x = pick_target(b)
    mask, number = mask_for(b, x), b.number(x.is_float)
    text = b.choose(f"{x}[{mask}] = {number}", f"{x}.masked_fill_({mask}, {number})", f"{x}[{mask}] += {number}")
    write(b, x, text, x.span + number.span)


def indexed_update(b: Builder) -> None:
    """Where positions collide, they are given one value or are added up, so that the order plays no part."""
    x = pick_target(b)
    dim = b.dim(x, least=1)
    index, count = index_into(b, x, dim)
    require(not b.style.is_portable if index == "i" else not set(b.named_in(index)[0].memories) & set(x.memories))
    number, chosen = b.number(x.is_float), f"{x}{subscript(dim, index)}"
    forms = {
        f"{chosen} = {number}": number.span,
        f"{x}.index_fill_({dim}, {index}, {number})": number.span,
        f"{x}.index_add_({dim}, {index}, {chosen})": x.span.summed(count.most + 1),
    }
    if not (b.style.is_portable and x.may_need_grad):
        forms[f"{chosen} += {number}"] = x.span + number.span
    text = b.choose(*forms)
    write(b, x, text, forms[text])


OPS: dict[Op, float] = {update: 6, shift: 1.5, masked_update: 1.2, indexed_update: 2}
