"""Proves the generator: plants faults in scratch copies of source files, one at a time, and requires that it catches each.

A fault costs one object and a link. The build must be up to date, and is not changed.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from generator.judging.running import ROOT


@dataclass(frozen=True)
class Fault:
    summary: str
    file: str
    right: str
    wrong: str
    options: tuple[str, ...] = ()


FAULTS = {
    "guard": Fault(
        "a graph traced for distinct inputs is reused for aliased ones",
        "frontend/tracing/pieces/guards.cpp",
        "std::exchange(value.object()->guard_stamp, stamp) != stamp",
        "stamp != 0",
    ),
    "wait": Fault(
        "a graph does not wait for its collectives",
        "runtime/plan/executor.cpp",
        "  transfers_[wait.transfer]->wait();\n  transfers_[wait.transfer].reset();\n",
        "",
        ("--ranks", "2", "--batch", "10"),
    ),
    "buffer": Fault(
        "a temporary's place in the arena is given away one step early",
        "jit/planning/memory.cpp",
        "std::max(lives[id].first, lives[id].last)",
        "std::max(lives[id].first + 1, lives[id].last + (kind != Block::Kind::Arena)) - 1",
    ),
    "undo": Fault(
        "after a failed check, what the graph overwrote is not put back",
        "runtime/plan/executor.cpp",
        "undo.step >= step_ || has_communicated_",
        "true",
    ),
    "hazard": Fault(
        "kernels are fused though one reads what the other stores at another position",
        "jit/fusion/merge.cpp",
        "(store.index.same(index) || are_disjoint(store.index, index, kernel))",
        "true",
    ),
}


def faulty_source(fault: Fault) -> str:
    text = (ROOT / fault.file).read_text()
    if text.count(fault.right) != 1:
        sys.exit(f"{fault.file} no longer has exactly one {fault.right!r}: update tests/generator/planting.py")
    return text.replace(fault.right, fault.wrong)


def build_with(fault: Fault, build: Path, folder: Path) -> Path:
    source, faulty, program = folder / "faulty.cpp", folder / "faulty.o", folder / "weft"
    source.write_text(faulty_source(fault))
    entry = next(e for e in json.loads((build / "compile_commands.json").read_text()) if e["file"].endswith("/" + fault.file))
    words = shlex.split(entry["command"])
    subprocess.run([*words[: words.index("-o")], "-w", "-O0", "-o", faulty, "-c", source], cwd=build, check=True)
    commands = subprocess.run(["ninja", "-t", "commands", "-s", "weft"], cwd=build, check=True, capture_output=True, text=True)
    words = shlex.split(commands.stdout.split("&&")[1])
    # It comes before the archives, so the linker never takes their copy.
    at = words.index("-o")
    subprocess.run([*words[:at], faulty, "-o", program, *words[at + 2 :]], cwd=build, check=True)
    return program


def fuzz(weft: Path, folder: Path, *options: str) -> "subprocess.CompletedProcess[str]":
    command = [str(ROOT / "scripts" / "fuzz"), "--weft", str(weft), "--keep", str(folder), "--no-shrink", "--failures", "1"]
    return subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True)


def is_caught(name: str, build: Path, programs: int) -> bool:
    fault = FAULTS[name]
    with tempfile.TemporaryDirectory(prefix="weft-planted-") as scratch:
        folder = Path(scratch)
        report = fuzz(build_with(fault, build, folder), folder, "--programs", str(programs), *fault.options).stdout
        found = re.search(r"^Seed (\d+),.*", report, re.MULTILINE)
        print(f"{name}: {fault.summary}\n  {found[0][:200] if found else f'not caught in {programs} programs'}", flush=True)
        if found and fuzz(build / "weft", folder, "--seed", found[1], "--programs", "1", *fault.options).returncode:
            print("  That program also differs without the fault.")
            return False
    return bool(found)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/plant_faults", description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"any of {', '.join(FAULTS)}; by default all")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--programs", type=int, default=2000, help="the most to try on one fault")
    parser.add_argument("--check", action="store_true", help="only check that each fault still fits its source file")
    options = parser.parse_args()
    if unknown := set(options.faults) - FAULTS.keys():
        parser.error(f"no such fault: {', '.join(sorted(unknown))}")
    names = options.faults or list(FAULTS)
    for name in names:
        faulty_source(FAULTS[name])
    return 0 if options.check or all([is_caught(name, options.build.resolve(), options.programs) for name in names]) else 1
