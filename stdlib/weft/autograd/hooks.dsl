"""The methods of Tensor that need Weft code: hooks on gradients, `del x.grad`, and copying."""

import copy
from typing import Any, Callable

from weft._native import Tensor, _accumulate_hooks, _edge, _hooks


class HookHandle:
    """One entry in a table of hooks. As its key, the handle would close a cycle that kept the hook's tensors alive."""

    def __init__(self, table: dict, entry: Any) -> None:
        self._table, self._key = table, object()
        table[self._key] = entry

    def remove(self) -> None:
        self._table.pop(self._key, None)

    def __enter__(self) -> "HookHandle":
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        self.remove()


def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> HookHandle:
    """Calls `hook` with this tensor's whole gradient. What it returns, if not None, takes the gradient's place."""
    if not self.requires_grad:
        raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
    target, output = _edge(self)
    return HookHandle(_hooks(target, create=True), (output, hook))


def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[[Tensor], None]) -> HookHandle:
    """Calls `hook` with this leaf each time that a backward pass has updated its `grad`."""
    if not self.requires_grad:
        raise RuntimeError("cannot register a hook on a tensor that doesn't require gradient")
    if not self.is_leaf:
        raise RuntimeError("post accumulate grad hooks cannot be registered on non-leaf tensors")
    return HookHandle(_accumulate_hooks(self, create=True), hook)


def _copy(self: Tensor) -> Tensor:
    twin = Tensor._make_subclass(type(self), self, self.requires_grad)
    twin.__dict__.update(self.__dict__)
    return twin


def _deepcopy(self: Tensor, memo: dict) -> Tensor:
    if not self.is_leaf:
        raise RuntimeError("Only Tensors created explicitly by the user (graph leaves) support deepcopy. Detach this one first")
    twin = Tensor._make_subclass(type(self), self.detach().clone(), self.requires_grad)
    # As in PyTorch, a Parameter's copy starts with no gradient.
    if self.grad is not None and type(self) is Tensor:
        twin.grad = copy.deepcopy(self.grad, memo)
    # Item by item, because a trace cannot take the id of a table that this very read has made.
    twin.__dict__.update({name: copy.deepcopy(value, memo) for name, value in self.__dict__.items()})
    return twin


def _forget_grad(self: Tensor) -> None:
    self.grad = None


Tensor.grad = Tensor.grad.deleter(_forget_grad)
Tensor.register_hook = register_hook
Tensor.register_post_accumulate_grad_hook = register_post_accumulate_grad_hook
Tensor.__copy__ = _copy
Tensor.__deepcopy__ = _deepcopy
