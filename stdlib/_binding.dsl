"""Matches arguments to names, for the constructors that dataclasses and named tuples make."""


def match(callee: str, positional: Sequence[str], known: Container[str], args: tuple, kwargs: dict) -> dict:
    """Returns the arguments by name. The counts in its errors include `self`, as Python's do."""
    if len(args) > len(positional):
        most = len(positional) + 1
        noun = "argument" if most == 1 else "arguments"
        raise TypeError(f"{callee}() takes {most} positional {noun} but {len(args) + 1} were given")
    given = dict(zip(positional, args))
    for name, value in kwargs.items():
        if name not in known:
            raise TypeError(f"{callee}() got an unexpected keyword argument '{name}'")
        if name in given:
            raise TypeError(f"{callee}() got multiple values for argument '{name}'")
        given[name] = value
    return given


def require(callee: str, kind: str, names: Sequence[str], given: dict) -> None:
    missing = [repr(name) for name in names if name not in given]
    if len(missing) == 1:
        raise TypeError(f"{callee}() missing 1 required {kind} argument: {missing[0]}")
    if missing:
        listed = ", ".join(missing[:-1]) + (", and " if len(missing) > 2 else " and ") + missing[-1]
        raise TypeError(f"{callee}() missing {len(missing)} required {kind} arguments: {listed}")
