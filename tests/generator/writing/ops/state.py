"""Plain numbers, and the globals, attributes, containers and cells that outlive a call."""

from generator.writing.builder import Builder, Op, require
from generator.writing.values import Memory, Number, Span, Value

# What calls.py gives them stays within these spans.
NUMBERS = (
    Number("k", Span(3, 0)),
    Number("cell", Span(3, 0)),
    Number("(counter % 3)", Span(2, 0)),
    Number("len(items)", Span(5, 0)),
    Number("items[-1]", Span(3, 0)),
    Number("table.get('extra', 1)", Span(3, 0)),
    Number("rate", Span(2, 2), True),
    Number("box.gain", Span(2, 2), True),
    Number("table['shift']", Span(2, 2), True),
)


def compute(b: Builder) -> None:
    first, second = b.number(), b.number()
    is_float, either = first.is_float or second.is_float, first.span | second.span
    forms = {
        f"{first} + {second}": (first.span + second.span, is_float),
        f"{first} * {second}": (first.span * second.span, is_float),
        f"abs({first} - {second})": (first.span + second.span, is_float),
        f"({first} - {second}) % 3": (either | Span(3, 0), is_float),
        f"{first} // 2": (first.span + Span(1, 0), first.is_float),
        f"{first} / 2": (first.span * Span(1, 1), True),
        f"max(float({first}), float({second}))": (either, True),
        f"abs({b.choose('int', 'round', 'math.floor', 'math.ceil')}({first}))": (Span(first.span.bound + 1, 0), False),
        f"int({first} < {second})": (Span(1, 0), False),
    }
    text = b.choose(*forms)
    # It must fit a byte.
    require(forms[text][0].bound <= 100)
    number = b.define_number(text, *forms[text])
    if b.maybe(0.4):
        b.output(number.text)


def measure(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact)
    if x.rank and b.maybe():
        b.define_number(f"{x}.shape[{b.dim(x)}] % 5", Span(4, 0), False)
    elif x.is_float and b.maybe():
        b.define_number(f"{x}.sum().clamp(-2, 2).item()", Span(2, x.span.grain), True, "sizes from data")
    else:
        b.define_number(f"int(({x} > 0).sum()) % 4", Span(3, 0), False, "sizes from data")


def effect(b: Builder) -> None:
    x, number = b.pick(), b.number()
    forms = ["counter += 1", "cell = cell % 3 + 1", "box.count += k", "items.reverse()", "table.pop('extra', None)"]
    forms += ["table['extra'] = k", f"box.kept = {x}", f"box.history.append({x}.detach())", f"box.history.append({number})"]
    forms += [f"box.notes[box.label] = ({x}, [{number}])", "box.gain = -box.gain", "box.label = 'b' if box.label == 'a' else 'a'"]
    b.emit(b.choose(*forms), "effects")


def load(b: Builder) -> None:
    _, columns, width = b.style.sizes
    weight, bias = b.parameters
    forms = {
        "layer.weight": ((columns if columns.is_fixed else width, width), weight),
        "layer.bias": ((width,), bias),
        "box.buffer": ((width, width), b.buffer),
    }
    text = b.choose(*forms)
    shape, memory = forms[text]
    b.bind(text, Value(b.name(), b.style.dtypes[0], shape, (memory,), memory.holds_leaf))


def apply_layer(b: Builder) -> None:
    _, columns, width = b.style.sizes
    inner = columns if columns.is_fixed else width
    x = b.pick(lambda v: v.dtype == b.style.dtypes[0] and v.shape[-1:] == (inner,))
    weight, bias = b.parameters
    shape = (*x.shape[:-1], width)
    # Its forward hook may double the result.
    span = b.checked(x.dtype, shape, ((x.span * weight.span).summed(inner.most) + bias.span) * Span(2, 0))
    for memory in (*x.memories, weight):
        memory.may_be_saved = True
    b.bind(f"layer({x})", Value(b.name(), x.dtype, shape, (Memory(span),), may_need_grad=True))


OPS: dict[Op, float] = {compute: 2, measure: 1.5, effect: 3, load: 2, apply_layer: 2.5}
