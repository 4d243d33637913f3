"""What changes from one call of a program to the next. support/harness.dsl gives these settings their meaning."""

import random
import re

from generator.writing.builder import Style
from generator.writing.program import Settings

LAYOUTS = ("dense", "transposed", "stepped", "offset", "dense", "expanded")

# For each setting: its values, and a pattern for the programs that can feel it.
CHANGES: dict[str, tuple[tuple[object, ...], str]] = {
    "k": ((1, 2, 3), r"\bk\b"),
    "rate": ((0.25, 0.5, 1.5, -2.0), r"\brate\b"),
    "flag": ((True, False), r"\bflag\b"),
    "cell": ((1, 2, 3), r"\bcell\b"),
    "gain": ((0.5, 2.0, -0.75, 0.0), r"box\.gain"),
    "label": (("a", "b", "c"), r"box\.label"),
    "option": ((None, 1), r"box\.option"),
    "attribute": ((True, False), r"hasattr"),
    "shift": ((1.0, -0.5, 1.25), r"'shift'"),
    "extra": ((None, 2, 3), r"'extra'|in table"),
    "items": (([1, 2], [3, 1, 2], [2, 2, 1, 3]), r"\bitems\b"),
    "training": ((True, False), r"training"),
    "frozen": ((True, False), r"\blayer\b"),
    "hooked": ((True, False), r"layer\("),
    "new_buffer": ((True,), r"box\.buffer"),
    "clear_grads": ((True,), r"\blayer\b"),
    "grad_mode": ((True, False), r""),
    "x_grad": (("none", "leaf", "computed"), r"\bx\b"),
    "u_grad": (("none", "leaf", "computed"), r"\bu\b"),
    "x_layout": (LAYOUTS, r"\bx\b"),
    "z_layout": (LAYOUTS, r"\bz\b"),
    "u_layout": (LAYOUTS, r"\bu\b"),
    "alias": (("none", "same", "view", "detached", "overlap"), r"(?s)\bx\b.*\by\b|\by\b.*\bx\b"),
    "spoiled": ((True,), r"\bi\b"),
    "marked": ((True,), r"\bx\b"),
}
WEIGHTS = {"n": 5.0, "m": 3.0, "alias": 3.0, "k": 2.0, "spoiled": 2.0}


def write_calls(chance: random.Random, style: Style, text: str, first: Settings, sizes: dict[str, list[int]]) -> list[Settings]:
    options: dict[str, tuple[object, ...]] = {key: tuple(values) for key, values in sizes.items() if len(values) > 1}
    options |= {key: values for key, (values, pattern) in CHANGES.items() if re.search(pattern, text)}
    if style.ranks:
        options.pop("spoiled", None)
    if style.is_portable:
        del options["grad_mode"]
    if style.is_portable or style.ranks:
        options = {key: tuple(value for value in values if value != "expanded") for key, values in options.items()}
    keys = chance.choices(list(options), [WEIGHTS.get(key, 1.0) for key in options], k=3)
    calls = [first | {key: values[0] for key, values in sizes.items()}]
    for key in ("alias", "x_layout", "u_layout"):
        if key in options and chance.random() < 0.25:
            calls[0][key] = chance.choice(options[key])
    current = dict(calls[0])
    # Few settings change, each of them often: the second change of a number or a size is the one that reuses a graph.
    for _ in range(chance.randint(3, 5)):
        call: Settings = {}
        for key in chance.sample(keys, chance.choice((1, 1, 2))):
            call[key] = chance.choice([value for value in options[key] if value != current.get(key)] or options[key])
        current |= call
        calls.append(call)
    return [*calls, {}, {}]
