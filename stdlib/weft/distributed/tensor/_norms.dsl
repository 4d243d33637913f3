"""One norm over many tensors, for gradient clipping."""

import weft
from weft import collectives
from weft.distributed.tensor._dtensor import DTensor, replicated
from weft.distributed.tensor.placement_types import reduced


def _norm_on_mesh(tensors: list[DTensor], order: float, dtype: dtype) -> Tensor:
    """It takes one small collective for each axis along which any of them is sharded."""
    mesh = tensors[0].device_mesh
    axes = [axis for axis in range(mesh.ndim) if mesh.shape[axis] > 1 and any([t.placements[axis].is_shard() for t in tensors])]
    norms = [weft.zeros((), dtype=dtype, device=tensors[0].device)]
    for tensor in tensors:
        local = tensor._local_in(reduced(tensor.placements))
        is_first_copy = all([tensor.placements[axis].is_shard() or mesh.get_local_rank(axis) == 0 for axis in axes])
        if is_first_copy and local.numel() > 0:
            norms.append(local.norm(order))
    total = weft.stack(norms).norm(order)
    for axis in axes:
        total = collectives.all_gather(total.unsqueeze(0), 0, mesh.get_group(axis)).norm(order)
    return total


def total_norm(tensors: list[Tensor], order: float) -> DTensor:
    """The tensors may be plain, or lie on different meshes. The result is replicated on the first of those."""
    norms, groups, dtype = [], [], tensors[0].dtype
    for tensor in tensors:
        dtype = weft.promote_types(dtype, tensor.dtype)
        if not isinstance(tensor, DTensor):
            norms.append(tensor.norm(order))
        elif fitting := [group for group in groups if group[0].device_mesh == tensor.device_mesh]:
            fitting[0].append(tensor)
        else:
            groups.append([tensor])
    for group in groups:
        # Only for a positive order is zero what adds nothing to a norm.
        norms += [_norm_on_mesh(group, order, dtype)] if order > 0 else [tensor.norm(order).full_tensor() for tensor in group]
    return replicated(weft.stack(norms).norm(order), groups[0][0].device_mesh)
