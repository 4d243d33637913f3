"""PyTorch's calls for training on several ranks."""

from weft._groups import ProcessGroup
from weft._lacking import missing_names
from weft.distributed.device_mesh import DeviceMesh, init_device_mesh
from weft.distributed.in_place import (
    ReduceOp,
    Work,
    all_gather,
    all_gather_into_tensor,
    all_reduce,
    all_to_all_single,
    barrier,
    broadcast,
    irecv,
    isend,
    recv,
    reduce_scatter_tensor,
    send,
)
from weft.distributed.world import (
    DistError,
    destroy_process_group,
    get_backend,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_available,
    is_initialized,
    is_nccl_available,
    new_group,
)

__getattr__ = missing_names("weft.distributed")
