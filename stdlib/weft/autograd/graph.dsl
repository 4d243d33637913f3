"""Control over how the tape saves tensors."""

from typing import Any, Callable

from weft._native import Tensor, _modes


class saved_tensors_hooks:
    """Inside the block, the tape keeps `pack_hook(tensor)`, and calls `unpack_hook` on that when it needs the tensor."""

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self._hooks, self._outer = (pack_hook, unpack_hook), None

    def __enter__(self) -> None:
        self._outer, _modes.saved_hooks = _modes.saved_hooks, self._hooks

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        _modes.saved_hooks = self._outer
