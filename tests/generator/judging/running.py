"""Runs many programs in one process, and starts another after one that crashes or hangs."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from generator.writing.program import Program

ROOT = Path(__file__).resolve().parents[3]
SUPPORT = ROOT / "tests" / "generator" / "support"


@dataclass
class Transcript:
    """What one program printed. Each call is the harness's record, with the lines before it as `printed`."""

    calls: list[dict[str, Any]] = field(default_factory=list)
    # Why it did not come to its end.
    breakdown: str | None = None


@dataclass(frozen=True)
class Runner:
    name: str
    command: tuple[str, ...]
    mode: str
    environment: dict[str, str]
    # The seconds without output after which a program counts as hung.
    patience: float
    speaker: int = 0

    def run(self, programs: list[Program]) -> list[Transcript]:
        transcripts: list[Transcript] = []
        while len(transcripts) < len(programs):
            transcripts += self.run_until_breakdown(programs[len(transcripts) :])
        return transcripts

    def run_until_breakdown(self, programs: list[Program]) -> list[Transcript]:
        with tempfile.TemporaryDirectory(prefix="weft-fuzz-") as name:
            folder = Path(name)
            for number, program in enumerate(programs):
                (folder / f"program_{number}.dsl").write_text(program.text())
            (folder / "batch.dsl").write_text("".join(f"import program_{number}\n" for number in range(len(programs))))
            ending = self.execute(folder)
            # Messages name the file, whose folder and number differ from run to run.
            output = re.sub(
                rf"{re.escape(str(folder.resolve()))}/program_\d+", "program", (folder / "out").read_text(errors="replace")
            )
            *finished, rest = output.split("@end\n")
            errors = (folder / "errors").read_text(errors="replace")[-1500:]
        transcripts = [Transcript(read_calls(text)) for text in finished]
        if len(finished) < len(programs):
            transcripts.append(Transcript(read_calls(rest), f"{ending}\n{errors}"))
        elif ending != "exit status 0":
            transcripts[-1].breakdown = f"{ending} after the batch's last program\n{errors}"
        return transcripts

    def execute(self, folder: Path) -> str:
        command = [*self.command, "batch.dsl", self.mode, str(self.speaker)]
        environment = {**os.environ, **self.environment, "WEFT_PATH": str(SUPPORT)}
        with open(folder / "out", "w") as out, open(folder / "errors", "w") as errors:
            child = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, process_group=0
            )
        try:
            while child.poll() is None:
                try:
                    child.wait(timeout=1)
                except subprocess.TimeoutExpired:
                    if time.time() - (folder / "out").stat().st_mtime > self.patience:
                        return f"a hang: no output for {self.patience:g} s"
        finally:
            stop(child)
        return signal.Signals(-child.returncode).name if child.returncode < 0 else f"exit status {child.returncode}"


def stop(child: "subprocess.Popen[bytes]") -> None:
    """Gently at first, so that a launcher can end its ranks."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if child.poll() is None:
            os.killpg(child.pid, number)
            try:
                child.wait(timeout=10)
            except subprocess.TimeoutExpired:
                continue


def read_calls(text: str) -> list[dict[str, Any]]:
    calls = []
    printed: list[str] = []
    # What follows the last newline may have been cut off.
    for line in text.split("\n")[:-1]:
        if line.startswith("@call "):
            calls.append({"printed": printed, **json.loads(line.removeprefix("@call "))})
            printed = []
        elif line != "@begin":
            printed.append(line)
    return calls
