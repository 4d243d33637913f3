"""Finds the first difference between two transcripts of a program."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from generator.judging.running import Transcript

# Of a tensor's largest magnitude, or of 1 if that is larger. Only rounding in smooth ops has to fit under it.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Difference:
    # Shrinking keeps this, so that it does not slip from one fault to another.
    kind: str
    detail: str


@dataclass(frozen=True)
class Comparison:
    ignored: frozenset[str]

    def first_difference(self, expected: Transcript, actual: Transcript) -> Difference | None:
        for number, (want, got) in enumerate(zip(expected.calls, actual.calls)):
            for path, detail in self.differences(want, got, ()):
                kind = next(part for part in reversed(path) if isinstance(part, str))
                return Difference(kind, f"call {number}, {'.'.join(map(str, path))}: {detail}")
        for side, transcript in (("first", expected), ("second", actual)):
            if transcript.breakdown:
                kind = transcript.breakdown.splitlines()[0]
                return Difference(kind, f"the {side} run ended in call {len(transcript.calls)} with {transcript.breakdown}")
        return None

    def differences(self, want: Any, got: Any, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
        if "recomputations" in self.ignored and isinstance(want, list) and isinstance(got, list):
            want, got = list(outside_recomputations(want)), list(outside_recomputations(got))
        if isinstance(want, dict) and isinstance(got, dict) and self.keys_of(want) == self.keys_of(got):
            for key in self.keys_of(want):
                if key == "values":
                    yield from (((*path, key), text) for text in unequal_elements(want[key], got[key]))
                elif key != "error" or self.class_of(want[key]) != self.class_of(got[key]):
                    yield from self.differences(want[key], got[key], (*path, key))
        elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
            for at, pair in enumerate(zip(want, got)):
                yield from self.differences(pair[0], pair[1], (*path, at))
        elif type(want) is not type(got) or want != got:
            yield path, f"{want!r:.300} against {got!r:.300}"

    def keys_of(self, record: dict[str, Any]) -> list[str]:
        return [key for key in record if key not in self.ignored]

    def class_of(self, name: str) -> str:
        return "RuntimeError" if name == "IndexError" and "IndexError" in self.ignored else name


def outside_recomputations(trail: list[Any]) -> Iterator[Any]:
    """Leaves out what lies between the two notes of `noting_recomputation`, which nest."""
    depth = 0
    for note in trail:
        depth += note == "checkpoints"
        if not depth:
            yield note
        depth -= note == "recomputed"


def unequal_elements(want: list[float], got: list[float]) -> Iterator[str]:
    if want == got:
        return
    room = TOLERANCE * max([1.0, *(abs(number) for number in want if math.isfinite(number))])
    for at, (a, b) in enumerate(zip(want, got)):
        if a != b and not (isinstance(a, float) and (abs(a - b) <= room or (math.isnan(a) and math.isnan(b)))):
            yield f"element {at} is {a!r} against {b!r}"
