"""Keeps the variables in scope and the statements so far, for the ops to draw on and add to."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from generator.writing.program import Statement
from generator.writing.values import FLOATS, HALVES, TRUTH, Dim, Memory, Number, Shape, Span, Value, broadcast, count_of

T = TypeVar("T")
Test = Callable[[Value], bool]
Op = Callable[["Builder"], object]
MOST_ELEMENTS = 1200
# The floats that the harness puts into arguments and state.
GIVEN = Span(2, 1)


class Unfit(Exception):
    """The op has no operands to work on, or its result would be too large or too noisy."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


@dataclass(frozen=True)
class Style:
    """What holds for a whole program."""

    dtypes: tuple[str, ...]
    sizes: tuple[Dim, ...]
    # PyTorch must agree too.
    is_portable: bool
    ranks: int

    @property
    def is_exact(self) -> bool:
        """Rounding to 16 bits is not smooth, so a program that does it has only exact values."""
        return any(dtype in HALVES for dtype in self.dtypes)


class Builder:
    def __init__(self, chance: random.Random, style: Style, ops: dict[Op, float], pure_ops: dict[Op, float]) -> None:
        self.chance, self.style, self.ops, self.pure_ops = chance, style, ops, pure_ops
        self.values: list[Value] = []
        self.numbers: list[Number] = []
        self.statements: list[Statement] = []
        self.used: set[str] = set()
        self.parameters = (Memory(GIVEN, holds_leaf=True), Memory(GIVEN, holds_leaf=True))
        self.buffer = Memory(GIVEN)
        self.place = "plain"
        self.depth = 0
        self._names = 0

    def choose(self, *options: T) -> T:
        return self.chance.choice(options)

    def maybe(self, probability: float = 0.5) -> bool:
        return self.chance.random() < probability

    def name(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def pick(self, test: Test = lambda value: True) -> Value:
        """Prefers what is new and unused, so that programs have long chains."""
        found = [value for value in self.values if value.place == self.place and test(value)]
        require(found)
        weights = [(1 + at) * (1 if value.name in self.used else 3) for at, value in enumerate(found)]
        return self.chance.choices(found, weights)[0]

    def partner(self, first: Value, test: Test = lambda value: True) -> tuple[Value, Shape]:
        """A value that broadcasts with `first`, and the shape that they make."""
        other = self.pick(lambda v: broadcast(first.shape, v.shape) is not None and test(v) and (v != first or self.maybe(0.3)))
        return other, broadcast(first.shape, other.shape) or ()

    def dim(self, value: Value, least: int = 0) -> int:
        """Now and then it may be smaller than `least`, for the sake of the error."""
        found = [at for at, size in enumerate(value.shape) if size.least >= least or self.risks(0.05)]
        require(found)
        return self.choose(*found)

    def risks(self, probability: float) -> bool:
        """Whether to write something that may raise."""
        return not self.style.ranks and self.maybe(probability)

    def number(self, floats: bool = True) -> Number:
        literals = [Number("2", Span(2, 0)), Number("3", Span(3, 0)), Number("1", TRUTH), Number("0", TRUTH)]
        literals += [Number(text, Span(2, 2), True) for text in ("0.5", "(-1.5)", "0.25", "1.0")]
        pool = self.numbers if self.maybe(0.7) else literals
        return self.choose(*[number for number in (*pool, literals[0]) if floats or not number.is_float])

    def named_in(self, text: str) -> list[Value]:
        names = set(re.findall(r"(?<![\w.])\w+", text))
        return [value for value in self.values if value.name in names]

    def add(self, statement: Statement) -> None:
        self.used.update(value.name for value in self.named_in(statement.text))
        self.statements.append(statement)

    def emit(self, text: str, feature: str | None = None, defines: Sequence[str] = ()) -> None:
        self.add(Statement(text, feature=feature, defines=tuple(defines)))

    def checked(self, dtype: str, shape: Shape, span: Span) -> Span:
        require(dtype and len(shape) <= 4 and count_of(shape).most <= MOST_ELEMENTS)
        if dtype == "bool":
            return TRUTH
        if dtype in ("uint8", "int8"):
            return Span(255, 0) if dtype == "uint8" else Span(min(span.bound, 128), 0)
        require(span.is_exact or (dtype in FLOATS and not self.style.is_exact and span.bound <= 256))
        require(not self.style.is_exact or span.bound <= 2048)
        return span if span.is_exact else Span(span.bound)

    def define(self, text: str, dtype: str, shape: Shape, span: Span, feature: str | None = None) -> Value:
        """A new tensor."""
        operands = self.named_in(text)
        tracked = dtype in FLOATS and any(operand.may_need_grad for operand in operands)
        if tracked and dtype in HALVES and self.style.is_portable:
            text, tracked = f"({text}).detach()", False
        memory = Memory(self.checked(dtype, shape, span), may_be_saved=tracked and (self.style.is_portable or self.maybe(0.3)))
        for operand in operands:
            for read in operand.memories:
                read.may_be_saved |= tracked
        return self.bind(text, Value(self.name(), dtype, shape, (memory,), tracked, place=self.place), feature)

    def define_like(self, text: str, model: Value, span: Span | None = None, feature: str | None = None) -> Value:
        return self.define(text, model.dtype, model.shape, span or model.span, feature)

    def define_view(self, text: str, base: Value, shape: Shape, is_writable: bool = True, feature: str = "views") -> Value:
        """A tensor that may share `base`'s memory."""
        self.checked(base.dtype, shape, base.span)
        return self.bind(
            text, replace(base, name=self.name(), shape=shape, is_writable=is_writable and base.is_writable), feature
        )

    def bind(self, text: str, value: Value, feature: str | None = None) -> Value:
        operands = self.named_in(text)
        if self.place == "spread":
            names = ", ".join(operand.name for operand in operands)
            text = f"each(lambda {names}: {text}, {names})"
        like = next((v for v in operands if (v.dtype, v.shape, v.place) == (value.dtype, value.shape, value.place)), None)
        simpler = f"{value} = {like}" if like else None
        self.add(Statement(f"{value} = {text}", feature=feature, defines=(value.name,), simpler=simpler))
        self.values.append(value)
        return value

    def define_number(self, text: str, span: Span, is_float: bool, feature: str | None = None) -> Number:
        require(span.is_exact)
        number = Number(self.name(), span, is_float)
        self.emit(f"{number} = {text}", feature, [number.text])
        self.numbers.append(number)
        return number

    def mark_tracked(self, written: Value) -> None:
        """After a write that autograd recorded, every view of that memory may need a gradient."""
        self.values = [replace(v, may_need_grad=True) if set(v.memories) & set(written.memories) else v for v in self.values]

    def mark_fragile(self, value: Value) -> None:
        for memory in value.memories:
            memory.is_fragile = self.style.is_portable

    def output(self, text: str) -> None:
        self.emit(f"out.append({text})")

    def fill(self, count: int, ops: dict[Op, float] | None = None) -> None:
        ops = ops or self.ops
        for _ in range(30 * count):
            before = (list(self.values), list(self.numbers), list(self.statements), set(self.used))
            try:
                self.chance.choices(list(ops), list(ops.values()))[0](self)
            except Unfit:
                self.values, self.numbers, self.statements, self.used = before
                continue
            count -= 1
            if count == 0:
                return

    @contextmanager
    def block(self, keeps_names: bool = False) -> Iterator[list[Statement]]:
        """Gathers the statements that are added inside. Their variables go out of scope, unless it `keeps_names`."""
        require(self.depth < 2)
        outer, values, numbers = self.statements, list(self.values), list(self.numbers)
        body: list[Statement] = []
        self.statements = []
        self.depth += 1
        try:
            yield body
            body.extend(self.statements)
        finally:
            self.depth -= 1
            self.statements = outer
            if not keeps_names:
                self.values, self.numbers = values, numbers

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        outer, self.place = self.place, place
        try:
            yield
        finally:
            self.place = outer
