"""Compiling functions and modules. The tracer itself is native."""

from weft._native import (
    GraphBreakError,
    _call_disabled,
    _CompiledFunction,
    _modes,
    _reset_compiled,
    graph_break,
    is_compiling,
    mark_dynamic,
)
from weft.autograd.engine import run_steps
from weft.nn.module import Module

is_dynamo_compiling = is_compiling
reset = _reset_compiled


def _name_of(function: Callable) -> str:
    return getattr(function, "__name__", None) or type(function).__name__


def _take_identity(wrapper: Callable, function: Callable) -> Callable:
    for name in ("__name__", "__qualname__", "__doc__", "__module__"):
        if hasattr(function, name):
            setattr(wrapper, name, getattr(function, name))
    wrapper.__wrapped__ = function
    return wrapper


def _within(function: Callable, strict: str | None, backward_strict: str | None) -> Callable:
    """`function` as a trace calls it. Its options may forbid breaks, but cannot allow one that its caller forbids."""
    if strict is None and backward_strict is None:
        return function

    def call_within(*args: object, **kwargs: object) -> object:
        outer = (_modes.strict, _modes.backward_strict)
        _modes.strict = strict or outer[0]
        _modes.backward_strict = backward_strict or outer[1]
        try:
            return function(*args, **kwargs)
        finally:
            _modes.strict, _modes.backward_strict = outer

    return call_within


def _backward_strictness(name: str, strict: str | None, backward: dict | None) -> str | None:
    if backward is not None and not isinstance(backward, dict):
        raise TypeError(f"compile(): backward must be a dict or None, not {type(backward).__name__}")
    for key in backward or ():
        if key != "fullgraph":
            raise TypeError(f"compile(): backward takes the key 'fullgraph', not {key!r}")
    if not backward:
        return strict
    return f"{name} has backward={{'fullgraph': True}}" if backward["fullgraph"] else None


def _compile_function(function: Callable, fullgraph: bool, dynamic: bool | None, backward: dict | None) -> Callable:
    def forward_to(*args: object, **kwargs: object) -> object:
        return function(*args, **kwargs)

    name = _name_of(function)
    strict = f"{name} has fullgraph=True" if fullgraph else None
    backward_strict = _backward_strictness(name, strict, backward)
    inline = _within(function, strict, backward_strict)
    # A backward pass that starts outside belongs to the caller, so only an explicit option forbids it to break.
    later_strict = backward_strict if backward else None
    later = _CompiledFunction(run_steps, run_steps, run_steps, later_strict, later_strict, dynamic, None, f"{name} backward")
    compiled = _CompiledFunction(function, forward_to, inline, strict, backward_strict, dynamic, later, str(name))
    return _take_identity(compiled, function)


def _compile_module(module: Module, options: dict) -> Module:
    """A twin of `module`: it is of a subclass, and has the very same table of attributes."""
    compiled = forward = _compile_function(module, **options)

    class CompiledModule(type(module)):
        _compiled_function = staticmethod(compiled)

        @property
        def _orig_mod(self) -> Module:
            return module

        def __call__(self, *args: object, **kwargs: object) -> object:
            return forward(*args, **kwargs)

        @property
        def forward(self) -> Callable:
            return forward

        # A wrapper of the twin's `forward` must stay out of the shared table, where it would call itself.
        @forward.setter
        def forward(self, replacement: Callable) -> None:
            nonlocal forward
            forward = replacement

        def __deepcopy__(self, memo: dict) -> Module:
            from copy import deepcopy

            return _compile_module(deepcopy(module, memo), options)

    CompiledModule.__name__ = CompiledModule.__qualname__ = type(module).__name__
    twin = object.__new__(CompiledModule)
    object.__setattr__(twin, "__dict__", module.__dict__)
    return twin


def compile(
    model: Callable | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backward: dict | None = None,
    backend: object = None,
    mode: str | None = None,
    options: dict | None = None,
    disable: bool = False,
) -> Callable:
    """Returns a function or module that traces its calls into graphs and runs those as machine code.

    With `fullgraph=True` a graph break is an error. `backward={"fullgraph": ...}` says the same for backward passes alone.
    `dynamic=True` makes sizes run-time values from the start, and `dynamic=False` never. `backend`, `mode` and `options`
    tune PyTorch's compiler, and select nothing here.
    """
    chosen = {"fullgraph": fullgraph, "dynamic": dynamic, "backward": backward}
    if model is None:
        return lambda model: compile(model, disable=disable, **chosen)
    if not callable(model):
        raise TypeError(f"compile() takes a function or a module, not {type(model).__name__}")
    if disable:
        return model
    return _compile_module(model, chosen) if isinstance(model, Module) else _compile_function(model, **chosen)


def disable(fn: Callable | None = None, recursive: bool = True, *, reason: str | None = None) -> Callable:
    """Makes each call of `fn` a graph break: the interpreter runs all of it."""
    if not recursive:
        raise NotImplementedError("disable(recursive=False) is not supported")
    if fn is None:
        return disable

    def disabled(*args: object, **kwargs: object) -> object:
        return _call_disabled(fn, *args, **kwargs)

    return _take_identity(disabled, fn)


def allow_in_graph(fn: Callable) -> Callable:
    """Vouches that `fn` can be traced whole: a graph break inside it is an error."""
    if isinstance(fn, (list, tuple)):
        return [allow_in_graph(item) for item in fn]
    if isinstance(fn, type):
        if hasattr(fn, "apply"):
            fn.apply = staticmethod(allow_in_graph(fn.apply))
        return fn
    words = f"{_name_of(fn)} is marked @weft.allow_in_graph"
    traced = _within(fn, words, words)

    def allowed(*args: object, **kwargs: object) -> object:
        return (traced if is_compiling() else fn)(*args, **kwargs)

    return _take_identity(allowed, fn)


class GraphBreak:
    """Where a graph ended before its function did, and why."""

    def __init__(self, reason: str, file: str, line: int) -> None:
        self.reason, self.file, self.line = reason, file, line

    def __repr__(self) -> str:
        return f"GraphBreak(reason={self.reason!r}, file={self.file!r}, line={self.line})"


class Stats:
    """`calls` and `compiles` count from the start. The other fields are about the latest call."""

    def __init__(self, calls: int, compiles: int, graphs: int, breaks: list, ops: list[str], kernels: int) -> None:
        self.calls, self.compiles, self.graphs = calls, compiles, graphs
        self.breaks = [GraphBreak(*fields) for fields in breaks]
        self.ops, self.kernels = ops, kernels

    def __repr__(self) -> str:
        counts = f"calls={self.calls}, compiles={self.compiles}, graphs={self.graphs}"
        return f"Stats({counts}, breaks={self.breaks}, ops=<{len(self.ops)} names>, kernels={self.kernels})"


def stats(compiled: Callable) -> Stats:
    """What a compiled function, method or module has done."""
    if isinstance(compiled, Module):
        function = getattr(compiled, "_compiled_function", compiled._compiled_call)
    else:
        function = getattr(compiled, "__func__", compiled)
    if not isinstance(function, _CompiledFunction):
        raise TypeError(f"stats() takes the result of weft.compile, and this {type(compiled).__name__} is not compiled")
    return Stats(*function._statistics())
