"""Model files import NumPy out of habit, so the import succeeds and the first use is the error."""


def __getattr__(name: str) -> NoReturn:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module 'numpy' has no attribute '{name}'")
    raise NotImplementedError(f"Weft lacks numpy, and so numpy.{name}: use tensors or the math module")
