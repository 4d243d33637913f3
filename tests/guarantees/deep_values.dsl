"""Whatever walks a value ends in a result or an ordinary error, however deep the value is. Each is destroyed too."""

import copy
import dataclasses
import json

import weft


@dataclasses.dataclass(frozen=True)
class Box:
    content: object


def nest(wrap, value=None, depth=30_000):
    for _ in range(depth):
        value = wrap(value)
    return value


def outcome(action, *arguments):
    try:
        action(*arguments)
        return "ok"
    except Exception as error:
        return type(error).__name__


def expect(wanted, action, *arguments):
    found = outcome(action, *arguments)
    assert found == wanted, f"{found}, and not {wanted}"


def endless():
    value = []
    value.append(value)
    return value


@weft.compile
def breaking(x, depth, width=1):
    weft.graph_break()
    return sum([breaking(x + 1, depth - 1, width) for _ in range(width)]) if depth else x


one = weft.ones(1)
for wrap in (lambda x: [x], lambda x: (x,), lambda x: {"key": x}, slice, Box):
    a, b = nest(wrap), nest(wrap)
    for action in (repr, str, format, copy.deepcopy, lambda a: a == b, lambda a: a in [b], weft.compile(lambda a: a == b)):
        expect("RecursionError", action, a)
    for action in (hash, json.dumps, weft.tensor, one.__getitem__, lambda a: a < b, lambda a: weft.save(a, "never")):
        assert outcome(action, a) in ("RecursionError", "TypeError", "ValueError", "IndexError", "RuntimeError")
    assert weft.compile(lambda a: (a, one + 1))(a)[0] is a
    expect("ok", weft.compile(lambda: nest(wrap, one + 1, 5000)))

loop = endless()
assert repr(loop) == "[[...]]" and weft.compile(lambda a: a[0][0])(loop) is loop
for duplicate in (copy.deepcopy(loop), weft.compile(endless)()):
    assert duplicate[0] is duplicate and duplicate is not loop
    expect("RecursionError", loop.__eq__, duplicate)
for action in (json.dumps, weft.tensor, lambda a: weft.save(a, "never")):
    expect("ValueError", action, loop)

for text in ("[", '{"a":'):
    expect("RecursionError", json.loads, text * 1_000_000)
for wrap in (zip, enumerate, lambda x: map(abs, x), lambda x: (item for item in x)):
    expect("RecursionError", list, nest(wrap, [1]))
expect("RecursionError", repr, nest(ValueError))
expect("RecursionError", isinstance, 1, nest(lambda x: (x,)))
expect("RecursionError", nest(weft.nn.Sequential, weft.nn.Identity(), 2000), one)
expect("RecursionError", breaking, one, -1)
assert breaking(one, 150).item() == 151 and breaking(one, 10, 2).item() == 11 * 1024

huge = one.expand(1 << 40)
for action in (huge.tolist, huge.clone, huge.sort, huge.unbind, weft.compile(huge.exp), lambda: weft.save(huge, "never")):
    expect("MemoryError", action)
for action in (lambda: "a" * (1 << 62), lambda: list(range(1 << 40)), lambda: bytes(1 << 50), lambda: "a".ljust(1 << 50)):
    expect("MemoryError", action)
full = weft.ones([1] * 12)
for action in (lambda: full[None], lambda: weft.stack([full]), lambda: full.unflatten(0, (1, 1)), lambda: full.expand([1] * 13)):
    expect("RuntimeError", action)
