"""Shallow and deep copies.

A class takes part by `__copy__`, `__deepcopy__`, `__reduce__`, `__getstate__` or `__setstate__`.
"""

_METHOD = type((lambda self: None).__get__(0))
_ATOMS = {type(atom) for atom in (None, ..., NotImplemented, True, 0, 0.0, "", b"", range(0), int, len, lambda: None)}
_ATOMS.add(property)


def copy(x: object) -> object:
    """A new object that holds the same things."""
    cls = type(x)
    if cls in _ATOMS or cls in (tuple, frozenset, slice, _METHOD):
        return x
    if cls in (list, dict, set):
        return x.copy()
    if hasattr(cls, "__copy__"):
        return cls.__copy__(x)
    return _rebuild(x, lambda part: part, {})


def deepcopy(x: object, memo: dict | None = None) -> object:
    """A new object that holds copies. What was shared stays shared, through `memo`, which maps ids to copies."""
    cls = type(x)
    if cls in _ATOMS or (cls is tuple and all([type(item) in _ATOMS for item in x])):
        return x
    if memo is None:
        memo = {}
    key = id(x)
    if key not in memo:
        if cls is list:
            result = memo[key] = []
            for item in x:
                result.append(deepcopy(item, memo))
        elif hasattr(cls, "__deepcopy__"):
            result = x.__deepcopy__(memo)
        else:
            result = _rebuild(x, lambda part: deepcopy(part, memo), memo)
        # A tuple that lies on a cycle has been copied from within by now.
        memo.setdefault(key, result)
        # While the original lives, no other object can take its id.
        memo.setdefault(id(memo), []).append(x)
    return memo[key]


def _rebuild(x: object, clone: Callable[[object], object], memo: dict) -> object:
    cls = type(x)
    if cls is set or cls is frozenset:
        return cls([clone(item) for item in x])
    if cls is slice:
        return slice(clone(x.start), clone(x.stop), clone(x.step))
    if cls is _METHOD:
        return cls(x.__func__, clone(x.__self__))
    if hasattr(cls, "__reduce__"):
        return _from_recipe(x, clone, memo, *x.__reduce__())
    if isinstance(x, tuple):
        items = [clone(item) for item in x]
        return x if all([new is old for new, old in zip(items, x)]) else tuple.__new__(cls, items)
    if cls is object:
        return object()
    if cls is not dict and (not hasattr(x, "__dict__") or cls.__name__ == "module"):
        raise TypeError(f"cannot copy '{cls.__name__}' object")
    result = memo[id(x)] = cls(*clone(x.args)) if isinstance(x, BaseException) else cls.__new__(cls)
    if isinstance(x, dict):
        for key, value in x.items():
            result[clone(key)] = clone(value)
    if cls is not dict:
        _restore(result, clone(x.__getstate__() if hasattr(cls, "__getstate__") else x.__dict__))
    return result


def _from_recipe(x: object, clone: Callable, memo: dict, maker: Callable, args: tuple, state: object = None) -> object:
    result = memo[id(x)] = maker(*clone(args))
    _restore(result, clone(state))
    return result


def _restore(instance: object, state: object) -> None:
    if state is None:
        return
    if hasattr(type(instance), "__setstate__"):
        instance.__setstate__(state)
    else:
        instance.__dict__.update(state)
