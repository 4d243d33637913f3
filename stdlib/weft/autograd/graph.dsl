"""Control over how the tape saves tensors."""

from typing import Any, Callable

from weft._native import Tensor, _modes
from weft.autograd.function import Function


class saved_tensors_hooks:
    """Inside the block, the tape keeps `pack_hook(tensor)`, and calls `unpack_hook` on that when it needs the tensor.

    Where `pack_hook` returns NotImplemented, the tape keeps the tensor as it does outside the block.
    """

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self._hooks, self._outer = (pack_hook, unpack_hook), None

    def __enter__(self) -> None:
        self._outer, _modes.saved_hooks = _modes.saved_hooks, self._hooks

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        _modes.saved_hooks = self._outer


class _Keep(Function):
    @staticmethod
    def forward(ctx: Any, anchor: Tensor, *tensors: Tensor) -> Tensor:
        ctx.save_for_backward(*tensors)
        return anchor.new_empty(0)


class KeptTensors:
    """Tensors saved as an op saves them: through the hooks in force, and with an error at `read` if one was written to."""

    def __init__(self, tensors: list[Tensor]) -> None:
        self._node = _Keep.apply(tensors[0].new_empty(0).float().requires_grad_(), *tensors).grad_fn if tensors else None

    def read(self) -> tuple[Tensor, ...]:
        return () if self._node is None else self._node.saved_tensors
