"""Names for annotations. Weft never evaluates an annotation, so these matter only in aliases and `isinstance`."""

from _support import allow_subclasses

TYPE_CHECKING = False


class _Name:
    """Takes any subscript or union. `test` says which classes it stands for, where Python allows that question."""

    def __init__(self, text: str, test: Callable[[type], bool] | None = None) -> None:
        self._text = text
        self._test = test

    def __repr__(self) -> str:
        return self._text

    def __getitem__(self, parameters: object) -> _Name:
        return _Name(f"{self._text}[{_spell(parameters)}]")

    def __or__(self, other: object) -> _Name:
        return Union[self, other]

    def __ror__(self, other: object) -> _Name:
        return Union[other, self]

    def __subclasscheck__(self, cls: type) -> bool:
        if self._test is None:
            raise TypeError(f"{self._text} cannot be used with isinstance() or issubclass()")
        return self._test(cls)

    # Without this, a loop would call `__getitem__` for ever.
    __iter__ = None


def _spell(parameter: object) -> str:
    if isinstance(parameter, tuple):
        return ", ".join([_spell(each) for each in parameter])
    if isinstance(parameter, list):
        return f"[{_spell(tuple(parameter))}]"
    return "..." if parameter is ... else parameter.__qualname__ if isinstance(parameter, type) else repr(parameter)


def _derives(*bases: type) -> Callable[[type], bool]:
    return lambda cls: issubclass(cls, bases)


def _has(*methods: str) -> Callable[[type], bool]:
    return lambda cls: all([_defines(cls, method) for method in methods])


def _defines(cls: type, method: str) -> bool:
    for ancestor in cls.__mro__:
        if method in ancestor.__dict__:
            return ancestor.__dict__[method] is not None
    return False


_TESTS = {
    "Callable": _has("__call__"),
    "Collection": _has("__len__", "__iter__", "__contains__"),
    "Container": _has("__contains__"),
    "ContextManager": _has("__enter__", "__exit__"),
    "Dict": _derives(dict),
    "FrozenSet": _derives(frozenset),
    "Generator": _has("__next__", "send", "throw"),
    "Hashable": _has("__hash__"),
    "Iterable": _has("__iter__"),
    "Iterator": _has("__iter__", "__next__"),
    "List": _derives(list),
    "Mapping": _derives(dict),
    "MutableMapping": _derives(dict),
    "MutableSequence": _derives(list),
    "Sequence": _derives(list, tuple, str, bytes, range),
    "Set": _derives(set),
    "Sized": _has("__len__"),
    "Tuple": _derives(tuple),
    "Type": _derives(type),
}
_OTHERS = """AbstractSet Annotated Any AnyStr BinaryIO ClassVar Concatenate Counter DefaultDict Deque Final IO Literal
    LiteralString Never NoReturn NotRequired Optional OrderedDict Required Self SupportsFloat SupportsIndex SupportsInt
    Text TextIO TypeAlias TypeGuard Unpack""".split()
_made = {}
Union = _Name("typing.Union")


def __getattr__(name: str) -> _Name:
    if name not in _TESTS and name not in _OTHERS:
        raise AttributeError(f"module 'typing' has no attribute '{name}'")
    return _made.setdefault(name, _Name("typing." + name, _TESTS.get(name)))


def TypeVar(name: str, *constraints: object, **options: object) -> _Name:
    return _Name("~" + name)


ParamSpec = TypeVarTuple = TypeVar


class Generic:
    def __class_getitem__(cls, parameters: object) -> type:
        return cls


class Protocol(Generic):
    pass


class TypedDict:
    """Calling a class derived from this gives a plain dict."""

    def __init_subclass__(cls, total: bool = True) -> None:
        pass

    def __new__(cls, /, *source: object, **items: object) -> dict:
        return dict(*source, **items)


@allow_subclasses
class NamedTuple(tuple):
    """A class derived from this is a tuple whose fields are its annotated names."""

    def __init_subclass__(cls) -> None:
        from collections._named_tuple import add_fields

        if cls.__base__ is NamedTuple:
            members = cls.__dict__
            names = tuple(members.get("__annotations__", ()))
            add_fields(cls, names, {name: members[name] for name in names if name in members})


def NewType(name: str, base: type) -> Callable:
    return final


def cast(kind: object, value: object) -> object:
    return value


def final(definition: object) -> object:
    return definition


overload = override = no_type_check = runtime_checkable = final

__all__ = [*_TESTS, *_OTHERS, "Generic", "NamedTuple", "NewType", "ParamSpec", "Protocol", "TYPE_CHECKING", "TypeVar"]
__all__ += ["TypeVarTuple", "TypedDict", "Union", "cast", "final", "overload", "override", "runtime_checkable"]
