"""The signatures of callables. They hold no annotations, since Weft keeps none for functions."""

from collections import OrderedDict
from functools import partial

_FUNCTION = type(lambda: None)
_METHOD = type((lambda self: None).__get__(0))
# The bits of `co_flags`.
_HAS_REST, _HAS_KEYWORDS, _IS_GENERATOR = 0x04, 0x08, 0x20


class _empty:
    """Stands for a default that a parameter does not have."""


class _Kind:
    def __init__(self, value: int, name: str) -> None:
        self.value = value
        self.name = name

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<_ParameterKind.{self.name}: {self.value}>"


class Parameter:
    empty = annotation = _empty
    POSITIONAL_ONLY = _Kind(0, "POSITIONAL_ONLY")
    POSITIONAL_OR_KEYWORD = _Kind(1, "POSITIONAL_OR_KEYWORD")
    VAR_POSITIONAL = _Kind(2, "VAR_POSITIONAL")
    KEYWORD_ONLY = _Kind(3, "KEYWORD_ONLY")
    VAR_KEYWORD = _Kind(4, "VAR_KEYWORD")

    def __init__(self, name: str, kind: _Kind, *, default: object = _empty) -> None:
        self.name = name
        self.kind = kind
        self.default = default

    def _fallback(self) -> object:
        return {self.VAR_POSITIONAL: (), self.VAR_KEYWORD: {}}.get(self.kind, self.default)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parameter) and vars(self) == vars(other)

    def __str__(self) -> str:
        stars = {self.VAR_POSITIONAL: "*", self.VAR_KEYWORD: "**"}.get(self.kind, "")
        return stars + self.name + ("" if self.default is _empty else f"={self.default!r}")

    def __repr__(self) -> str:
        return f'<Parameter "{self}">'


_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Signature:
    empty = return_annotation = _empty

    def __init__(self, parameters: Iterable[Parameter] = ()) -> None:
        self.parameters = OrderedDict([(parameter.name, parameter) for parameter in parameters])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and self.parameters == other.parameters

    def bind(self, /, *args: object, **kwargs: object) -> BoundArguments:
        """Matches arguments to the parameters, as a call would."""
        given, unplaced = {}, list(args)
        for name, each in self.parameters.items():
            is_named = name in kwargs and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            if each.kind in _POSITIONAL and unplaced:
                if is_named:
                    raise TypeError(f"multiple values for argument {name!r}")
                given[name] = unplaced.pop(0)
            elif is_named:
                given[name] = kwargs.pop(name)
            elif each.kind is each.VAR_POSITIONAL and unplaced:
                given[name], unplaced = tuple(unplaced), []
            elif each.kind is each.VAR_KEYWORD and kwargs:
                given[name], kwargs = kwargs, {}
            elif each._fallback() is _empty:
                raise TypeError(f"missing a required argument: {name!r}")
        if unplaced:
            raise TypeError("too many positional arguments")
        if kwargs:
            raise TypeError(f"got an unexpected keyword argument {next(iter(kwargs))!r}")
        return BoundArguments(self, given)

    def __str__(self) -> str:
        parts = [str(parameter) for parameter in self.parameters.values()]
        kinds = [parameter.kind for parameter in self.parameters.values()]
        if Parameter.KEYWORD_ONLY in kinds and Parameter.VAR_POSITIONAL not in kinds:
            parts.insert(kinds.index(Parameter.KEYWORD_ONLY), "*")
        if Parameter.POSITIONAL_ONLY in kinds:
            parts.insert(kinds.count(Parameter.POSITIONAL_ONLY), "/")
        return f"({', '.join(parts)})"

    def __repr__(self) -> str:
        return f"<Signature {self}>"


class BoundArguments:
    def __init__(self, signature: Signature, arguments: dict) -> None:
        self.signature = signature
        self.arguments = arguments

    def apply_defaults(self) -> None:
        parameters = self.signature.parameters.values()
        self.arguments = {each.name: self.arguments.get(each.name, each._fallback()) for each in parameters}


def signature(obj: Callable) -> Signature:
    """The parameters that a call of `obj` takes."""
    if not callable(obj):
        raise TypeError(f"{obj!r} is not a callable object")
    return Signature(_parameters(obj))


def _parameters(callee: Callable) -> list[Parameter]:
    if isinstance(callee, _METHOD):
        return _after(_parameters(callee.__func__), 1)
    if isinstance(callee, type):
        if callee.__init__ is not object.__init__:
            return _after(_parameters(callee.__init__), 1)
        return [] if callee.__new__ is object.__new__ else _after(_parameters(callee.__new__), 1)
    if hasattr(callee, "__signature__"):
        return list(callee.__signature__.parameters.values())
    if hasattr(callee, "__wrapped__"):
        return _parameters(callee.__wrapped__)
    if isinstance(callee, partial):
        return _with_keywords(_after(_parameters(callee.func), len(callee.args)), callee.keywords)
    if isinstance(callee, _FUNCTION):
        return _of_function(callee)
    return _of_text(callee.__text_signature__) if isbuiltin(callee) else _parameters(callee.__call__)


def _after(parameters: list[Parameter], given: int) -> list[Parameter]:
    return [each for index, each in enumerate(parameters) if index >= given or each.kind not in _POSITIONAL]


def _with_keywords(parameters: list[Parameter], keywords: dict) -> list[Parameter]:
    """From the first parameter that is given by keyword on, none can be given by position."""
    result = []
    closed = False
    for each in parameters:
        closed = closed or (each.name in keywords and each.kind is Parameter.POSITIONAL_OR_KEYWORD)
        if not closed or each.kind is not Parameter.VAR_POSITIONAL:
            kind = Parameter.KEYWORD_ONLY if closed and each.kind in _POSITIONAL else each.kind
            result.append(Parameter(each.name, kind, default=keywords.get(each.name, each.default)))
    return result


def _of_function(function: Callable) -> list[Parameter]:
    code = function.__code__
    names = iter(code.co_varnames)
    defaults = ((_empty,) * code.co_argcount + (function.__defaults__ or ()))[-code.co_argcount :]
    result = [
        Parameter(next(names), _POSITIONAL[index >= code.co_posonlyargcount], default=defaults[index])
        for index in range(code.co_argcount)
    ]
    keyword_defaults = function.__kwdefaults__ or {}
    for _ in range(code.co_kwonlyargcount):
        name = next(names)
        result.append(Parameter(name, Parameter.KEYWORD_ONLY, default=keyword_defaults.get(name, _empty)))
    if code.co_flags & _HAS_REST:
        result.insert(code.co_argcount, Parameter(next(names), Parameter.VAR_POSITIONAL))
    if code.co_flags & _HAS_KEYWORDS:
        result.append(Parameter(next(names), Parameter.VAR_KEYWORD))
    return result


class _Optional:
    """The default of a native parameter that may be left out, though no value means the same."""

    def __repr__(self) -> str:
        return "<optional>"


def _of_text(text: str) -> list[Parameter]:
    """Reads a native function's signature, in the form that lang/values/native.h describes."""
    parts = [part for part in text[1:-1].split(", ") if part]
    kind = _POSITIONAL["/" not in parts]
    result = []
    for part in parts:
        name, _, default = part.partition("=")
        if name == "/":
            kind = Parameter.POSITIONAL_OR_KEYWORD
        elif name.startswith("**"):
            result.append(Parameter(name[2:], Parameter.VAR_KEYWORD))
        elif name.startswith("*"):
            kind = Parameter.KEYWORD_ONLY
            result += [Parameter(name[1:], Parameter.VAR_POSITIONAL)] if name != "*" else []
        else:
            result.append(Parameter(name.partition("|")[0], kind, default=_read_default(default)))
    return result


def _read_default(text: str) -> object:
    named = {"": _empty, "None": None, "True": True, "False": False, "()": (), "?": _Optional()}
    if text in named:
        return named[text]
    if text[0] in "'\"":
        return text[1:-1]
    return int(text) if text.lstrip("-").isdigit() else float(text)


def isclass(object: object) -> bool:
    return isinstance(object, type)


def isfunction(object: object) -> bool:
    return isinstance(object, _FUNCTION)


def ismethod(object: object) -> bool:
    return isinstance(object, _METHOD)


def isbuiltin(object: object) -> bool:
    return isinstance(object, type(len))


def isgeneratorfunction(object: object) -> bool:
    function = object.__func__ if ismethod(object) else object
    return isfunction(function) and bool(function.__code__.co_flags & _IS_GENERATOR)


def getdoc(object: object) -> str | None:
    """The docstring, without the indentation of its source."""
    text = getattr(object, "__doc__", None)
    if not isinstance(text, str):
        return None
    first, *rest = text.expandtabs().split("\n")
    margin = min([len(line) - len(line.lstrip()) for line in rest if line.strip()], default=0)
    return "\n".join([first.lstrip(), *[line[margin:] for line in rest]]).strip()
