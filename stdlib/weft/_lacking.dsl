"""Errors that name what PyTorch has and Weft does not."""


def missing_names(module: str) -> Callable[[str], NoReturn]:
    """Returns a `__getattr__` for the module of this name."""

    def __getattr__(name: str) -> NoReturn:
        raise AttributeError(f"module '{module}' has no attribute '{name}': Weft lacks {module}.{name}")

    return __getattr__


def refuse(owner: str, **asked: bool) -> None:
    """Raises for the first of the named options that the caller asked for."""
    for option, wanted in asked.items():
        if wanted:
            raise NotImplementedError(f"Weft lacks the option '{option}' of {owner}")


def complex_numbers(*args: object, **kwargs: object) -> NoReturn:
    raise NotImplementedError("Weft lacks complex numbers: compute with the real and imaginary parts")
