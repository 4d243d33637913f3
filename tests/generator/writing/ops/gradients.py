"""Backward passes, and the code that they call: `Function`s, hooks and checkpoints."""

from dataclasses import replace

from generator.writing.builder import Builder, Op, require
from generator.writing.ops import pointwise
from generator.writing.ops.control import define_function
from generator.writing.program import Statement
from generator.writing.values import Memory, Span, Value


def pick_tracked(b: Builder) -> Value:
    return b.pick(lambda v: v.may_need_grad)


def when_tracked(b: Builder, tensors: list[Value], *body: Statement) -> None:
    """Whether a tensor needs a gradient changes from call to call."""
    b.add(Statement(f"if {' and '.join(f'{tensor}.requires_grad' for tensor in tensors)}:", body))


def backward(b: Builder) -> None:
    x = pick_tracked(b)
    keeps = "" if b.risks(0.1) and not b.style.is_portable else "retain_graph=True"
    text = b.choose(f"weighted({x}).backward({keeps})", f"{x}.backward(weft.ones_like({x}), {keeps})")
    when_tracked(b, [x], Statement(text, feature="backward inside"))
    if b.maybe(0.3) and not b.style.is_exact and not any(memory.is_fragile for memory in b.parameters):
        b.emit(b.choose("optimizer.step()", "optimizer.zero_grad()", "weft.nn.utils.clip_grad_norm_(layer.parameters(), 1.0)"))
        for memory in b.parameters:
            memory.span = Span(16)


def gradient(b: Builder) -> None:
    """The result takes part in later ops and backward passes, which makes higher orders."""
    y = b.pick(lambda v: v.may_need_grad and v.span.bound <= 16 and not any(memory.holds_leaf for memory in v.memories))
    x = b.pick(lambda v: v.may_need_grad and v != y and (v.name in b.used or b.maybe(0.1)))
    text = f"differentiate({y}, {x}, create_graph={b.maybe(0.8)}, is_anchored={b.style.is_portable})"
    if b.style.is_exact:
        b.output(text)
        return
    slope = bind_slope(b, text, x)
    if b.maybe():
        b.output(f"differentiate({slope}, {x}, create_graph=False)")


def bind_slope(b: Builder, text: str, x: Value) -> Value:
    return b.bind(text, replace(x, name=b.name(), memories=(Memory(Span(16), may_be_saved=True),), is_writable=False))


def function(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float)
    other, number = b.pick(lambda v: v.dtype == x.dtype and v.shape == x.shape), b.number()
    forms = {
        f"Scale.apply({x}, {number})": x.span * number.span,
        f"Multiply.apply({x}, {other})": x.span * other.span,
        f"Pair.apply({x})[{b.choose(0, 1)}]": x.span + x.span,
        f"Double.apply({x}.clone())": x.span + x.span,
        f"Interrupt.apply({x})": x.span,
    }
    text = b.choose(*forms, "view")
    if text == "view":
        b.mark_fragile(b.define_view(f"Reverse.apply({x})", x, x.shape, is_writable=False))
    else:
        b.define_like(text, x, forms[text])


def hook(b: Builder) -> None:
    x = pick_tracked(b)
    # A hook on a parameter would stay for later calls.
    require(not set(x.memories) & set(b.parameters))
    require(not (b.style.is_portable and any(memory.is_written for memory in x.memories)))
    b.mark_fragile(x)
    kind = b.choose(f"scaling_hook({b.number()})", f"scaling_hook({b.number()})", "noting_hook", "queueing_hook", "breaking_hook")
    when_tracked(b, [x], Statement(f"{x}.register_hook({kind})"))
    if b.maybe(0.3):
        when_tracked(b, [x], Statement(f"{x}.retain_grad()"))
        b.output(x.name)


def checkpointed(b: Builder) -> None:
    # It runs twice, so it must change nothing, and nothing that it reads may change.
    name, x, result = define_function(b, pick_tracked(b), b.pure_ops)
    text = f"checkpoint(noting_recomputation({name}), {x}, use_reentrant=False, early_stop=False)"
    b.bind(text, replace(result, name=b.name()))


def mode(b: Builder) -> None:
    with b.block(keeps_names=True) as body:
        b.fill(b.choose(1, 2), pointwise.OPS if b.style.is_portable else b.ops)
    head = b.choose("weft.no_grad()", "weft.no_grad()", "weft.enable_grad()", "weft.set_grad_enabled(flag)")
    b.add(Statement(f"with {head}:", tuple(body), feature="modes"))


def autocast(b: Builder) -> None:
    require("bfloat16" in b.style.dtypes)
    x = b.pick(lambda v: v.dtype == "float32" and v.rank == 2 and not (b.style.is_portable and v.may_need_grad))
    with b.block(keeps_names=True) as body:
        b.define(f"({x} @ {x}.mT).float()", "float32", x.shape[:1] * 2, (x.span * x.span).summed(x.shape[1].most))
    b.add(Statement("with weft.autocast('cpu', dtype=weft.bfloat16, enabled=flag):", tuple(body), feature="modes"))


OPS: dict[Op, float] = {backward: 3, gradient: 4, function: 3.5, hook: 3, checkpointed: 2.5, mode: 1.5, autocast: 0.7}
