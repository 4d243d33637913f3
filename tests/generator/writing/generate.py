"""One whole program from a seed."""

import random

from generator.writing.builder import GIVEN, Builder, Op, Style, Unfit
from generator.writing.calls import write_calls
from generator.writing.ops import control, gradients, indexing, metadata, parallel, pointwise, reductions, shapes, state, writes
from generator.writing.program import Program, Settings, lines_of
from generator.writing.values import FLOATS, HALVES, INTEGERS, TRUTH, Memory, Span, Value, fixed, varying

PURE_OPS = pointwise.OPS | shapes.OPS | reductions.OPS | indexing.OPS
GROUPS = (pointwise, shapes, reductions, indexing, writes, gradients, metadata, control, state)
# Below, at and above the widths of vectors.
SIZES = (2, 3, 3, 4, 5, 5, 6, 7, 8, 9, 16, 17, 19)


def choose_sizes(chance: random.Random) -> dict[str, list[int]]:
    rows = chance.sample(SIZES, 3) + chance.choice([[], [], [1], [0], [0, 1], [33], [70]])
    columns = chance.sample(SIZES, chance.choice((1, 1, 3))) if chance.random() < 0.95 else [1, 3]
    return {"n": chance.sample(rows, len(rows)), "m": columns, "c": [chance.choice(SIZES[:9])]}


def choose_dtypes(chance: random.Random, is_portable: bool) -> tuple[str, ...]:
    """The first is that of the state and of most arguments."""
    if chance.random() < 0.2:
        first = chance.choice((*HALVES, "float32"))
        return ("float32" if is_portable else first, *FLOATS, "bool", "int64", chance.choice(INTEGERS))
    return (chance.choice(("float32", "float32", "float64")), "float32", "float64", "bool", *INTEGERS)


def weigh_ops(chance: random.Random, ranks: int) -> dict[Op, float]:
    """Each program has a mix of its own, so that rare ops also meet each other."""
    ops: dict[Op, float] = {}
    for group in GROUPS:
        factor = chance.choice((0.2, 1, 1, 3))
        ops |= {op: weight * factor for op, weight in group.OPS.items()}
    return ops | parallel.OPS if ranks else ops


def declare_arguments(b: Builder) -> Settings:
    rows, columns, width = b.style.sizes
    real = b.style.dtypes[0]
    dtypes = {"x": real if b.maybe(0.85) else b.choose(*INTEGERS), "z": b.choose(*b.style.dtypes), "u": real}
    grads = {name: b.choose("none", "leaf", "leaf", "computed") for name in ("x", "u")}
    z_shape = b.choose("m", "nm", "n1", "c", "", "cnm", "mn", "n")
    by_letter = {"n": rows, "m": columns, "c": width, "1": fixed(1)}
    memories = {}
    for name, dtype in dtypes.items():
        span = GIVEN if dtype in FLOATS else b.checked(dtype, (), TRUTH if dtype == "bool" else Span(4, 0))
        memories[name] = Memory(span, holds_leaf=dtype in FLOATS and grads.get(name) == "leaf")
    # In some calls y is x, or a view of it.
    for name, like, letters in (("z", "z", z_shape), ("u", "u", "mc"), ("y", "x", "nm"), ("x", "x", "nm")):
        shape = tuple(by_letter[letter] for letter in letters)
        b.values.append(Value(name, dtypes[like], shape, (memories[like],), dtypes[like] in FLOATS and like in grads))
    b.values.insert(0, Value("i", "int64", (rows,), (Memory(Span(columns.most + 1, 0)),), is_writable=False))
    return {"x_dtype": dtypes["x"], "z_dtype": dtypes["z"], "z_shape": z_shape, "x_grad": grads["x"], "u_grad": grads["u"]}


def return_results(b: Builder) -> None:
    """Most values that nothing used are results. The rest is dead code, which must still raise its errors."""
    for value in b.values[5:]:
        if b.maybe(0.1 if value.name in b.used else 0.9):
            try:
                b.output(value.name if value.place == "plain" else parallel.collect_value(b, value).name)
            except Unfit:
                continue


def generate(seed: int, is_portable: bool = False, ranks: int = 0) -> Program:
    chance = random.Random(seed)
    sizes = choose_sizes(chance)
    dims = tuple(varying(name, min(values), max(values)) for name, values in sizes.items())
    style = Style(choose_dtypes(chance, is_portable), dims, is_portable, ranks)
    b = Builder(chance, style, weigh_ops(chance, ranks), PURE_OPS)
    b.numbers = chance.sample(state.NUMBERS, 4)
    first = declare_arguments(b)
    b.fill(chance.randint(4, 14))
    if b.maybe(0.25):
        b.fill(1, {gradients.backward: 1})
    return_results(b)
    body = tuple(b.statements)
    calls = write_calls(chance, style, "\n".join(lines_of(body)), first, sizes)
    options: Settings = b.choose({}, {}, {}, {"dynamic": True}, {"dynamic": True}, {"dynamic": False})
    inner = dims[1] if dims[1].is_fixed else dims[2]
    return Program(seed, body, f"weft.{style.dtypes[0]}, {inner.most}, {dims[2].most}", options, tuple(calls), ranks > 0)
