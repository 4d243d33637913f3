"""Functions that work on functions."""

_NOTHING = object()


class partial:
    """A callable with some of its arguments already given."""

    def __init__(self, func: Callable, /, *args: object, **keywords: object) -> None:
        if not callable(func):
            raise TypeError("the first argument must be callable")
        if type(func) is partial:
            func, args, keywords = func.func, func.args + args, func.keywords | keywords
        self.func = func
        self.args = args
        self.keywords = keywords

    def __call__(self, /, *args: object, **keywords: object) -> object:
        return self.func(*(self.args + args), **(self.keywords | keywords))

    def __repr__(self) -> str:
        parts = [repr(item) for item in (self.func, *self.args)]
        parts += [f"{name}={value!r}" for name, value in self.keywords.items()]
        return f"functools.partial({', '.join(parts)})"


def update_wrapper(wrapper: Callable, wrapped: Callable) -> Callable:
    """Gives `wrapper` the name, documentation and attributes of `wrapped`."""
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        value = getattr(wrapped, name, _NOTHING)
        if value is not _NOTHING:
            setattr(wrapper, name, value)
    wrapper.__dict__.update(getattr(wrapped, "__dict__", ()))
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: Callable) -> Callable[[Callable], Callable]:
    """The decorator form of `update_wrapper`."""
    return lambda wrapper: update_wrapper(wrapper, wrapped)


def reduce(function: Callable, iterable: Iterable, initial: object = _NOTHING, /) -> object:
    """Folds the items into one, from the left."""
    result = initial
    for item in iterable:
        result = item if result is _NOTHING else function(result, item)
    if result is _NOTHING:
        raise TypeError("reduce() of empty iterable with no initial value")
    return result


def lru_cache(maxsize: int | Callable | None = 128, typed: bool = False) -> Callable:
    """Remembers a function's latest `maxsize` results, or all of them for None."""
    if callable(maxsize):
        return _remember(maxsize, 128, typed)
    return lambda function: _remember(function, maxsize, typed)


def cache(function: Callable, /) -> Callable:
    return _remember(function, None, False)


def _remember(function: Callable, limit: int | None, typed: bool) -> Callable:
    results = {}

    def remembering(*args: object, **kwargs: object) -> object:
        key = (*args, _NOTHING, *kwargs.items()) if kwargs else args
        if typed:
            key = (key, *[type(value) for value in (*args, *kwargs.values())])
        result = results.get(key, _NOTHING) if limit is None else results.pop(key, _NOTHING)
        if result is _NOTHING:
            result = results[key] = function(*args, **kwargs)
        if limit is not None:
            results[key] = result
            if len(results) > limit:
                del results[next(iter(results))]
        return result

    update_wrapper(remembering, function).cache_clear = results.clear
    return remembering


class cached_property:
    """A property that is computed once, and is an ordinary attribute from then on."""

    def __init__(self, func: Callable) -> None:
        self.func = func
        self.__doc__ = func.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is None:
            return self
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value
