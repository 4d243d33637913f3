"""Plain tensors and DTensors seen alike: a plain tensor is a whole of which every rank holds all."""

from weft.distributed.tensor import DTensor, Partial, Replicate
from weft.distributed.tensor.placement_types import local_extents


def local_of(tensor: Tensor) -> Tensor:
    """The plain tensor that has this rank's data and the autograd history."""
    return tensor._local if isinstance(tensor, DTensor) else tensor


def whole_of(tensor: Tensor) -> Tensor:
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def local_box(tensor: Tensor) -> tuple[list[int], list[int]]:
    """The offsets and sizes of this rank's part in the whole."""
    if not isinstance(tensor, DTensor):
        return [0] * tensor.dim(), list(tensor.shape)
    sizes, offsets = local_extents(tensor.shape, tensor.device_mesh, tensor.placements)
    return offsets, sizes


def is_partial(tensor: Tensor) -> bool:
    return isinstance(tensor, DTensor) and any([isinstance(placement, Partial) for placement in tensor.placements])


def settled(tensor: Tensor) -> Tensor:
    """`tensor` with its pending reductions done."""
    if not is_partial(tensor):
        return tensor
    placements = [Replicate() if isinstance(placement, Partial) else placement for placement in tensor.placements]
    return tensor.redistribute(tensor.device_mesh, placements)


def sharded_like(whole: Tensor, model: Tensor) -> Tensor:
    """This rank's part of a plain tensor, placed as `model` is. Nothing is sent."""
    if isinstance(whole, DTensor) or not isinstance(model, DTensor):
        return whole
    local = whole.detach()[tuple([slice(offset, offset + size) for offset, size in zip(*local_box(model))])]
    return DTensor._wrap(local.to(model.device_mesh.device_type, copy=True), model.device_mesh, model.placements, model.shape)
