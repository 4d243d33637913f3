"""Counts what the programs used, from the records of their compiled runs."""

import re
from collections import Counter
from itertools import combinations
from typing import Any

from generator.exclusions import REWRITTEN_PRIMITIVES, UNCOUNTED_PRIMITIVES
from generator.judging.running import ROOT, Transcript
from generator.writing.program import Program

NOTED = ("views", "writes", "Functions", "hooks", "checkpoints", "higher orders", "backward inside", "sizes from data")
FEATURES = (*NOTED, "effects", "modes", "random", "breaks", "exceptions", "dynamic sizes", "aliases", "empty", "odd sizes")
FEATURES_ALONE = (*FEATURES, "other dtypes", "strides", "new state")
COLLECTIVES = ("all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "permute", "wait")
LEAST_CACHED_SHARE = 0.8


def primitive_names() -> list[str]:
    """Read from the source, so that a new primitive counts as missed until the generator has it."""
    header, source = ((ROOT / "runtime" / "kernels" / name).read_text() for name in ("primitive.h", "primitive.cpp"))
    names = re.findall(r'X\(\w+, "(\w+)"', header) + re.findall(r'"(\w+)"', source.partition("void run_primitive")[0])
    return [name for name in names if name not in UNCOUNTED_PRIMITIVES]


def primitives_of(record: dict[str, Any]) -> list[str]:
    statistics = record["statistics"]
    noted = [name for name in REWRITTEN_PRIMITIVES if statistics["ended_in_graph"] and f"op {name}" in record["call"]["trail"]]
    return statistics["ops"] + noted


def features_of_call(record: dict[str, Any]) -> set[str]:
    call, statistics, backward = record["call"], record["statistics"], record.get("backward")
    results = call["result"] if isinstance(call["result"], list) else []
    arguments = call["arguments"][:4]
    tensors = arguments + [result for result in results if isinstance(result, dict) and "dtype" in result]
    layouts = [argument["layout"] for argument in arguments if argument["layout"]]
    facts = {
        "breaks": statistics["breaks"],
        "exceptions": isinstance(call["result"], dict),
        "aliases": len({layout["memory"] for layout in layouts}) < len(layouts),
        "empty": any(not tensor["values"] for tensor in tensors),
        "odd sizes": any(size % 2 and size > 1 for size in arguments[0]["shape"]),
        "other dtypes": any(tensor["dtype"] != "torch.float32" for tensor in tensors[4:]),
        "strides": any(layout["strides"][-1:] not in ([], [1]) or layout["offset"] for layout in layouts),
    }
    trail = call["trail"] + (backward[1] if isinstance(backward, list) else [])
    return {name for name, holds in facts.items() if holds} | {note for note in trail if isinstance(note, str)}


def ran_cached(record: dict[str, Any]) -> bool:
    statistics = record["statistics"]
    return bool(statistics["graphs"] and statistics["ended_in_graph"] and not statistics["traced"])


def features_of(program: Program, transcript: Transcript) -> set[str]:
    found: set[str] = set()
    shapes_seen: list[list[int]] = []
    for changes, record in zip(program.calls, transcript.calls):
        found |= features_of_call(record)
        shape = record["call"]["arguments"][0]["shape"]
        if ran_cached(record) and shape not in shapes_seen:
            found.add("dynamic sizes")
        if shapes_seen and changes.keys() - {"n", "m", "k", "spoiled", "marked"}:
            found.add("new state")
        shapes_seen.append(shape)
    return found


class Tally:
    def __init__(self, is_parallel: bool, is_portable: bool) -> None:
        # See exclusions.py for what the variants leave out.
        features = set(FEATURES_ALONE) - ({"random"} if is_portable else set())
        primitives = [name for name in primitive_names() if not (is_portable and name.startswith("random"))]
        if is_parallel:
            features, primitives = features - {"exceptions"} | {"collectives", "placements"}, [*primitives, *COLLECTIVES]
        self.features = sorted(features, key=str.lower)
        self.primitives = Counter(dict.fromkeys(primitives, 0))
        self.pairs = Counter(dict.fromkeys(combinations(self.features, 2), 0))
        self.programs = self.cached = 0

    def add(self, program: Program, compiled: Transcript) -> None:
        self.programs += 1
        self.cached += any(map(ran_cached, compiled.calls))
        self.primitives.update({op for call in compiled.calls for op in primitives_of(call)} & self.primitives.keys())
        found = features_of(program, compiled)
        self.pairs.update(combinations([feature for feature in self.features if feature in found], 2))

    def gaps(self) -> list[str]:
        gaps = [f"no program used {name}" for name, count in self.primitives.items() if not count]
        gaps += [f"no program had both {first} and {second}" for (first, second), count in self.pairs.items() if not count]
        if self.cached < LEAST_CACHED_SHARE * self.programs:
            gaps.append(f"under {LEAST_CACHED_SHARE:.0%} of the programs ran a cached graph to its end")
        return gaps

    def report(self) -> str:
        cells = [f"{name:>20} {count:<5}" for name, count in self.primitives.items()]
        lines = ["Programs whose graphs ran each primitive:", *("".join(cells[at : at + 5]) for at in range(0, len(cells), 5))]
        lines += ["", "Programs that showed each pair of features:"]
        for row, second in enumerate(self.features):
            lines.append(f"{row:2} {second:16}" + "".join(f"{self.pairs[first, second]:5}" for first in self.features[:row]))
        lines.append(" " * 19 + "".join(f"{column:5}" for column in range(len(self.features) - 1)))
        share = self.cached / max(self.programs, 1)
        return "\n".join([*lines, "", f"{self.cached} of {self.programs} programs ({share:.1%}) ran a cached graph to its end."])
