"""Ops with a backward of their own."""

import functools
from typing import Any, Callable

from weft._native import Tensor, _modes, _Node, _record_function
from weft.autograd.grad_mode import no_grad


class FunctionCtx:
    """What one call of a Function keeps for its backward. It takes any attribute."""

    _to_save = _dirty = _non_differentiable = ()
    _materialize = True
    _node = None

    def __init__(self, function: type, args: tuple) -> None:
        self._function = function
        # A compiled backward pass that read the class would be traced again for each class made by one class statement.
        self._backward = function.backward
        self._takes_tensor = tuple([isinstance(arg, Tensor) for arg in args])
        self.needs_input_grad = tuple([isinstance(arg, Tensor) and arg.requires_grad for arg in args])

    @property
    def _name(self) -> str:
        return self._function.__name__ + "Backward"

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        for i, tensor in enumerate(tensors):
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(f"save_for_backward can only save tensors, but argument {i} is a {type(tensor).__name__}")
        self._to_save = tensors

    @property
    def saved_tensors(self) -> tuple[Tensor | None, ...]:
        if self._node is None:
            raise RuntimeError("saved_tensors can be read only while this Function's backward runs")
        return self._node._saved_tensors()

    def _saved_on(self, node: _Node) -> tuple[Tensor | None, ...]:
        return node._saved_tensors()

    def mark_dirty(self, *tensors: Tensor) -> None:
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        self._non_differentiable = tensors

    def set_materialize_grads(self, value: bool) -> None:
        self._materialize = value

    def _run_backward(self, node: Any, gradients: list) -> tuple:
        if self._materialize:
            gradients = [node._zeros(i) if gradient is None else gradient for i, gradient in enumerate(gradients)]
        # The node owns this context, so it is known here only for as long as it is needed.
        outer, self._node = self._node, node
        try:
            results = self._backward(self, *gradients)
        finally:
            self._node = outer
        return self._checked(results if isinstance(results, tuple) else (results,))

    def _checked(self, results: tuple) -> tuple:
        count = len(self._takes_tensor)
        if len(results) < count or any([extra is not None for extra in results[count:]]):
            raise RuntimeError(
                f"function {self._name} returned an incorrect number of gradients (expected {count}, got {len(results)})"
            )
        for i in range(count):
            if results[i] is not None and not self._takes_tensor[i]:
                raise RuntimeError(
                    f"function {self._name} returned a gradient at position {i + 1}, for an input that is no Tensor"
                )
        return results[:count]


def _attribute_of_context(node: _Node, name: str) -> Any:
    """In PyTorch, a Function's `grad_fn` is its context."""
    if node._context is None:
        raise AttributeError(f"'{node.name()}' object has no attribute '{name}'")
    return node._context._saved_on(node) if name == "saved_tensors" else getattr(node._context, name)


_Node.__getattr__ = _attribute_of_context


class Function:
    """Subclasses define static `forward` and `backward`, and are called through `apply`."""

    setup_context = None

    @staticmethod
    def forward(*args: Any) -> Any:
        raise NotImplementedError("an autograd.Function must define forward")

    @staticmethod
    def backward(ctx: FunctionCtx, *gradients: Any) -> Any:
        return ctx._function.vjp(ctx, *gradients)

    @staticmethod
    def vjp(ctx: FunctionCtx, *gradients: Any) -> Any:
        """Another name under which a subclass may define `backward`."""
        raise NotImplementedError(f"{ctx._function.__name__} must define backward to be differentiated")

    @classmethod
    def apply(cls, *args: Any, **named: Any) -> Any:
        if named or cls.setup_context is not None:
            args = _by_position(cls, args, named)
        ctx = FunctionCtx(cls, args)
        with no_grad():
            if cls.setup_context is None:
                result = cls.forward(ctx, *args)
            else:
                result = cls.forward(*args)
                cls.setup_context(ctx, args, result)
        outputs = result if isinstance(result, tuple) else (result,)
        outputs = _record_function(ctx._name, ctx, args, outputs, ctx._to_save, ctx._dirty, ctx._non_differentiable)
        ctx._to_save = ctx._dirty = ctx._non_differentiable = ()
        return outputs if isinstance(result, tuple) else outputs[0]


def _by_position(function: type, args: tuple, named: dict) -> tuple:
    """Gradients come back by position, so keywords and defaults take the places that `forward` gives them."""
    code, defaults = function.forward.__code__, function.forward.__defaults__ or ()
    names = code.co_varnames[: code.co_argcount][1 if function.setup_context is None else 0 :]
    known = {**dict(zip(names[len(names) - len(defaults) :], defaults)), **named}
    for name in named:
        if name not in names[len(args) :]:
            raise TypeError(f"{function.__name__}.apply() got an unexpected or repeated keyword argument '{name}'")
    for name in names[len(args) :]:
        if name not in known:
            raise TypeError(f"{function.__name__}.apply() is missing the argument '{name}'")
        args += (known[name],)
    return args


class _Undifferentiable(Function):
    @staticmethod
    def forward(ctx: FunctionCtx, result: Tensor, *sources: Tensor) -> Tensor:
        return result

    @staticmethod
    def backward(ctx: FunctionCtx, gradient: Tensor) -> None:
        raise RuntimeError("trying to differentiate twice a function that was marked with @once_differentiable")


def once_differentiable(backward: Callable) -> Callable:
    """Marks a backward whose own gradient would be wrong, so that asking for it is an error."""

    @functools.wraps(backward)
    def run(ctx: FunctionCtx, *gradients: Any) -> Any:
        with no_grad():
            results = backward(ctx, *gradients)
        if not _modes.grad_enabled:
            return results
        sources = [*gradients, *ctx.saved_tensors]
        results = results if isinstance(results, tuple) else (results,)
        return tuple([None if result is None else _Undifferentiable.apply(result, *sources) for result in results])

    return run
