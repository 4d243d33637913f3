"""Changes to a tensor other than to its elements, and the ways around the tape."""

from dataclasses import replace

from generator.writing.builder import Builder, Op, require
from generator.writing.ops.gradients import pick_tracked, when_tracked
from generator.writing.ops.writes import pick_target, write
from generator.writing.program import Statement
from generator.writing.values import HALVES, ONE, Memory, Span


def reshape_in_place(b: Builder) -> None:
    x = b.pick(lambda v: v.rank >= 2)
    forms = {"transpose_(0, 1)": (x.shape[1], x.shape[0], *x.shape[2:]), "unsqueeze_(0)": (ONE, *x.shape)}
    text = b.choose(*forms)
    if b.maybe() or b.style.is_portable:
        b.define(f"{x}.clone().{text}", x.dtype, forms[text], x.span)
    else:
        b.define_view(f"{x}.detach().{text}", x, forms[text])


def new_leaf(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float and not (b.style.is_portable and v.dtype in HALVES))
    memory = Memory(x.span, holds_leaf=True)
    leaf = b.bind(f"{x}.detach().clone().requires_grad_()", replace(x, name=b.name(), memories=(memory,), may_need_grad=True))
    if b.maybe():
        b.emit(f"{leaf}.register_post_accumulate_grad_hook(halving_hook)")
    b.output(leaf.name)
    b.used.remove(leaf.name)


def touch_grad(b: Builder) -> None:
    x = pick_tracked(b)
    forms = ["out.append({0}.grad)", "{0}.grad = None", "{0}.grad.detach().mul_(0.5)", "{0}.grad = {0}.grad * 2"]
    b.add(Statement(f"if {x}.is_leaf and {x}.grad is not None:", (Statement(b.choose(*forms).format(x)),)))


def write_around_tape(b: Builder) -> None:
    x = pick_target(b)
    # The backward pass reads what such a write leaves, and PyTorch saves other tensors.
    require(not b.style.is_portable and not b.style.ranks)
    number = b.number(x.is_float)
    forms = [f"{x}.data.add_({number})", f"{x}.detach().add_({number})", f"weft.add({x}.data, {number}, out={x}.data)"]
    write(b, x, b.choose(*forms), x.span + number.span)


def packed(b: Builder) -> None:
    require(not b.style.is_portable)
    with b.block(keeps_names=True) as body:
        b.fill(b.choose(1, 2), b.pure_ops)
    b.add(Statement("with weft.autograd.graph.saved_tensors_hooks(pack, unpack):", tuple(body)))


def inference(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number)
    with b.block(keeps_names=True) as body:
        y = b.define_like(f"{x} + {x}", x, x.span + x.span)
    b.add(Statement("with weft.inference_mode():", tuple(body), feature="modes"))
    if not b.risks(0.2) or b.style.is_portable:
        b.values.pop()
        b.define_like(f"{y}.clone()", y)


def keep_for_next_call(b: Builder) -> None:
    """A later call runs the tape that this one leaves."""
    require(not b.style.is_portable and not b.style.ranks)
    x = pick_tracked(b)
    b.emit("out.append(run_waiting(box))")
    when_tracked(b, [x], Statement(f"box.waiting = weighted({x})", feature="effects"))


def reseed(b: Builder) -> None:
    require(not b.style.is_portable)
    b.emit(b.choose("weft.manual_seed(k)", "weft.manual_seed(7)", "weft.set_rng_state(weft.get_rng_state())"), "random")


def overflow(b: Builder) -> None:
    require(b.risks(0.5) and not b.style.is_portable)
    b.define_number(f"({b.number(floats=False)} * {2**62 - 1}) % 3", Span(2, 0), False)


OPS: dict[Op, float] = {
    reshape_in_place: 0.7,
    new_leaf: 1,
    touch_grad: 1,
    write_around_tape: 1,
    packed: 0.5,
    inference: 0.4,
    keep_for_next_call: 0.6,
    reseed: 0.3,
    overflow: 0.4,
}
