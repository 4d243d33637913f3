"""Marking entries for `weft build`, and using the libraries that it writes."""

from weft._native import Tensor, _export, _is_building, _LoadedModel
from weft.compiler import _name_of
from weft.nn.module import Module


def _call(function: Callable, /, *arguments: Tensor) -> object:
    return function(*arguments)


def _parameter_names(function: Callable) -> tuple[str, ...]:
    """Those of the leading positional parameters, for error messages."""
    import inspect

    if isinstance(function, Module):
        function = getattr(function, "_orig_mod", function).forward
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ()
    return tuple([p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)])


def export(fn: Callable, example_args: Sequence[Tensor], name: str | None = None) -> None:
    """Marks an entry point for `weft build`. Under `weft run` it does nothing.

    The entry takes tensors of the examples' dtypes, devices and sizes, except for sizes that `mark_dynamic` marked.
    """
    if not _is_building():
        return
    if not callable(fn):
        raise TypeError(f"export() takes a function or a module, not {type(fn).__name__}")
    if name is not None and not isinstance(name, str):
        raise TypeError(f"export(): name must be a str or None, not {type(name).__name__}")
    examples = tuple(example_args) if isinstance(example_args, (tuple, list)) else (example_args,)
    for position, example in enumerate(examples):
        if not isinstance(example, Tensor):
            raise TypeError(f"export(): argument {position} must be a Tensor, not {type(example).__name__}")
    _export(_name_of(fn) if name is None else name, fn, _call, examples, _parameter_names(fn))


def _method(model: _LoadedModel, number: int, name: str) -> Callable:
    def entry(*arguments: Tensor) -> Tensor | tuple[Tensor, ...]:
        for position, argument in enumerate(arguments):
            if not isinstance(argument, Tensor):
                raise TypeError(f"{name}(): argument {position} must be a Tensor, not {type(argument).__name__}")
        return model.call_library(number, arguments)

    entry.__name__ = entry.__qualname__ = name
    return entry


class Library:
    """One model of a built library. Its methods are the entries, with `save(path)` and `load(path)` for its state."""

    def __init__(self, path: str) -> None:
        model = _LoadedModel(path)
        self.save, self.load = model.save, model.load
        for number, name in enumerate(model.entries()):
            self.__dict__[name] = _method(model, number, name)


def load_library(path: str) -> Library:
    """Makes a new model of the library that `weft build` wrote at `path`."""
    return Library(path)
