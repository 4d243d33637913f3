"""Joining the world, asking about it, and making groups."""

from weft._groups import WORLD, ProcessGroup, check_rank, resolve
from weft._lacking import refuse

_initialized = False


class DistError(RuntimeError):
    """Ranks disagreed about a collective, or one of them did not arrive."""


class group:
    WORLD = WORLD


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return _initialized


def init_process_group(backend: str | None = None, *, world_size: int = -1, rank: int = -1) -> None:
    """Ranks need no set-up, so this only checks arguments. The tensors' device, not `backend`, picks the transport."""
    global _initialized
    world = resolve(None)
    refuse("init_process_group", world_size=world_size not in (-1, world.size()))
    if rank != -1:
        check_rank("rank", rank, world)
    _initialized = True


def destroy_process_group(group: ProcessGroup | None = None) -> None:
    global _initialized
    if resolve(group) is WORLD:
        _initialized = False


def get_rank(group: ProcessGroup | None = None) -> int:
    return resolve(group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    return resolve(group).size()


def new_group(ranks: list[int] | None = None) -> ProcessGroup:
    world = resolve(None)
    if ranks is not None and list(ranks) != [world.rank()]:
        raise ValueError(f"a world of one cannot form a group of the ranks {list(ranks)}")
    return ProcessGroup()


def barrier(group: ProcessGroup | None = None) -> None:
    """Returns when every rank of the group has called it."""
    resolve(group)
