"""Collectives and DTensors, through the functions of support/team.dsl, which one process can also run."""

from dataclasses import replace

from generator.writing.builder import Builder, Op, require
from generator.writing.ops import gradients, pointwise, reductions, shapes
from generator.writing.values import Memory, Shape, Span, Value, fixed, replaced

LOCAL_OPS = pointwise.OPS | shapes.OPS | reductions.OPS


def move(b: Builder, text: str, x: Value, place: str, shape: Shape, span: Span, feature: str | None = None) -> Value:
    memory = Memory(b.checked(x.dtype, shape, span), may_be_saved=x.may_need_grad)
    return b.bind(text, replace(x, name=b.name(), shape=shape, memories=(memory,), place=place), feature)


def pick_at(b: Builder, place: str) -> Value:
    with b.at(place):
        return b.pick(lambda v: v.is_number)


def placements_for(b: Builder, x: Value) -> str:
    """One for each dimension of the mesh: a dimension to shard, or None."""
    return repr([b.choose(*range(x.rank), *range(x.rank), None) for _ in range(2 if b.style.ranks == 4 else 1)])


def spread(b: Builder) -> None:
    x = pick_at(b, "plain")
    move(b, f"spread({x})", x, "spread", x.shape, x.span + Span(b.style.ranks, 0))


def collective(b: Builder) -> None:
    if b.maybe(0.3) or not any(value.place == "spread" for value in b.values):
        spread(b)
    x, ranks = pick_at(b, "spread"), b.style.ranks
    forms = {
        f"all_reduce({x}, 'sum')": (x.shape, x.span.summed(ranks)),
        f"broadcast({x}, {b.chance.randrange(ranks)})": (x.shape, x.span),
        f"permute({x}, {b.chance.sample(range(ranks), ranks)})": (x.shape, x.span),
    }
    if x.is_float and b.maybe():
        forms[f"all_reduce({x}, 'avg')"] = (x.shape, Span(x.span.bound))
    if b.maybe():
        forms[f"all_reduce(each(weft.detach, {x}), '{b.choose('max', 'min')}')"] = (x.shape, x.span)
    if x.rank:
        dim = b.dim(x)
        forms[f"all_gather({x}, {dim})"] = (replaced(x.shape, dim, x.shape[dim] * fixed(ranks)), x.span)
        forms[f"reduce_scatter(widen({x}, {dim}), {dim})"] = (x.shape, x.span.summed(ranks))
        forms[f"all_to_all(widen({x}, 0))"] = (replaced(x.shape, 0, x.shape[0] * fixed(ranks)), x.span)
        forms[f"route({x})"] = (x.shape, x.span.summed(ranks))
    text = b.choose(*forms)
    result = move(b, text, x, "spread", *forms[text], feature="collectives")
    if b.maybe(0.25):
        # The collective may still be reading or filling it.
        target = b.choose(x, result)
        require(target.is_writable and not target.may_need_grad)
        b.emit(f"each(lambda t: t.neg_(), {target})", "writes")


def place(b: Builder) -> None:
    x = pick_at(b, "plain")
    if x.is_float and b.maybe(0.2):
        move(b, f"place_partial({x})", x, "placed", x.shape, x.span.summed(b.style.ranks), "placements")
    else:
        move(b, f"place({x}, {placements_for(b, x)})", x, "placed", x.shape, x.span, "placements")


def redistribute(b: Builder) -> None:
    x = pick_at(b, "placed")
    b.define_view(f"redistribute({x}, {placements_for(b, x)})", x, x.shape, feature="placements")


def compute(b: Builder) -> None:
    with b.at(b.choose("spread", "placed", "placed")):
        b.pick()
        b.fill(b.choose(1, 2), LOCAL_OPS)


def collect_value(b: Builder, x: Value) -> Value:
    if x.place == "placed":
        return move(b, f"whole({x})", x, "plain", x.shape, x.span)
    return move(b, f"collect({x})", x, "plain", (fixed(b.style.ranks), *x.shape), x.span)


def collect(b: Builder) -> None:
    collect_value(b, pick_at(b, b.choose("spread", "placed")))


def second_order(b: Builder) -> None:
    """Differentiates twice through communication, a chain that the other ops seldom make by chance."""
    x = gradients.pick_tracked(b)
    require(not b.style.is_exact)
    if b.maybe(0.6):
        move(b, f"spread({x})", x, "spread", x.shape, x.span + Span(b.style.ranks, 0))
        collective(b)
    else:
        move(b, f"place({x}, {placements_for(b, x)})", x, "placed", x.shape, x.span, "placements")
        b.choose(redistribute, compute)(b)
    y = collect_value(b, b.values[-1])
    require(y.may_need_grad)
    curved = b.define_like(f"({y} * 0.125).tanh()", y, Span(1))
    slope = gradients.bind_slope(b, f"differentiate({curved}, {x}, create_graph=True)", x)
    b.output(f"differentiate({slope}, {x}, create_graph=False)")


OPS: dict[Op, float] = {collective: 22, place: 16, redistribute: 6, compute: 35, collect: 16, second_order: 5}
