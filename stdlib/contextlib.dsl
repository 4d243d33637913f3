"""Tools for `with`."""

from functools import update_wrapper

_FINISHED = object()


class ContextDecorator:
    """A base for context managers that also serve as decorators."""

    def _for_one_call(self) -> ContextDecorator:
        return self

    def __call__(self, function: Callable) -> Callable:
        def inside(*args: object, **kwargs: object) -> object:
            with self._for_one_call():
                return function(*args, **kwargs)

        return update_wrapper(inside, function)


class _GeneratorContextManager(ContextDecorator):
    def __init__(self, function: Callable, args: tuple, kwargs: dict) -> None:
        self._recipe = function, args, kwargs
        self._generator = function(*args, **kwargs)

    def _for_one_call(self) -> _GeneratorContextManager:
        return _GeneratorContextManager(*self._recipe)

    def __enter__(self) -> object:
        value = next(self._generator, _FINISHED)
        if value is _FINISHED:
            raise RuntimeError("generator didn't yield")
        return value

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: None) -> bool:
        if kind is None:
            if next(self._generator, _FINISHED) is _FINISHED:
                return False
        else:
            try:
                self._generator.throw(error)
            except StopIteration as stop:
                return stop is not error
            except BaseException as raised:
                # A StopIteration leaves a generator as the cause of a RuntimeError.
                if raised is error or (isinstance(error, StopIteration) and raised.__cause__ is error):
                    return False
                raise
        self._generator.close()
        raise RuntimeError("generator didn't stop" if kind is None else "generator didn't stop after throw()")


def contextmanager(function: Callable[..., Iterator]) -> Callable[..., _GeneratorContextManager]:
    """Makes a context manager of a generator that yields once."""
    return update_wrapper(lambda *args, **kwargs: _GeneratorContextManager(function, args, kwargs), function)


class nullcontext:
    """Does nothing."""

    def __init__(self, enter_result: object = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> object:
        return self.enter_result

    def __exit__(self, *details: object) -> None:
        pass


class suppress:
    """Swallows exceptions of the given classes."""

    def __init__(self, *exceptions: type) -> None:
        self._exceptions = exceptions

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: None) -> bool:
        return isinstance(error, self._exceptions)


class ExitStack:
    """Holds any number of contexts, and leaves them in reverse order."""

    def __init__(self) -> None:
        self._exits = []

    def enter_context(self, manager: object) -> object:
        leave = manager.__exit__
        value = manager.__enter__()
        self._exits.append(leave)
        return value

    def callback(self, function: Callable, /, *args: object, **kwargs: object) -> Callable:
        def leave(*details: object) -> None:
            function(*args, **kwargs)

        self._exits.append(leave)
        return function

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __enter__(self) -> ExitStack:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: None) -> bool:
        pending = error
        while self._exits:
            try:
                if self._exits.pop()(None if pending is None else type(pending), pending, None):
                    pending = None
            except BaseException as raised:
                pending = raised
        if pending is not None and pending is not error:
            raise pending
        return pending is not error
