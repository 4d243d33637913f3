"""Tensors spread over a device mesh. See docs/dtensor.md."""

from weft._lacking import missing_names
from weft.distributed.device_mesh import DeviceMesh, init_device_mesh
from weft.distributed.tensor import _dispatch, _norms
from weft.distributed.tensor._dtensor import DTensor
from weft.distributed.tensor._factories import distribute_module, distribute_tensor, empty, full, ones, rand, randn, zeros
from weft.distributed.tensor.placement_types import Partial, Placement, Replicate, Shard

# These are written in terms of DTensor, so they join the class here.
DTensor._dispatch = staticmethod(_dispatch.dispatch)
DTensor._total_norm = staticmethod(_norms.total_norm)

__getattr__ = missing_names("weft.distributed.tensor")
