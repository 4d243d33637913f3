"""The methods that fully_shard gives a module."""

import weft


def unit_of(module: object) -> Unit | None:
    return module.__dict__.get("_sharding_unit") if isinstance(module, weft.nn.Module) else None


class _ShardedModules:
    def __instancecheck__(self, value: object) -> bool:
        return unit_of(value) is not None

    def __repr__(self) -> str:
        return "FSDPModule"


# For `isinstance` and annotations. A class has one base, so a sharded module keeps its class and gets attributes instead.
FSDPModule = _ShardedModules()


def attach(unit: Unit, module: Module) -> None:
    methods = _Methods(unit)
    module.__dict__["_sharding_unit"] = unit
    module.__dict__.update({name: getattr(methods, name) for name in vars(_Methods) if not name.startswith("_")})


class _UnshardHandle:
    def wait(self) -> None:
        """Nothing is left to do: a gathered tensor waits at its first use."""


class _Methods:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def _units(self, recurse: bool) -> list[Unit]:
        return [self._unit, *self._unit.descendants] if recurse else [self._unit]

    def unshard(self, async_op: bool = False) -> _UnshardHandle | None:
        """Puts this module's own whole parameters in place, until `reshard` or until a call lets go of them."""
        unit = self._unit
        if unit.wholes is None:
            with weft.enable_grad():
                unit.show(unit.gather())
            unit.requested = unit.wholes
        return _UnshardHandle() if async_op else None

    def reshard(self) -> None:
        self._unit.show(None)

    def set_requires_gradient_sync(self, requires_gradient_sync: bool, *, recurse: bool = True) -> None:
        """While this is off, each rank adds up whole gradients. The next backward pass with it on reduces the sums."""
        for unit in self._units(recurse):
            unit.reduces_shards = unit.reduces_replicas = requires_gradient_sync

    def set_requires_all_reduce(self, requires_all_reduce: bool, *, recurse: bool = True) -> None:
        """The same, for modules on a 2-D mesh only."""
        for unit in self._units(recurse):
            unit.reduces_replicas = requires_all_reduce

    def set_reshard_after_forward(self, reshard_after_forward: bool, recurse: bool = True) -> None:
        if not isinstance(reshard_after_forward, bool):
            raise ValueError(f"reshard_after_forward must be a bool, not a {type(reshard_after_forward).__name__}")
        for unit in self._units(recurse):
            unit.reshard_after_forward = reshard_after_forward

    def set_gradient_divide_factor(self, factor: float) -> None:
        """This module's summed gradients are divided by `factor`, and not by the number of ranks."""
        self._unit.divide_factor = factor

    set_reduce_scatter_divide_factor = set_gradient_divide_factor

    # The rest only tune when and how PyTorch communicates. Here the compiler's scheduler decides that.

    def set_is_last_backward(self, is_last_backward: bool) -> None:
        pass

    def set_reshard_after_backward(self, reshard_after_backward: bool, *, recurse: bool = True) -> None:
        pass

    def set_modules_to_forward_prefetch(self, modules: list[Module]) -> None:
        pass

    set_modules_to_backward_prefetch = set_modules_to_forward_prefetch

    def set_force_sum_reduction_for_comms(self, enable: bool) -> None:
        pass
