"""Data parallelism in which each rank stores a shard of every parameter, gradient and optimizer state."""

import functools

import weft
from weft._lacking import missing_names, refuse
from weft.distributed.device_mesh import DeviceMesh, init_device_mesh
from weft.distributed.fsdp._call import after_forward, before_forward
from weft.distributed.fsdp._methods import FSDPModule, attach, unit_of
from weft.distributed.fsdp._parameter import ShardedParameter
from weft.distributed.fsdp._policies import CPUOffloadPolicy, MixedPrecisionPolicy, OffloadPolicy
from weft.distributed.fsdp._unit import Unit
from weft.distributed.tensor import Shard


def fully_shard(
    module: Module | list[Module],
    *,
    mesh: DeviceMesh | None = None,
    reshard_after_forward: bool | int | None = None,
    shard_placement_fn: Callable[[Parameter], Shard | None] | None = None,
    mp_policy: MixedPrecisionPolicy | None = None,
    offload_policy: OffloadPolicy | None = None,
    ignored_params: set[Parameter] | None = None,
) -> Module | list[Module]:
    """Turns the parameters that no earlier call took into DTensors. Call it on the layers first, and then on the model.

    A 2-D mesh replicates along its first dimension and shards along its second.
    """
    modules = module if isinstance(module, list) else [module]
    if mesh is None:
        mesh = init_device_mesh(_default_device_type(modules), (weft.distributed.get_world_size(),))
    _check(modules, mesh, reshard_after_forward)
    refuse("fully_shard", offload_policy=isinstance(offload_policy, CPUOffloadPolicy) and mesh.device_type != "cpu")
    owners, descendants = {}, {}
    for each in modules:
        _explore(each, "", owners, descendants)
    parameters = _shard_parameters(owners, mesh, shard_placement_fn, ignored_params or ())
    unit = Unit(parameters, mesh, mp_policy or MixedPrecisionPolicy())
    unit.reshard_after_forward = None if reshard_after_forward is None else bool(reshard_after_forward)
    unit.descendants = list(descendants)
    for descendant in descendants:
        descendant.is_root = False
    for owner in owners:
        for name, buffer in list(owner._buffers.items()):
            if buffer is not None and buffer.device.type not in ("meta", mesh.device_type):
                owner._buffers[name] = buffer.to(mesh.device_type)
    for each in modules:
        attach(unit, each)
        each.register_forward_pre_hook(_pre_hook, prepend=True, with_kwargs=True)
        each.register_forward_hook(_hook, always_call=True)
        each.register_state_dict_pre_hook(_reshard_hook)
        each.register_load_state_dict_pre_hook(_reshard_hook)
    return module


def _default_device_type(modules: list[Module]) -> str:
    is_on_gpu = any([parameter.is_cuda for module in modules for parameter in module.parameters()])
    return "cuda" if is_on_gpu or weft.distributed.get_backend() == "nccl" else weft.get_default_device().type


def register_fsdp_forward_method(module: Module, method_name: str) -> None:
    """Makes another method, such as `generate`, gather the parameters as `forward` does."""
    unit = unit_of(module)
    if unit is None:
        return
    if not hasattr(module, method_name):
        raise ValueError(f"{type(module).__name__} has no method '{method_name}'")
    method = getattr(module, method_name)

    @functools.wraps(method)
    def with_wholes(*args: object, **kwargs: object) -> object:
        output = None
        try:
            args, kwargs = before_forward(unit, args, kwargs)
            output = method(*args, **kwargs)
        finally:
            output = after_forward(unit, output)
        return output

    setattr(module, method_name, with_wholes)


class FullyShardedDataParallel:
    """PyTorch's older wrapper."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("Weft lacks FullyShardedDataParallel: call fully_shard on each layer, and then on the model")


def _pre_hook(module: Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    return before_forward(module._sharding_unit, args, kwargs)


def _hook(module: Module, args: tuple, output: object) -> object:
    return after_forward(module._sharding_unit, output)


def _reshard_hook(module: Module, *rest: object) -> None:
    if module._sharding_unit.requested is not None:
        module.reshard()


def _check(modules: list[Module], mesh: DeviceMesh, reshard_after_forward: bool | int | None) -> None:
    for module in modules:
        if not isinstance(module, weft.nn.Module):
            raise TypeError(f"fully_shard takes a module or a list of modules, not a {type(module).__name__}")
        if isinstance(module, (weft.nn.ModuleList, weft.nn.ModuleDict)) and type(module).forward is weft.nn.Module.forward:
            raise ValueError(f"fully_shard needs a forward method: shard the layers of this {type(module).__name__}")
        if unit_of(module) is not None:
            raise AssertionError(f"fully_shard was already applied to this {type(module).__name__}")
    if not isinstance(mesh, DeviceMesh) or mesh.ndim not in (1, 2):
        raise ValueError(f"fully_shard takes a DeviceMesh of one or two dimensions, not {mesh!r}")
    parts, given = mesh.size(mesh.ndim - 1), reshard_after_forward
    if not (given is None or isinstance(given, bool) or (isinstance(given, int) and given > 0 and parts % given == 0)):
        raise ValueError(f"reshard_after_forward must be a bool, None or a divisor of {parts}, not {given!r}")


def _explore(module: Module, prefix: str, owners: dict[Module, str], descendants: dict[Unit, None]) -> None:
    """Finds the modules that no earlier call took, with their paths, and the units of those calls."""
    unit = unit_of(module)
    if unit is not None:
        descendants.update(dict.fromkeys([*unit.descendants, unit]))
    elif module not in owners:
        owners[module] = prefix
        for name, child in module.named_children():
            _explore(child, f"{prefix}{name}.", owners, descendants)


def _shard_parameters(
    owners: dict[Module, str], mesh: DeviceMesh, choose: Callable | None, ignored: set[Parameter]
) -> list[ShardedParameter]:
    found, ignored = {}, set(ignored)
    for owner, prefix in owners.items():
        for name, original in owner._parameters.items():
            if original is None or original in ignored or getattr(original, "_is_fully_sharded", False):
                continue
            if original not in found:
                placement = (choose and choose(original)) or Shard(0)
                if not isinstance(placement, Shard):
                    raise ValueError(f"shard_placement_fn must return a Shard or None, not {placement!r}")
                found[original] = ShardedParameter(prefix + name, original, mesh, placement.dim)
            found[original].places.append((owner._parameters, name))
    # The modules change only once nothing can fail.
    for original, sharded in [(original, _sharded(original, found[original], mesh)) for original in found]:
        found[original].place(sharded)
        original._sharded_as, sharded._is_fully_sharded = sharded, True
    return list(found.values())


def _sharded(original: Parameter, parameter: ShardedParameter, mesh: DeviceMesh) -> DTensor:
    """A weight that is tied to one of an earlier call stays tied: both calls gather the same shards."""
    sharded = parameter.cut(original, mesh)
    earlier = getattr(original, "_sharded_as", sharded)
    if (earlier.device_mesh, earlier.placements) != (sharded.device_mesh, sharded.placements):
        raise ValueError(f"'{parameter.name}' is tied to a parameter that was sharded in another way")
    return earlier


__getattr__ = missing_names("weft.distributed.fsdp")
