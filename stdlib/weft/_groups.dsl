"""Process groups. So far the only world is that of one process."""

import os

_LAUNCHED_RANKS = os.getenv("WORLD_SIZE", "1")


class ProcessGroup:
    """Ranks that take part in collectives together."""

    def rank(self) -> int:
        return 0

    def size(self) -> int:
        return 1


WORLD = ProcessGroup()


def resolve(group: ProcessGroup | None) -> ProcessGroup:
    # Ranks that each took themselves for the whole world would train apart without a word.
    if _LAUNCHED_RANKS != "1":
        raise NotImplementedError(
            f"WORLD_SIZE is {_LAUNCHED_RANKS}, and Weft lacks collectives between several processes"
        )
    if group is None:
        return WORLD
    if not isinstance(group, ProcessGroup):
        raise TypeError(f"group must be a process group or None, not a {type(group).__name__}")
    return group


def check_rank(name: str, rank: int, group: ProcessGroup) -> None:
    if not 0 <= rank < group.size():
        raise ValueError(f"{name} is {rank}, which is no rank in a group of {group.size()}")
