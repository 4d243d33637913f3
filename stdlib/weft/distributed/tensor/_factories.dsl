"""Making DTensors from whole tensors, from modules, and from nothing."""

import weft
from weft import nn
from weft.distributed.device_mesh import checked_mesh
from weft.distributed.tensor._dtensor import DTensor, on_device_of, wrap
from weft.distributed.tensor._movement import from_first_rank, move
from weft.distributed.tensor.placement_types import REPLICATE, checked, local_extents, reduced


def distribute_tensor(
    tensor: Tensor,
    device_mesh: DeviceMesh | None = None,
    placements: Sequence[Placement] | None = None,
    *,
    src_data_rank: int | None = 0,
) -> DTensor:
    """A leaf DTensor with the values that the first rank gives. With `src_data_rank=None`, each rank cuts its own."""
    mesh = checked_mesh(device_mesh)
    placements = checked(placements, mesh, tensor.ndim)
    if isinstance(tensor, DTensor):
        if tensor.device_mesh != mesh or tensor.placements != placements:
            raise ValueError(f"this is already a DTensor, with {tensor.placements} on {tensor.device_mesh}: use redistribute")
        return tensor
    if not tensor.is_leaf:
        raise RuntimeError("distribute_tensor takes a leaf, since no gradient would reach it: detach it, or use from_local")
    whole = on_device_of(mesh, tensor.detach())
    if src_data_rank is not None:
        whole = from_first_rank(whole, mesh, range(mesh.ndim), src_data_rank)
    there = ((REPLICATE,) * mesh.ndim, placements)
    local = move(whole, whole.shape, mesh, there, there).detach()
    return wrap(local.requires_grad_(tensor.requires_grad), mesh, placements, whole.shape)


def distribute_module(
    module: nn.Module,
    device_mesh: DeviceMesh | None = None,
    partition_fn: Callable[[str, nn.Module, DeviceMesh], None] | None = None,
    input_fn: Callable[[nn.Module, tuple, DeviceMesh], object] | None = None,
    output_fn: Callable[[nn.Module, object, DeviceMesh], object] | None = None,
) -> nn.Module:
    """Lets `partition_fn` shard each submodule, and replicates the parameters and buffers that it leaves plain."""
    mesh = checked_mesh(device_mesh)
    for name, child in module.named_modules():
        if partition_fn is not None:
            partition_fn(name, child, mesh)
        for key, parameter in list(child._parameters.items()):
            if parameter is not None and not isinstance(parameter, DTensor):
                child.register_parameter(key, nn.Parameter(distribute_tensor(parameter, mesh), parameter.requires_grad))
        for key, buffer in list(child._buffers.items()):
            if buffer is not None and not isinstance(buffer, DTensor):
                child._buffers[key] = distribute_tensor(buffer, mesh)
    if input_fn is not None:
        module.register_forward_pre_hook(lambda called, inputs: input_fn(called, inputs, mesh))
    if output_fn is not None:
        module.register_forward_hook(lambda called, inputs, outputs: output_fn(called, outputs, mesh))
    return module


def _factory(fill: Callable[[DTensor], DTensor], default_dtype: dtype | None = None) -> Callable[..., DTensor]:
    def make(
        *size: int | Sequence[int],
        dtype: dtype | None = None,
        layout: layout = weft.strided,
        requires_grad: bool = False,
        device_mesh: DeviceMesh | None = None,
        placements: Sequence[Placement] | None = None,
    ) -> DTensor:
        mesh, shape = checked_mesh(device_mesh), weft.empty(*size, device="meta").shape
        placements = checked(placements, mesh, len(shape))
        final = reduced(placements)
        sizes = local_extents(shape, mesh, final)[0]
        local = weft.empty(sizes, dtype=dtype or default_dtype, layout=layout, device=mesh.device_type)
        return fill(wrap(local, mesh, final, shape)).redistribute(mesh, placements).requires_grad_(requires_grad)

    return make


empty = _factory(lambda tensor: tensor)
zeros = _factory(lambda tensor: tensor.zero_())
ones = _factory(lambda tensor: tensor.fill_(1))
rand = _factory(lambda tensor: tensor.copy_(weft.rand_like(tensor)))
randn = _factory(lambda tensor: tensor.normal_())


def full(size: Sequence[int], fill_value: float, **options: object) -> DTensor:
    return _factory(lambda tensor: tensor.fill_(fill_value), weft.full((), fill_value, device="meta").dtype)(size, **options)
