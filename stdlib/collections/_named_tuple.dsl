"""Tuples whose items have names."""

from _support import allow_subclasses, make_function


def add_fields(cls: type, names: tuple[str, ...], defaults: dict) -> type:
    items = "".join([name + ", " for name in names])
    source = f"def __new__(_cls, {items}): return _new(_cls, ({items}))"
    cls.__new__ = make_function(cls.__name__, "__new__", source, {"_new": tuple.__new__})
    if tuple(defaults) != names[len(names) - len(defaults) :]:
        raise TypeError(f"a field of {cls.__name__} that has no default follows one that has")
    cls.__new__.__defaults__ = tuple(defaults.values())
    cls._fields = names
    cls._field_defaults = defaults
    cls._make = classmethod(lambda cls, items: cls(*items))
    cls._asdict = lambda self: dict(zip(names, self))
    cls._replace = _replace
    if "__repr__" not in cls.__dict__:
        cls.__repr__ = _describe
    for index, name in enumerate(names):
        setattr(cls, name, _item_property(index))
    return cls


def _item_property(index: int) -> property:
    return property(lambda self: self[index])


def _describe(self: tuple) -> str:
    return f"{type(self).__name__}({', '.join([f'{name}={item!r}' for name, item in zip(self._fields, self)])})"


def _replace(self: tuple, /, **changes: object) -> tuple:
    items = [changes.pop(name, item) for name, item in zip(self._fields, self)]
    if changes:
        raise ValueError(f"Got unexpected field names: {list(changes)!r}")
    return tuple.__new__(type(self), items)


def namedtuple(typename: str, field_names: str | Iterable[str], *, defaults: Iterable | None = None) -> type:
    names = tuple(field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names)
    for name in names:
        if not name.isidentifier() or name.startswith("_") or names.count(name) > 1:
            raise ValueError(f"Field names must be distinct identifiers with no leading underscore: {name!r}")
    defaults = tuple(defaults or ())
    if len(defaults) > len(names):
        raise TypeError("Got more default values than field names")
    cls = allow_subclasses(type(typename, (tuple,), {"__module__": "__main__"}))
    return add_fields(cls, names, dict(zip(names[len(names) - len(defaults) :], defaults)))
