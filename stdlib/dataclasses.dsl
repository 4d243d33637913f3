"""Classes whose constructor, text and equality follow from their annotated names."""

from _support import make_function
from copy import deepcopy


class _Marker:
    """`InitVar` and `KW_ONLY` are recognized in the text of an annotation, so they need only exist."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


MISSING, KW_ONLY, InitVar = _Marker("MISSING"), _Marker("KW_ONLY"), _Marker("InitVar")

# The default of a parameter whose field has a factory.
_FACTORY = _Marker("<factory>")

# The instances whose `__repr__` is under way.
_being_shown = []


class FrozenInstanceError(AttributeError):
    pass


class Field:
    """`type` is the text of the annotation."""

    def __init__(self, **options: object) -> None:
        self.name = self.type = None
        self._role = "field"
        self.__dict__.update(options)

    def __repr__(self) -> str:
        return f"Field({','.join([f'{name}={value!r}' for name, value in vars(self).items() if name[0] != '_'])})"

    def _is_required(self) -> bool:
        return self.default is MISSING and self.default_factory is MISSING


def field(
    *,
    default: object = MISSING,
    default_factory: Callable[[], object] = MISSING,
    init: bool = True,
    repr: bool = True,
    hash: bool | None = None,
    compare: bool = True,
    metadata: dict | None = None,
    kw_only: bool = MISSING,
) -> Field:
    if default is not MISSING and default_factory is not MISSING:
        raise ValueError("cannot specify both default and default_factory")
    uses = {"init": init, "repr": repr, "hash": hash, "compare": compare}
    return Field(default=default, default_factory=default_factory, **uses, metadata=metadata or {}, kw_only=kw_only)


def dataclass(
    cls: type | None = None,
    /,
    *,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    unsafe_hash: bool = False,
    frozen: bool = False,
    kw_only: bool = False,
    slots: bool = False,
) -> type | Callable[[type], type]:
    """With `slots`, an instance refuses attributes other than its fields."""
    if order and not eq:
        raise ValueError("eq must be true if order is true")

    def decorate(cls: type) -> type:
        own = cls.__dict__
        _check_base(cls, frozen)
        cls.__dataclass_fields__ = _gather_fields(cls, own, kw_only)
        cls.__dataclass_frozen__ = frozen
        methods = {"__init__": _make_init(cls, frozen)} if init else {}
        methods |= {"__repr__": _describe} if repr else {}
        methods |= _make_comparisons(cls, order) if eq else {}
        methods |= _make_frozen_setters(cls) if frozen else {"__setattr__": _make_slots_setter(cls)} if slots else {}
        for name, method in methods.items():
            if name not in own:
                setattr(cls, name, method)
        # A class that defines `__eq__` alone has None here, which is not a choice of its author's.
        if own.get("__hash__") is None and ("__hash__" not in own or "__eq__" in own) and (eq or unsafe_hash):
            cls.__hash__ = _make_hash(cls) if frozen or unsafe_hash else None
        return cls

    return decorate if cls is None else decorate(cls)


def _check_base(cls: type, frozen: bool) -> None:
    if getattr(cls, "__dataclass_frozen__", frozen) != frozen:
        child, parent = ("frozen", "non-frozen") if frozen else ("non-frozen", "frozen")
        raise TypeError(f"cannot inherit {child} dataclass from a {parent} one")


def _gather_fields(cls: type, own: dict, kw_only: bool) -> dict[str, Field]:
    gathered = dict(getattr(cls, "__dataclass_fields__", {}))
    annotations = own.get("__annotations__", {})
    for name, annotation in annotations.items():
        role = str(annotation).strip("'\"").partition("[")[0].rpartition(".")[2]
        if role == "KW_ONLY":
            kw_only = True
            continue
        given = getattr(cls, name, MISSING)
        entry = gathered[name] = given if isinstance(given, Field) else field(default=given)
        entry.name, entry.type = name, annotation
        entry._role = role if role in ("ClassVar", "InitVar") else "field"
        if entry.kw_only is MISSING:
            entry.kw_only = kw_only
        if entry._role == "field" and type(entry.default).__hash__ is None:
            raise ValueError(
                f"mutable default {type(entry.default)} for field {name} is not allowed: use default_factory"
            )
        if entry is given:
            delattr(cls, name) if entry.default is MISSING else setattr(cls, name, entry.default)
    for name, member in own.items():
        if isinstance(member, Field) and name not in annotations:
            raise TypeError(f"{name!r} is a field but has no type annotation")
    return gathered


def _make_init(cls: type, frozen: bool) -> Callable:
    entries = [entry for entry in cls.__dataclass_fields__.values() if entry._role != "ClassVar"]
    by_position = [entry for entry in entries if entry.init and not entry.kw_only]
    by_keyword = [entry for entry in entries if entry.init and entry.kw_only]
    for earlier, later in zip(by_position, by_position[1:]):
        if later._is_required() and not earlier._is_required():
            raise TypeError(f"non-default argument {later.name!r} follows default argument")
    receiver = "__self__" if "self" in cls.__dataclass_fields__ else "self"
    parameters = [receiver, *map(_parameter, by_position)] + ["*"] * bool(by_keyword) + [*map(_parameter, by_keyword)]
    store = "__store__({}, '{}', {})" if frozen else "{}.{} = {}"
    stored = [entry for entry in fields(cls) if entry.init or entry.default_factory is not MISSING]
    body = [store.format(receiver, entry.name, _initial_value(entry)) for entry in stored]
    if hasattr(cls, "__post_init__"):
        passed_on = [entry.name for entry in entries if entry._role == "InitVar"]
        body.append(f"{receiver}.__post_init__({', '.join(passed_on)})")
    source = f"def __init__({', '.join(parameters)}): {'; '.join(body) or 'pass'}"
    names = {"__store__": object.__setattr__, "__factory__": _FACTORY, "__fields__": cls.__dataclass_fields__}
    initializer = make_function(cls.__qualname__, "__init__", source, names)
    initializer.__module__ = cls.__module__
    return initializer


def _parameter(entry: Field) -> str:
    if entry.default_factory is not MISSING:
        return f"{entry.name}=__factory__"
    return entry.name if entry.default is MISSING else f"{entry.name}=__fields__['{entry.name}'].default"


def _initial_value(entry: Field) -> str:
    if entry.default_factory is MISSING:
        return entry.name
    made = f"__fields__['{entry.name}'].default_factory()"
    return f"{made} if {entry.name} is __factory__ else {entry.name}" if entry.init else made


def _describe(self: object) -> str:
    if any([self is other for other in _being_shown]):
        return "..."
    _being_shown.append(self)
    try:
        parts = [f"{entry.name}={getattr(self, entry.name)!r}" for entry in fields(self) if entry.repr]
    finally:
        _being_shown.pop()
    return f"{type(self).__qualname__}({', '.join(parts)})"


def _values(instance: object, names: list[str]) -> tuple:
    return tuple([getattr(instance, name) for name in names])


def _make_comparisons(cls: type, order: bool) -> dict[str, Callable]:
    names = [entry.name for entry in fields(cls) if entry.compare]

    def comparison(of_tuples: Callable) -> Callable:
        def compare(self: object, other: object) -> bool:
            if type(other) is not type(self):
                return NotImplemented
            return of_tuples(_values(self, names), _values(other, names))

        return compare

    wanted = ["__eq__", "__lt__", "__le__", "__gt__", "__ge__"] if order else ["__eq__"]
    return {name: comparison(getattr(tuple, name)) for name in wanted}


def _make_hash(cls: type) -> Callable:
    names = [entry.name for entry in fields(cls) if (entry.compare if entry.hash is None else entry.hash)]
    return lambda self: hash(_values(self, names))


def _make_frozen_setters(cls: type) -> dict[str, Callable]:
    def check(self: object, name: str, verb: str) -> None:
        if type(self) is cls or name in cls.__dataclass_fields__:
            raise FrozenInstanceError(f"cannot {verb} field {name!r}")

    def __setattr__(self: object, name: str, value: object) -> None:
        check(self, name, "assign to")
        super(cls, self).__setattr__(name, value)

    def __delattr__(self: object, name: str) -> None:
        check(self, name, "delete")
        super(cls, self).__delattr__(name)

    return {"__setattr__": __setattr__, "__delattr__": __delattr__}


def _make_slots_setter(cls: type) -> Callable:
    def __setattr__(self: object, name: str, value: object) -> None:
        if type(self) is cls and name not in cls.__dataclass_fields__ and not hasattr(cls, name):
            raise AttributeError(f"'{cls.__name__}' object has no attribute '{name}'")
        super(cls, self).__setattr__(name, value)

    return __setattr__


def is_dataclass(obj: object) -> bool:
    return hasattr(obj if isinstance(obj, type) else type(obj), "__dataclass_fields__")


def _is_instance(value: object) -> bool:
    return hasattr(type(value), "__dataclass_fields__")


def _require_instance(value: object, caller: str) -> None:
    if not _is_instance(value):
        raise TypeError(f"{caller}() should be called on dataclass instances")


def fields(class_or_instance: object) -> tuple[Field, ...]:
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple([entry for entry in class_or_instance.__dataclass_fields__.values() if entry._role == "field"])


def replace(obj: object, /, **changes: object) -> object:
    """A new instance, made by the constructor, that differs in the given fields."""
    _require_instance(obj, "replace")
    for name, entry in obj.__dataclass_fields__.items():
        if not entry.init and name in changes:
            raise ValueError(f"field {name} is declared with init=False, it cannot be specified with replace()")
        if entry.init and entry._role != "ClassVar" and name not in changes:
            if entry._role == "InitVar" and entry.default is MISSING:
                raise ValueError(f"InitVar {name!r} must be specified with replace()")
            changes[name] = getattr(obj, name)
    return type(obj)(**changes)


def asdict(obj: object, *, dict_factory: Callable = dict) -> dict:
    """A deep copy in which every dataclass has become a dict."""
    _require_instance(obj, "asdict")
    return _unfold(obj, dict_factory)


def astuple(obj: object, *, tuple_factory: Callable = tuple) -> tuple:
    _require_instance(obj, "astuple")
    return _unfold(obj, lambda pairs: tuple_factory([value for _, value in pairs]))


def _unfold(value: object, from_pairs: Callable[[list], object]) -> object:
    if _is_instance(value):
        return from_pairs([(entry.name, _unfold(getattr(value, entry.name), from_pairs)) for entry in fields(value)])
    if isinstance(value, (list, tuple)):
        items = [_unfold(item, from_pairs) for item in value]
        return items if isinstance(value, list) else tuple.__new__(type(value), items)
    if isinstance(value, dict):
        result = value.copy()
        result.clear()
        dict.update(result, [(_unfold(key, from_pairs), _unfold(item, from_pairs)) for key, item in value.items()])
        return result
    return deepcopy(value)
