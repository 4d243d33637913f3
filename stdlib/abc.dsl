"""Abstract base classes."""


def abstractmethod(function: Callable) -> Callable:
    function.__isabstractmethod__ = True
    return function


def _is_abstract(member: object) -> bool:
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    return getattr(function, "__isabstractmethod__", False) is True


class ABCMeta:
    """Only a name, so that `metaclass=ABCMeta` is refused for what it is."""


class ABC:
    """A class derived from this has no instances until all its abstract methods are overridden."""

    __abstractmethods__ = frozenset()

    def __init_subclass__(cls) -> None:
        members = cls.__dict__
        inherited = [name for name in cls.__abstractmethods__ if name not in members]
        cls.__abstractmethods__ = frozenset(inherited + [name for name in members if _is_abstract(members[name])])

    def __new__(cls, /, *args: object, **kwargs: object) -> ABC:
        if cls.__abstractmethods__:
            names = [repr(name) for name in sorted(cls.__abstractmethods__)]
            listed = ("method " if len(names) == 1 else "methods ") + ", ".join(names)
            raise TypeError(
                f"Can't instantiate abstract class {cls.__name__} without an implementation for abstract {listed}"
            )
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes no arguments")
        return object.__new__(cls)
