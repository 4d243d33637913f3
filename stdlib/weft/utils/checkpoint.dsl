"""Trading compute for memory: what a function would save for the backward pass is computed again there instead."""

from typing import Any, Callable

from weft._lacking import refuse
from weft._native import Tensor, _expect, _modes
from weft.autograd.grad_mode import enable_grad
from weft.autograd.graph import KeptTensors, saved_tensors_hooks


class CheckpointError(RuntimeError):
    pass


class _Region:
    """One checkpointed call."""

    def __init__(self, fn: Callable, args: tuple, named: dict, replays_draws: bool) -> None:
        self.fn, self.named = fn, named
        self.places = [i for i, arg in enumerate(args) if isinstance(arg, Tensor)]
        self.args = [None if isinstance(arg, Tensor) else arg for arg in args]
        # On the tape, an outer checkpoint lets go of the arguments too.
        self.arguments = KeptTensors([args[i] for i in self.places])
        self.draws = (_modes.seed, _modes.draws) if replays_draws else None
        self.autocast = (_modes.autocast_cpu, _modes.autocast_cuda)
        self.count = 0
        self.recomputed = {}

    def pack(self, tensor: Tensor) -> tuple:
        self.count += 1
        return self.count - 1, tensor.shape, tensor.dtype

    def unpack(self, packed: tuple) -> Tensor:
        position, shape, dtype = packed
        if position not in self.recomputed:
            self.recompute()
        tensor, version = self.recomputed.pop(position)
        if tensor._version != version:
            raise RuntimeError("checkpoint: a tensor that the function saved was modified by an inplace operation")
        alike = tensor.dim() == len(shape) and tensor.dtype == dtype
        if not alike or not all([_expect(new == old) for new, old in zip(tensor.shape, shape)]):
            raise CheckpointError(f"checkpoint: a saved {dtype} {shape} was recomputed as {tensor.dtype} {tensor.shape}")
        return tensor

    def recompute(self) -> None:
        args, saved = list(self.args), []
        for i, tensor in zip(self.places, self.arguments.read()):
            args[i] = tensor

        def keep(tensor: Tensor) -> Tensor:
            saved.append((tensor, tensor._version))
            return tensor

        outer = (_modes.seed, _modes.draws, _modes.autocast_cpu, _modes.autocast_cuda)
        try:
            if self.draws is not None:
                _modes.seed, _modes.draws = self.draws
            _modes.autocast_cpu, _modes.autocast_cuda = self.autocast
            with enable_grad(), saved_tensors_hooks(keep, lambda tensor: tensor):
                self.fn(*args, **self.named)
        finally:
            _modes.autocast_cpu, _modes.autocast_cuda = outer[2:]
            if self.draws is not None:
                _modes.seed, _modes.draws = outer[:2]
        if len(saved) != self.count:
            raise CheckpointError(f"checkpoint: the function saved {self.count} tensors, and {len(saved)} when it ran again")
        self.recomputed = dict(enumerate(saved))


def checkpoint(
    function: Callable,
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable | None = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **named: Any,
) -> Any:
    """Calls `function`, keeping only its arguments for the backward pass.

    `use_reentrant`, `determinism_check` and `early_stop` tune PyTorch's way of doing so, and select nothing here.
    """
    refuse("checkpoint", context_fn=context_fn is not None, debug=debug)
    if not _modes.grad_enabled:
        return function(*args, **named)
    region = _Region(function, args, named, preserve_rng_state)
    with saved_tensors_hooks(region.pack, region.unpack):
        return function(*args, **named)
