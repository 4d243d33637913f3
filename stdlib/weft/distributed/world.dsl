"""Joining the world, asking about it, and making groups."""

import weft
from weft._collectives import DistError
from weft._groups import WORLD, ProcessGroup, check_rank, make_group, resolve

_initialized = False
_wants_nccl = False


class group:
    WORLD = WORLD


def is_available() -> bool:
    return True


def is_nccl_available() -> bool:
    return weft.cuda.is_available()


def is_initialized() -> bool:
    return _initialized


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: object = None,
    world_size: int = -1,
    rank: int = -1,
    *,
    device_id: device | int | None = None,
) -> None:
    """Ranks need no set-up, so this only checks arguments. The tensors' device, not `backend`, picks the transport."""
    global _initialized, _wants_nccl
    world = resolve(None)
    if init_method not in (None, "env://"):
        raise NotImplementedError("Weft lacks init_method: start the ranks with `weft run -n`, mpirun or srun")
    if timeout is not None:
        raise NotImplementedError("Weft lacks the option 'timeout' of init_process_group: use `weft run --timeout`")
    if world_size not in (-1, world.size()):
        raise ValueError(f"world_size is {world_size}, but the launcher started {world.size()}")
    if rank not in (-1, world.rank()):
        raise ValueError(f"rank is {rank}, but the launcher started this process as rank {world.rank()}")
    _initialized, _wants_nccl = True, "nccl" in str(backend).lower()


def destroy_process_group(group: ProcessGroup | None = None) -> None:
    global _initialized, _wants_nccl
    if resolve(group) is WORLD:
        _initialized = _wants_nccl = False


def get_backend(group: ProcessGroup | None = None) -> str:
    """The one for the tensors that the script says it uses, by its `backend` or its default device. Both always work."""
    resolve(group)
    return "nccl" if weft.get_default_device().type == "cuda" or (_wants_nccl and is_nccl_available()) else "mpi"


def get_rank(group: ProcessGroup | None = None) -> int:
    """-1 outside the group."""
    return resolve(group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    """-1 outside the group."""
    group = resolve(group)
    return group.size() if group.rank() >= 0 else -1


def new_group(ranks: list[int] | None = None, *, backend: str | None = None) -> ProcessGroup:
    """A group of these ranks of the world, in rising order."""
    world = resolve(None)
    return make_group(world.ranks if ranks is None else sorted(ranks))


def get_process_group_ranks(group: ProcessGroup | None) -> list[int]:
    return list(resolve(group).ranks)


def get_global_rank(group: ProcessGroup | None, group_rank: int) -> int:
    group = resolve(group)
    check_rank("group_rank", group_rank, group)
    return group.ranks[group_rank]


def get_group_rank(group: ProcessGroup | None, global_rank: int) -> int:
    ranks = resolve(group).ranks
    if global_rank not in ranks:
        raise ValueError(f"rank {global_rank} is no member of the group {list(ranks)}")
    return ranks.index(global_rank)
