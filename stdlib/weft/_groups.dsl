"""Process groups. A group's members and this rank's place in it are native facts, so a trace takes them as constants."""

import os

from weft import _collectives

_CLAIMED_RANKS = os.getenv("WORLD_SIZE", "1")
_IS_STRANDED = _CLAIMED_RANKS != "1" and _collectives.group_size(0) == 1


class ProcessGroup:
    """Ranks that take part in collectives together."""

    def __init__(self, id: int) -> None:
        self.id = id

    def rank(self) -> int:
        """This process's rank within the group, or -1 if it is no member."""
        return _collectives.group_rank(self.id)

    def size(self) -> int:
        return _collectives.group_size(self.id)

    @property
    def ranks(self) -> tuple[int, ...]:
        """The members' ranks in the world."""
        return _collectives.group_members(self.id)

    def __deepcopy__(self, memo: dict) -> ProcessGroup:
        return self

    def __repr__(self) -> str:
        return f"ProcessGroup(ranks={list(self.ranks)})"


WORLD = ProcessGroup(0)


def make_group(ranks: list[int]) -> ProcessGroup:
    """A new group of these ranks of the world, in this order. Each member must make it, and the others may."""
    return ProcessGroup(_collectives.new_group(list(ranks)))


def resolve(group: ProcessGroup | DeviceMesh | None) -> ProcessGroup:
    # Ranks that each took themselves for the whole world would train apart without a word.
    if _IS_STRANDED:
        raise RuntimeError(
            f"WORLD_SIZE is {_CLAIMED_RANKS}, but this process is alone: start the ranks with `weft run -n`, mpirun or srun"
        )
    if group is None:
        return WORLD
    if isinstance(group, ProcessGroup):
        return group
    if not hasattr(group, "get_group"):
        raise TypeError(f"group must be a process group, a one-dimensional mesh or None, not a {type(group).__name__}")
    return group.get_group()


def check_rank(name: str, rank: int, group: ProcessGroup) -> None:
    if not 0 <= rank < group.size():
        raise ValueError(f"{name} is {rank}, which is no rank in a group of {group.size()}")
