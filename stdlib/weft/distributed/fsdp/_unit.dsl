"""The parameters that one call of fully_shard took. They are gathered together, and their gradients reduced together."""

import weft
from weft import collectives
from weft._native import _modes
from weft.autograd import Function
from weft.distributed._buckets import flags_for, into_buckets, present_anywhere
from weft.distributed.tensor import DTensor


# From this many bytes in a shard, copying it into and out of a joint buffer costs more than a collective of its own.
_ALONE_BYTES = 256 << 10


def _exchange(blocks: dict[object, Tensor], collective: Callable[[Tensor], Tensor]) -> dict[object, Tensor]:
    """`collective` of each block, with the small ones side by side in one call."""
    small = {key: block for key, block in blocks.items() if block.shape[1] * block.element_size() < _ALONE_BYTES}
    results = {}
    for bucket in into_buckets(small):
        joined = collective(weft.cat([small[key] for key in bucket], 1))
        results.update(zip(bucket, joined.split([small[key].shape[1] for key in bucket], 1)))
    return {key: results[key] if key in small else collective(block) for key, block in blocks.items()}


class _Gather(Function):
    """From local shards to wholes. The tape runs latest first, so its backward comes right after the module's."""

    @staticmethod
    def forward(ctx: object, unit: Unit, known: list[Tensor] | None, on_backward: Callable | None, *shards: Tensor) -> tuple:
        ctx.unit, ctx.on_backward = unit, on_backward
        ctx.set_materialize_grads(False)
        wholes = unit.all_gather(shards) if known is None else [whole.detach() for whole in known]
        ctx.mark_non_differentiable(*[whole for whole, shard in zip(wholes, shards) if not shard.requires_grad])
        return tuple(wholes)

    @staticmethod
    def backward(ctx: object, *gradients: Tensor | None) -> tuple:
        if ctx.on_backward is not None:
            ctx.on_backward()
        return (None, None, None, *ctx.unit.take_gradients(gradients, ctx.needs_input_grad[3:]))


class Unit:
    def __init__(self, parameters: list[ShardedParameter], mesh: DeviceMesh, policy: MixedPrecisionPolicy) -> None:
        self.parameters, self.mesh, self.policy = parameters, mesh, policy
        self.shard_group = mesh.get_group(mesh.ndim - 1)
        self.replica_group = mesh.get_group(0) if mesh.ndim == 2 else None
        self.descendants, self.is_root = [], True
        self.reshard_after_forward = self.divide_factor = None
        self.reduces_shards = self.reduces_replicas = True
        self.has_pending = False
        # While the modules hold wholes: those, and the DTensors that they displaced.
        self.wholes = self.displaced = None
        # The wholes that `unshard` put there, and the innermost forward call under way.
        self.requested = self.call = None

    def __deepcopy__(self, memo: dict) -> NoReturn:
        raise NotImplementedError("a module that went through fully_shard cannot be copied: shard another, and load its state")

    @property
    def reshards(self) -> bool:
        """By default the root keeps its wholes, since the backward pass begins where its forward ends."""
        return not self.is_root if self.reshard_after_forward is None else self.reshard_after_forward

    @property
    def synchronizes(self) -> bool:
        return self.reduces_shards and (self.reduces_replicas or self.replica_group is None)

    # Parameters

    def shards(self) -> list[Tensor]:
        """Read from the modules each time, because `load_state_dict(assign=True)` replaces them."""
        found = self.displaced if self.wholes is not None else [parameter.current() for parameter in self.parameters]
        for parameter, tensor in zip(self.parameters, found):
            if not isinstance(tensor, DTensor):
                raise RuntimeError(f"the sharded parameter '{parameter.name}' was replaced by something that is no DTensor")
            if tensor._local.device.type == "meta":
                raise RuntimeError(f"the sharded parameter '{parameter.name}' is still on meta: call to_empty, and fill it")
        return [tensor._local for tensor in found]

    def show(self, wholes: list[Tensor] | None) -> None:
        """Puts `wholes` into the modules, or for None the DTensors again."""
        if wholes is self.wholes:
            return
        if self.wholes is None:
            self.displaced = [parameter.current() for parameter in self.parameters]
        for i, parameter in enumerate(self.parameters):
            parameter.place(self.displaced[i] if wholes is None else parameter.for_forward(wholes[i]))
        self.wholes = wholes
        if wholes is None:
            self.displaced = self.requested = None

    def gather(self, known: list[Tensor] | None = None, on_backward: Callable | None = None) -> list[Tensor]:
        """Wholes whose gradients go to the shards. Where their values are `known`, nothing is sent."""
        return list(_Gather.apply(self, known, on_backward, *self.shards()))

    def all_gather(self, shards: tuple[Tensor, ...]) -> list[Tensor]:
        pairs = enumerate(zip(self.parameters, shards))
        blocks = {i: parameter.to_block(shard.to(self._compute_dtype(shard)), 1) for i, (parameter, shard) in pairs}
        blocks = _exchange(blocks, lambda row: collectives.all_gather(row, 0, self.shard_group))
        return [parameter.from_block(blocks[i], parameter.length) for i, parameter in enumerate(self.parameters)]

    def _compute_dtype(self, shard: Tensor) -> dtype:
        return (self.policy.param_dtype or shard.dtype) if shard.is_floating_point() else shard.dtype

    # Gradients

    def take_gradients(self, gradients: tuple, trained: tuple[bool, ...]) -> list[Tensor | None]:
        """The shards' gradients for those of the wholes. While synchronization is off there are none, and the sums are kept."""
        gradients = [None if each is None else each.to(self.policy.reduce_dtype or each.dtype) for each in gradients]
        # What `autograd.grad` asks for is no part of an accumulation.
        if not _modes.backward_pass.accumulates:
            return self._reduce(gradients, trained)
        for parameter, gradient in zip(self.parameters, gradients):
            if gradient is not None:
                # The first is copied, since it may be the very tensor that the caller passed to `backward`.
                first = gradient if self.synchronizes else gradient.clone()
                parameter.pending = first if parameter.pending is None else parameter.pending + gradient
        self.has_pending = True
        return self._reduce_pending(trained) if self.synchronizes else [None] * len(gradients)

    def finish_pass(self) -> None:
        """Reduces what earlier micro-batches left in modules that this one did not run."""
        for unit in [*self.descendants, self]:
            if unit.has_pending and unit.synchronizes:
                shards = unit.shards()
                for shard, gradient in zip(shards, unit._reduce_pending([shard.requires_grad for shard in shards])):
                    if gradient is not None:
                        shard.backward(gradient)

    def _reduce_pending(self, trained: list[bool]) -> list[Tensor | None]:
        gradients, self.has_pending = [parameter.pending for parameter in self.parameters], False
        for parameter in self.parameters:
            parameter.pending = None
        return self._reduce(gradients, trained)

    def _reduce(self, gradients: list[Tensor | None], trained: list[bool]) -> list[Tensor | None]:
        """Zeros stand in for the gradients that this rank lacks, so that what it sends does not depend on its branches."""
        blocks, results = {}, [None] * len(gradients)
        for i, (parameter, shard) in enumerate(zip(self.parameters, self.shards())):
            if trained[i] and gradients[i] is not None:
                blocks[i] = parameter.to_block(gradients[i], parameter.parts)
            elif trained[i]:
                dtype = self.policy.reduce_dtype or self._compute_dtype(shard)
                blocks[i] = shard.new_zeros(parameter.parts, parameter.width, dtype=dtype)
        if not blocks:
            return results
        numbers, first = list(blocks), next(iter(blocks.values()))
        present = [gradients[i] is not None for i in numbers]
        blocks = _exchange({**blocks, "flags": flags_for(present, first).expand(len(first), -1)}, self._average)
        for i, exists in zip(numbers, present_anywhere(present, blocks["flags"][0])):
            # A gradient that stayed pending would hold on to the whole that it comes from.
            block = collectives.wait(blocks[i])
            results[i] = self.parameters[i].from_block(block, self.parameters[i].rows) if exists else None
        return results

    def _average(self, blocks: Tensor) -> Tensor:
        op = "avg" if self.divide_factor is None else "sum"
        row = collectives.reduce_scatter(blocks, op, 0, self.shard_group)
        if self.replica_group is not None:
            row = collectives.all_reduce(row, op, self.replica_group)
        return row if self.divide_factor is None else row / self.divide_factor
