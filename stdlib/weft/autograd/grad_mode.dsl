"""Turning the recording of gradients on and off."""

import functools
from typing import Any, Callable, Iterator

from weft._native import _modes

_GENERATOR_FLAG = 0x20


def is_grad_enabled() -> bool:
    return _modes.grad_enabled


def is_inference_mode_enabled() -> bool:
    return _modes.inference


class _GradMode:
    """Sets the modes inside a `with` block, or around each call of a function that it decorates."""

    def __init__(self, enabled: bool, inference: bool | None = None) -> None:
        self._enabled, self._inference, self._outer = enabled, inference, None

    def __enter__(self) -> None:
        self._outer = (_modes.grad_enabled, _modes.inference, self._outer)
        if self._inference is not None:
            _modes.inference = self._inference
        _modes.grad_enabled = self._enabled and not _modes.inference

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        _modes.grad_enabled, _modes.inference, self._outer = self._outer

    def __call__(self, fn: Callable) -> Callable:
        enabled, inference = self._enabled, self._inference

        def call(*args: Any, **named: Any) -> Any:
            with _GradMode(enabled, inference):
                return fn(*args, **named)

        def generate(*args: Any, **named: Any) -> Iterator:
            # The mode holds while the generator runs, and not while its consumer does.
            generator, sent = fn(*args, **named), None
            try:
                while True:
                    try:
                        with _GradMode(enabled, inference):
                            item = generator.send(sent)
                    except StopIteration as end:
                        return end.value
                    sent = yield item
            finally:
                with _GradMode(enabled, inference):
                    generator.close()

        is_generator = hasattr(fn, "__code__") and fn.__code__.co_flags & _GENERATOR_FLAG
        return functools.wraps(fn)(generate if is_generator else call)


def no_grad(fn: Callable | None = None) -> Any:
    """Records no gradients. A context manager, and a decorator with or without parentheses."""
    return _GradMode(False) if fn is None else _GradMode(False)(fn)


def enable_grad(fn: Callable | None = None) -> Any:
    """Records gradients, also inside `no_grad`."""
    return _GradMode(True) if fn is None else _GradMode(True)(fn)


def inference_mode(mode: bool | Callable = True) -> Any:
    """As `no_grad`, and the tensors made inside can never take part in a backward pass."""
    if callable(mode):
        return _GradMode(False, True)(mode)
    return _GradMode(not mode, bool(mode))


class set_grad_enabled:
    """Sets the mode at once. As a context manager it restores the old one on leaving."""

    def __init__(self, mode: bool) -> None:
        self._mode, self._outer = bool(mode), _modes.grad_enabled
        _modes.grad_enabled = self._mode and not _modes.inference

    def __enter__(self) -> None:
        _modes.grad_enabled = self._mode and not _modes.inference

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        _modes.grad_enabled = self._outer

    def __call__(self, fn: Callable) -> Callable:
        _modes.grad_enabled = self._outer
        return _GradMode(self._mode)(fn)
