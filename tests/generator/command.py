"""Runs random programs in two ways, and reports those that differ, shrunk. See docs/fuzzing.md."""

import argparse
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from generator import exclusions
from generator.judging.comparing import Comparison, Difference
from generator.judging.running import ROOT, SUPPORT, Runner, Transcript
from generator.judging.shrinking import shrink
from generator.judging.tally import Tally
from generator.writing.generate import generate
from generator.writing.program import Program


@dataclass(frozen=True)
class Match:
    """Two ways to run a program that must agree."""

    expected: Runner
    actual: Runner
    comparison: Comparison

    def narrow(self, program: Program, difference: Difference, batch: int) -> tuple[Program, Difference]:
        def differences(programs: list[Program]) -> list[Difference | None]:
            return list(map(self.comparison.first_difference, self.expected.run(programs), self.actual.run(programs)))

        small = shrink(program, lambda some: [bool(d and d.kind == difference.kind) for d in differences(some)], batch)
        again = differences([small])[0]
        return (small, again) if again else (program, difference)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("--weft", type=Path, default=ROOT / "build" / "weft", help="the program to test")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program; the others follow it")
    parser.add_argument("--programs", type=int, help="how many to run; by default 200, or any number under --seconds")
    parser.add_argument("--seconds", type=float, help="start no batch after this long")
    variant = parser.add_mutually_exclusive_group()
    variant.add_argument("--pytorch", action="store_true", help="compare the interpreter with PyTorch too")
    variant.add_argument(
        "--ranks", type=int, nargs="+", choices=(2, 3, 4), help="add collectives and DTensors; one count a batch"
    )
    parser.add_argument("--batch", type=int, default=50, help="programs in one process")
    parser.add_argument("--failures", type=int, default=3, help="stop after this many")
    parser.add_argument("--patience", type=float, default=120, help="seconds of silence that count as a hang")
    parser.add_argument("--keep", type=Path, default=ROOT / "build" / "fuzz", help="the folder for programs that differ")
    parser.add_argument("--no-shrink", action="store_true", help="keep them as they were written")
    parser.add_argument("--require-coverage", action="store_true", help="fail if a count is zero, or too few graphs were reused")
    parser.add_argument("--show", action="store_true", help="print the first program, and run nothing")
    options = parser.parse_args()
    if not options.show and not os.access(options.weft, os.X_OK):
        parser.error(f"{options.weft} is not a program: run scripts/build")
    if options.batch < 1:
        parser.error("--batch must be at least 1")
    return options


def make_matches(options: argparse.Namespace, cache: str, ranks: int, speaker: int) -> list[Match]:
    """The first compares interpreted with compiled."""
    environment = {"WEFT_CACHE_DIR": cache, "WEFT_FUZZ_RANKS": str(ranks)}
    alone = (str(options.weft.resolve()), "run", "--threads", "1")
    command = (*alone, "-n", str(ranks)) if ranks else alone
    interpreted = Runner("interpreted", command, "interpreted", environment, options.patience, speaker)
    compiled = Runner("compiled", command, "compiled", environment, options.patience, speaker)
    matches = [Match(interpreted, compiled, Comparison(frozenset(exclusions.IGNORED_ALWAYS)))]
    if ranks:
        single = Runner("one process", alone, "interpreted", environment, options.patience)
        matches.append(Match(single, interpreted, Comparison(frozenset(exclusions.IGNORED_AGAINST_ONE_PROCESS))))
    if options.pytorch:
        reference = (sys.executable, str(ROOT / "scripts" / "reference"))
        pytorch = Runner("PyTorch", reference, "interpreted", {"OMP_NUM_THREADS": "1"}, options.patience)
        matches.append(Match(pytorch, interpreted, Comparison(frozenset(exclusions.IGNORED_AGAINST_PYTORCH))))
    return matches


def batches(options: argparse.Namespace) -> Iterator[range]:
    end = options.seed + (options.programs or (sys.maxsize if options.seconds else 200))
    deadline = time.monotonic() + (options.seconds or float("inf"))
    for first in range(options.seed, end, options.batch):
        yield range(first, min(first + options.batch, end))
        if time.monotonic() > deadline:
            return


def report(options: argparse.Namespace, match: Match, program: Program, difference: Difference, ranks: int) -> None:
    if not options.no_shrink:
        program, difference = match.narrow(program, difference, batch=60 if options.pytorch or ranks else 1)
    options.keep.mkdir(parents=True, exist_ok=True)
    path = options.keep / f"seed_{program.seed}.dsl"
    path.write_text(program.text())
    variables, launch = (f"WEFT_FUZZ_RANKS={ranks} ", f"-n {ranks} ") if ranks else ("", "")
    print(f"Seed {program.seed}, {match.expected.name} against {match.actual.name}: {difference.detail}")
    print(f"  {variables}WEFT_PATH={SUPPORT} {options.weft} run {launch}{path} {match.actual.mode}", flush=True)


def run_batch(options: argparse.Namespace, seeds: range, ranks: int, tally: Tally, allowed: int) -> int:
    """Returns how many programs differed, which is at most `allowed`."""
    programs = [generate(seed, options.pytorch, ranks) for seed in seeds]
    failures = 0
    with tempfile.TemporaryDirectory(prefix="weft-kernels-") as cache:
        matches = make_matches(options, cache, ranks, seeds[0] // options.batch % max(ranks, 1))
        runners = {runner.name: runner for match in matches for runner in (match.expected, match.actual)}
        transcripts: dict[str, list[Transcript]] = {name: runner.run(programs) for name, runner in runners.items()}
        for at, program in enumerate(programs):
            tally.add(program, transcripts["compiled"][at])
            for match in matches:
                pair = transcripts[match.expected.name][at], transcripts[match.actual.name][at]
                if difference := match.comparison.first_difference(*pair):
                    report(options, match, program, difference, ranks)
                    failures += 1
                    break
            if failures == allowed:
                break
    return failures


def main() -> int:
    options = parse_options()
    if options.show:
        print(generate(options.seed, options.pytorch, (options.ranks or [0])[0]).text(), end="")
        return 0
    tally, failures = Tally(bool(options.ranks), options.pytorch), 0
    for seeds, ranks in zip(batches(options), itertools.cycle(options.ranks or [0])):
        failures += run_batch(options, seeds, ranks, tally, options.failures - failures)
        if failures >= options.failures:
            break
    print(tally.report())
    gaps = tally.gaps()
    print(f"Gaps in coverage: {len(gaps)}", *(gaps if options.require_coverage else ()), sep="\n  ")
    print(f"Seeds {options.seed} to {options.seed + tally.programs - 1}: {failures} of {tally.programs} programs differed.")
    return 1 if failures or (gaps and options.require_coverage) else 0
