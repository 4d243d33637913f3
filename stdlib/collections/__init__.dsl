"""Containers beyond the builtin ones."""

__all__ = ["Counter", "OrderedDict", "defaultdict", "deque", "namedtuple"]


class _Table(dict):
    """A dict whose `|` keeps its class."""

    def __or__(self, other: dict) -> _Table:
        if not isinstance(other, dict):
            return NotImplemented
        merged = self.copy()
        merged.update(other)
        return merged

    def __ror__(self, other: dict) -> _Table:
        if not isinstance(other, dict):
            return NotImplemented
        merged = self.copy()
        merged.clear()
        merged.update({**other, **self})
        return merged


class OrderedDict(_Table):
    """A dict that can be reordered, and whose order counts when it is compared with another."""

    def move_to_end(self, key: object, last: bool = True) -> None:
        value = self.pop(key)
        others = {}
        if not last:
            others = dict(self)
            self.clear()
        self[key] = value
        self.update(others)

    def popitem(self, last: bool = True) -> tuple[object, object]:
        if not self:
            raise KeyError("dictionary is empty")
        key = next(reversed(self) if last else iter(self))
        return key, self.pop(key)

    def copy(self) -> OrderedDict:
        return type(self)(self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, OrderedDict) and list(self) != list(other):
            return False
        return dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        text = dict.__repr__(self) if self else ""
        return "..." if text == "{...}" else f"{type(self).__name__}({text})"


class defaultdict(_Table):
    """A dict that fills a missing key with the result of `default_factory()`."""

    default_factory = None

    def __init__(self, default_factory: Callable | None = None, /, *source: object, **items: object) -> None:
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        self.default_factory = default_factory
        self.update(*source, **items)

    def __missing__(self, key: object) -> object:
        if self.default_factory is None:
            raise KeyError(key)
        value = self[key] = self.default_factory()
        return value

    def copy(self) -> defaultdict:
        return type(self)(self.default_factory, self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.default_factory!r}, {dict.__repr__(self)})"


def __getattr__(name: str) -> object:
    """Loads the rest on first use, since every script that imports `weft` comes through here."""
    if name == "Counter":
        from collections._counter import Counter as found
    elif name == "deque":
        from collections._deque import deque as found
    elif name == "namedtuple":
        from collections._named_tuple import namedtuple as found
    elif name == "abc":
        from collections import abc as found
    else:
        raise AttributeError(f"module 'collections' has no attribute '{name}'")
    return found
