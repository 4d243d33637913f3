"""What the generator knows about a tensor without running anything.

Rounding noise is kept out by design. A value is *exact* if every order of computing it gives the same bits, because it is a
small multiple of a power of two. Only exact values reach an op that is not smooth, such as a comparison, `floor` or `sort`.
"""

import math
from dataclasses import dataclass

INTEGERS = ("uint8", "int8", "int32", "int64")
HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
DTYPES = ("bool", *INTEGERS, *FLOATS)


@dataclass(frozen=True)
class Dim:
    """A size. Two with the same name are equal in every call."""

    name: str
    least: int
    most: int

    @property
    def is_fixed(self) -> bool:
        return self.least == self.most

    def __mul__(self, other: "Dim") -> "Dim":
        return varying(f"({self.name}*{other.name})", self.least * other.least, self.most * other.most)

    def __add__(self, other: "Dim") -> "Dim":
        return varying(f"({self.name}+{other.name})", self.least + other.least, self.most + other.most)


Shape = tuple[Dim, ...]


def fixed(size: int) -> Dim:
    return Dim(str(size), size, size)


def varying(name: str, least: int, most: int) -> Dim:
    return fixed(least) if least == most else Dim(name, least, most)


ONE = fixed(1)


def count_of(shape: Shape) -> Dim:
    return math.prod(shape[1:], start=shape[0]) if shape else ONE


def replaced(shape: Shape, dim: int, *sizes: Dim) -> Shape:
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def broadcast(first: Shape, second: Shape) -> Shape | None:
    rank = max(len(first), len(second))
    pairs = list(zip((ONE,) * (rank - len(first)) + first, (ONE,) * (rank - len(second)) + second))
    if any(a != b and ONE not in (a, b) for a, b in pairs):
        return None
    return tuple(b if a == ONE else a for a, b in pairs)


@dataclass(frozen=True)
class Span:
    """Numbers of at most `bound` in magnitude, with `grain` binary places. The grain is None where they are not exact."""

    bound: float
    grain: int | None = None

    @property
    def is_exact(self) -> bool:
        # float32 has 24 bits, and the rest is room for the terms of a composite op.
        return self.grain is not None and self.bound * 2**self.grain <= 2**21

    def __or__(self, other: "Span") -> "Span":
        grain = None if self.grain is None or other.grain is None else max(self.grain, other.grain)
        return Span(max(self.bound, other.bound), grain)

    def __add__(self, other: "Span") -> "Span":
        return Span(self.bound + other.bound, (self | other).grain)

    def __mul__(self, other: "Span") -> "Span":
        return Span(self.bound * other.bound, None if self.grain is None or other.grain is None else self.grain + other.grain)

    def summed(self, count: int) -> "Span":
        """Exactness needs the worst case. Noise follows the usual one."""
        return Span(self.bound * (max(count, 1) if self.is_exact else math.sqrt(count + 1)), self.grain)


TRUTH = Span(1, 0)


@dataclass(eq=False)
class Memory:
    """What views share. Its span only widens, so it holds whichever writes ran."""

    span: Span
    holds_leaf: bool = False
    may_be_saved: bool = False
    is_written: bool = False
    # After a write to it, PyTorch would refuse one of its views, or lose a hook.
    is_fragile: bool = False


@dataclass(frozen=True)
class Value:
    name: str
    dtype: str
    shape: Shape
    memories: tuple[Memory, ...]  # it lies in one of these
    may_need_grad: bool = False
    is_writable: bool = True
    place: str = "plain"  # or, on several ranks, "spread" or "placed": see support/team.dsl

    def __str__(self) -> str:
        return self.name

    @property
    def span(self) -> Span:
        span = self.memories[0].span
        for memory in self.memories[1:]:
            span |= memory.span
        return span

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def is_integer(self) -> bool:
        return self.dtype in INTEGERS

    @property
    def is_number(self) -> bool:
        return self.dtype != "bool"

    @property
    def is_exact(self) -> bool:
        return self.span.is_exact

    @property
    def is_tame(self) -> bool:
        """Whether a smooth function of it keeps its error small."""
        return self.is_float and self.span.bound <= 16


@dataclass(frozen=True)
class Number:
    """An expression whose value is an exact int or float."""

    text: str
    span: Span
    is_float: bool = False

    def __str__(self) -> str:
        return self.text


def category(dtype: str) -> int:
    return 2 if dtype in FLOATS else 1 if dtype in INTEGERS else 0


def promote(first: Value, second: Value | Number) -> str:
    if isinstance(second, Number):
        dtype = "float32" if second.is_float else "int64"
        return dtype if category(dtype) > category(first.dtype) else first.dtype
    if (first.rank == 0) != (second.rank == 0):
        small, large = (first, second) if first.rank == 0 else (second, first)
        return small.dtype if category(small.dtype) > category(large.dtype) else large.dtype
    pair = {first.dtype, second.dtype}
    # PyTorch's answer for the two bytes is int16, which Weft lacks.
    return "" if pair == {"uint8", "int8"} else "float32" if pair == set(HALVES) else max(pair, key=DTYPES.index)
