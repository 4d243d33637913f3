"""PyTorch's calls for training on several ranks, for a world of one."""

from weft._groups import ProcessGroup
from weft._lacking import missing_names
from weft.distributed.in_place import (
    ReduceOp,
    all_gather,
    all_gather_into_tensor,
    all_reduce,
    all_to_all_single,
    broadcast,
    reduce_scatter_tensor,
)
from weft.distributed.world import (
    DistError,
    barrier,
    destroy_process_group,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_available,
    is_initialized,
    new_group,
)

__getattr__ = missing_names("weft.distributed")
