"""Functions of each element, and conversions."""

from generator.writing.builder import Builder, Op, require
from generator.writing.values import FLOATS, TRUTH, Number, Span, Value, broadcast, promote

KEEPING_SPAN = ("-{}", "{}.abs()", "{}.sign()", "{}.relu()", "{}.clamp(min=1)", "{}.clamp(0, 2)", "{}.clone()", "{}.clamp_max(1)")
ROUNDING = ("{}.floor()", "{}.ceil()", "{}.round()", "{}.trunc()", "({} * 0.5).round()")
# Each with the bound of its result, for operands up to 16.
SMOOTH = {
    "({0} * {0} + 1).sqrt()": 16,
    "({0}.square() + 1).rsqrt()": 1,
    "({0}.square() + 1).reciprocal()": 1,
    "({0} * 0.125).exp()": 8,
    "({0} * 0.125).exp2()": 4,
    "({0} * 0.125).expm1()": 8,
    "({0} + 17).log()": 4,
    "({0} * {0} + 1).log2()": 8,
    "{0}.square().log1p()": 6,
    "({0} + 17) ** 0.75": 16,
    "2 ** ({0} * 0.125)": 4,
    "({0} + 17) ** {0}.tanh()": 33,
    "{0}.sin()": 1,
    "{0}.cos()": 1,
    "{0}.tanh()": 1,
    "{0}.erf()": 1,
    "{0}.atan()": 2,
    "{0}.sigmoid()": 1,
    "{0} / 3": 6,
    "F.gelu({0})": 16,
    "F.gelu({0}, approximate='tanh')": 16,
    "F.silu({0})": 16,
    "F.softplus({0})": 16,
    "F.logsigmoid({0})": 16,
}
DIVISIONS = ("{} // {}", "{} % {}", "weft.fmod({}, {})", "weft.div({}, {}, rounding_mode='trunc')")


def exact_number(value: Value) -> bool:
    return value.is_exact and value.is_number


def unary(b: Builder) -> None:
    x = b.pick(exact_number)
    if x.is_float and b.maybe():
        b.define_like(b.choose(*ROUNDING).format(x), x, Span(x.span.bound + 1, 0))
    else:
        b.define_like(b.choose(*KEEPING_SPAN).format(x), x, x.span | Span(2, 0))


def smooth(b: Builder) -> None:
    x = b.pick(lambda v: v.is_tame)
    text = b.choose(*SMOOTH)
    b.define_like(text.format(x), x, Span(SMOOTH[text]))


def operand_for(b: Builder, x: Value, must_be_exact: bool = False) -> tuple[Value | Number, Value]:
    """A second operand, and a model of the result."""
    other: Value | Number
    if b.maybe(0.3):
        other, shape = b.number(), x.shape
    else:
        other, shape = b.partner(x, lambda v: v.is_exact or not must_be_exact)
    return other, Value("", promote(x, other), shape, ())


def arithmetic(b: Builder) -> None:
    x = b.pick()
    other, model = operand_for(b, x)
    forms = {"{} + {}": x.span + other.span, "{} * {}": x.span * other.span}
    if x.is_number and (isinstance(other, Number) or other.is_number):
        forms |= {"{} - {}": x.span + other.span, "{1} - {0}": x.span + other.span}
        forms["weft.add({}, {}, alpha=2)"] = x.span + other.span + other.span
    text = b.choose(*forms)
    b.define_like(text.format(x, other), model, forms[text])


def quotient(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float)
    other, shape = b.partner(x, lambda v: v.is_tame)
    b.define(f"{x} / ({other} * {other} + 1)", promote(x, other), shape, Span(x.span.bound))


def rounded_division(b: Builder) -> None:
    x = b.pick(lambda v: exact_number(v) and v.span.bound <= 128)
    divisor = b.choose("2", "3", "k", "(k + 1)", *(["(-2)"] if x.dtype != "uint8" else []))
    text = b.choose(*DIVISIONS)
    dividend = f"{x}.detach()" if b.style.is_portable and "//" in text else x
    b.define_like(text.format(dividend, divisor), x, x.span + Span(4, 0))


def power(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number)
    exponent = b.choose("2", "3", *(["k"] if x.is_integer else []))
    b.define_like(f"{x} ** {exponent}", x, (x.span | TRUTH) * x.span * (TRUTH if exponent == "2" else x.span | TRUTH))


def extreme(b: Builder) -> None:
    x = b.pick(lambda v: v.is_exact)
    other, shape = b.partner(x, lambda v: v.is_exact)
    b.define(f"weft.{b.choose('maximum', 'minimum')}({x}, {other})", promote(x, other), shape, x.span | other.span)


def comparison(b: Builder) -> Value:
    x = b.pick(lambda v: v.is_exact)
    other, model = operand_for(b, x, must_be_exact=True)
    require(model.dtype)
    return b.define(f"{x} {b.choose('<', '<=', '>', '>=', '==', '!=')} {other}", "bool", model.shape, TRUTH)


def bitwise(b: Builder) -> None:
    x = b.pick(lambda v: not v.is_float)
    other, shape = b.partner(x, lambda v: not v.is_float)
    if b.maybe(0.4):
        forms = ["~{}", *(["{} << 2", "{} >> 1", "{} << k", "{} >> k"] if x.is_integer else [])]
        b.define_like(b.choose(*forms).format(x), x, x.span * Span(8, 0))
    elif b.maybe(0.7):
        b.define(f"{x} {b.choose('&', '|', '^')} {other}", promote(x, other), shape, (x.span | other.span) * Span(2, 0))
    else:
        b.define(f"weft.logical_{b.choose('and', 'or', 'xor')}({x}, {other})", "bool", shape, TRUTH)


def mask_for(b: Builder, x: Value) -> str:
    """A mask of `x`'s shape."""
    source = b.pick(lambda v: v.is_exact and v.shape == x.shape)
    return f"({source} {b.choose('>', '<', '!=')} {b.choose(0, 1)})" if source.is_number else source.name


def selection(b: Builder) -> None:
    x = b.pick(lambda v: v.is_number)
    if b.maybe():
        number = b.number(x.is_float)
        b.define_like(f"{x}.masked_fill({mask_for(b, x)}, {number})", x, x.span | number.span)
    else:
        other, shape = b.partner(x)
        b.define(f"weft.where({mask_for(b, x)}, {x}, {other})", promote(x, other), shape, x.span | other.span)


def blend(b: Builder) -> None:
    x = b.pick(lambda v: v.is_float)
    other = b.pick(lambda v: v.dtype == x.dtype and broadcast(x.shape, v.shape) == x.shape)
    if b.maybe():
        b.define_like(f"weft.lerp({x}, {other}, 0.25)", x, (x.span + other.span) * Span(1, 2))
    else:
        b.define_like(f"weft.addcmul({x}, {other}, {x}, value=0.5)", x, x.span + x.span * other.span * Span(1, 1))


def not_finite(b: Builder) -> None:
    """NaN and the infinities pass through one op, and are then replaced."""
    x = b.pick(lambda v: v.is_float and v.is_exact)
    wild = f"{x}.detach().masked_fill({mask_for(b, x)}, {b.choose('math.nan', 'math.inf', '-math.inf')})"
    forms = ["{0}", "{0} * {1}", "{0} - {0}", "weft.maximum({0}, {1})", "{0}.relu()", "{0}.clamp(-1, 1)", "{0}.floor()"]
    text = "(" + b.choose(*forms, *(["{0}.sort().values", "{0}.cummax(0).values"] if x.rank else [])) + ")"
    text = text.format(wild, f"{x}.detach()")
    if b.maybe(0.3):
        b.define(f"{text}.{b.choose('isnan', 'isinf', 'isfinite')}()", "bool", x.shape, TRUTH)
    else:
        b.define_like(f"{text}.nan_to_num(1.0, 2.0, -2.0)", x, x.span * x.span | x.span + Span(2, 0))


def convert(b: Builder) -> None:
    dtype = b.choose(*b.style.dtypes)
    x = b.pick(lambda v: v.dtype != dtype and (v.is_exact or dtype in FLOATS))
    require(dtype not in ("uint8", "int8") or x.span.bound < 128)
    b.define(f"{x}.to(weft.{dtype})", dtype, x.shape, x.span if dtype in FLOATS else Span(x.span.bound, 0))


OPS: dict[Op, float] = {
    arithmetic: 7,
    smooth: 5,
    unary: 3,
    convert: 2.5,
    selection: 2,
    bitwise: 2,
    comparison: 1.5,
    rounded_division: 1.5,
    extreme: 1,
    quotient: 1,
    power: 0.7,
    blend: 0.7,
    not_finite: 0.7,
}
