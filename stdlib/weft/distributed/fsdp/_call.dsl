"""One call of a sharded module. The module holds its whole parameters during the forward, and during its backward."""

import weft
from weft._native import _modes, _storage
from weft.autograd.graph import KeptTensors
from weft.distributed._nested import cast_floats, move_to, tensors_with_history


def before_forward(unit: Unit, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    call = unit.call = _Call(unit)
    if unit.is_root and unit.mesh.device_type == "cuda":
        args, kwargs = move_to((args, kwargs), weft.device("cuda", weft.cuda.current_device()))
    if unit.policy.cast_forward_inputs and unit.policy.param_dtype is not None:
        args, kwargs = cast_floats((args, kwargs), unit.policy.param_dtype)
    call.begin_forward((args, kwargs))
    return args, kwargs


def after_forward(unit: Unit, output: object) -> object:
    """Runs after an exception too, even one that came before `before_forward`."""
    if unit.call is not None:
        unit.call.end_forward(output)
    return output if unit.policy.output_dtype is None else cast_floats(output, unit.policy.output_dtype)


def _unpack(packed: tuple) -> Tensor:
    unpack, contents = packed
    return unpack(contents)


class _Call:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        # What to restore. The modules hold wholes already where a checkpoint runs this call again in the backward pass.
        self.outer_call, self.outer_wholes, self.outer_hooks = unit.call, unit.wholes, _modes.saved_hooks
        self.input_nodes, self.storages = [], {}
        self.shards = self.kept = self.wholes = None

    def begin_forward(self, inputs: tuple) -> None:
        unit = self.unit
        wholes = unit.gather(unit.wholes, self.end_backward)
        unit.show(wholes)
        if not _modes.grad_enabled:
            return
        inputs = tensors_with_history(inputs)
        self.input_nodes = [tensor.grad_fn for tensor in inputs]
        if not any([whole.requires_grad for whole in wholes]):
            # Frozen wholes have no node on the tape that could tell when the module's backward is over.
            for tensor in inputs:
                tensor.register_hook(self.end_backward)
        if unit.reshards:
            self._save_by_recipe(wholes)
        else:
            self.kept = [whole.detach() for whole in wholes]

    def _save_by_recipe(self, wholes: list[Tensor]) -> None:
        self.storages = {_storage(whole): (i, whole.storage_offset()) for i, whole in enumerate(wholes)}
        _modes.saved_hooks = None
        self.shards = KeptTensors(self.unit.shards())
        _modes.saved_hooks = (self._pack, _unpack)

    def end_forward(self, output: object) -> None:
        unit = self.unit
        _modes.saved_hooks, unit.call = self.outer_hooks, self.outer_call
        unit.show(None if unit.reshards and self.outer_wholes is unit.requested else self.outer_wholes)
        for tensor in tensors_with_history(output) if _modes.grad_enabled else ():
            if tensor.grad_fn not in self.input_nodes:
                tensor.register_hook(self.begin_backward)
        self.outer_call = self.outer_wholes = self.outer_hooks = self.input_nodes = self.storages = None

    def _pack(self, tensor: Tensor) -> tuple:
        """A parameter, or a view of one, becomes a recipe. Anything else is saved as it would be without this hook."""
        found = self.storages.get(_storage(tensor))
        if found is not None:
            index, origin = found
            return self._rebuild, (index, tensor.shape, tensor.stride(), tensor.storage_offset() - origin)
        packed = NotImplemented if self.outer_hooks is None else self.outer_hooks[0](tensor)
        return packed if packed is NotImplemented else (self.outer_hooks[1], packed)

    def _rebuild(self, recipe: tuple) -> Tensor:
        index, shape, strides, distance = recipe
        if self.shards is not None:
            self.shards.read()
            self.shards = None
        # A gradient can come by another way than the results, such as a loss that the module left in an attribute.
        self.begin_backward()
        whole = (self.wholes or self.unit.gather())[index].detach()
        return whole.as_strided(shape, strides, whole.storage_offset() + distance)

    def begin_backward(self, gradient: Tensor | None = None) -> None:
        """Gathers when the gradient of a result arrives. Waiting for the first use would let a rank's branches set the order."""
        unit, run = self.unit, _modes.backward_pass
        if self.wholes is not None or run is None:
            return
        self.outer_wholes = None if unit.wholes is unit.requested else unit.wholes
        # They need gradients, since a checkpoint inside the module runs part of its forward again.
        with weft.enable_grad():
            self.wholes = unit.gather(self.kept or unit.wholes)
        unit.show(self.wholes)
        run.cleanups.append(self.end_backward)
        if unit.is_root and run.accumulates:
            run.callbacks.append(unit.finish_pass)

    def end_backward(self, gradient: Tensor | None = None) -> None:
        if self.wholes is not None:
            self.unit.show(self.outer_wholes)
            self.wholes = self.kept = self.outer_wholes = None
