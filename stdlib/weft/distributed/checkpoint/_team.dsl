"""Ranks that do each step of a save or a load together, and fail together."""

import json

import weft
from weft._groups import resolve
from weft.collectives import all_gather


class CheckpointException(RuntimeError):
    """A step failed on some rank. Every rank raises this, with the same message."""


class Team:
    def __init__(self, group: ProcessGroup | None, alone: bool = False) -> None:
        self.group = resolve(group)
        self.rank, self.size = (0, 1) if alone else (self.group.rank(), self.group.size())

    def exchange(self, value: object) -> list:
        """Every rank's `value`, which JSON must be able to hold."""
        text = json.dumps(value).encode()
        if self.size == 1:
            return [json.loads(text.decode())]
        lengths = all_gather(weft.tensor([len(text)], device="cpu"), 0, self.group).tolist()
        row = weft.frombuffer(text + b" " * (max(lengths) - len(text)), dtype=weft.uint8)
        return [json.loads(bytes(row.tolist()).decode()) for row in all_gather(row[None], 0, self.group)]

    def run(self, action: str, step: Callable[[], object]) -> list:
        """Every rank's result of `step`. A failure is shared too, so that no rank goes on to wait for the one that failed."""
        cause = None
        try:
            outcome = {"result": step()}
        except Exception as error:
            cause, outcome = error, {"error": f"{type(error).__name__}: {error}"}
        outcomes = self.exchange(outcome)
        for rank, outcome in enumerate(outcomes):
            if "error" in outcome:
                where = "" if all([other == outcome for other in outcomes]) else f" on rank {rank}"
                raise CheckpointException(f"cannot {action}{where}: {outcome['error']}") from cause
        return [outcome["result"] for outcome in outcomes]

    def run_on_first(self, action: str, step: Callable[[], object]) -> object:
        return self.run(action, step if self.rank == 0 else lambda: None)[0]
