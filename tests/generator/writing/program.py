"""A program as a tree of statements and a list of calls, and its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

VARIABLE = re.compile(r"\bv\d+\b")

TEMPLATE = """\
import math

import weft
import weft.nn.functional as F
from weft.utils.checkpoint import checkpoint

from harness import *
from functions import *
{imports}
box, table, items, layer, optimizer = make_state({state})
rate, flag, counter = 0.5, True, 0


def make_step():
    cell = 1

    def step(x, y, z, u, i, k):
        global counter
        nonlocal cell
        out = []
{body}
        return finish(out)

    def exchange(changes):
        global rate, flag
        nonlocal cell
        rate, flag, cell = changes.get("rate", rate), changes.get("flag", flag), changes.get("cell", cell)
        return counter, cell

    return step, exchange


calls = [
{calls}
]
run({seed}, make_step, {options}, calls)
"""

Settings = dict[str, object]


@dataclass(frozen=True)
class Statement:
    """One line, or the head of a block with its body. `then` continues it, as `else` continues `if`."""

    text: str
    body: tuple["Statement", ...] | None = None
    then: "Statement | None" = None
    # The feature that it shows once it has run.
    feature: str | None = None
    defines: tuple[str, ...] = ()
    # A line that gives its variable a like value with less work.
    simpler: str | None = None

    def walk(self) -> Iterator["Statement"]:
        yield self
        for inner in (*(self.body or ()), *filter(None, [self.then])):
            yield from inner.walk()

    def lines(self) -> Iterator[str]:
        yield self.text
        if self.body is not None:
            yield from ("    " + line for line in lines_of(self.body) or ["pass"])
        if self.then:
            yield from self.then.lines()
        if self.feature:
            yield f"trail.append({self.feature!r})"


def lines_of(statements: tuple[Statement, ...]) -> list[str]:
    return [line for statement in statements for line in statement.lines()]


@dataclass(frozen=True)
class Program:
    seed: int
    body: tuple[Statement, ...]
    state: str  # the arguments of `make_state`
    options: Settings  # those of `weft.compile`
    # The first holds the arguments' shapes and dtypes, and each later one what changes.
    calls: tuple[Settings, ...]
    is_parallel: bool = False

    def text(self) -> str:
        return TEMPLATE.format(
            imports="from team import *\n" if self.is_parallel else "",
            state=self.state,
            body="\n".join(" " * 8 + line for line in lines_of(self.body)),
            calls="\n".join(f"    {call!r}," for call in self.calls),
            seed=self.seed,
            options=self.options,
        )
