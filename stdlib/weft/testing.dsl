"""Comparing results in tests."""

import math

import weft
from weft._lacking import missing_names

# Relative and absolute. Other dtypes compare exactly.
_TOLERANCES = {
    weft.float16: (1e-3, 1e-5),
    weft.bfloat16: (1.6e-2, 1e-5),
    weft.float32: (1.3e-6, 1e-5),
    weft.float64: (1e-7, 1e-7),
}


def assert_close(
    actual: object,
    expected: object,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Asserts |actual - expected| <= atol + rtol * |expected| for tensors and numbers, also inside containers."""
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close takes both rtol and atol, or neither")

    def difference(got: object, want: object) -> str | None:
        if got is None or want is None:
            return None if got is want else f"got {got!r}, expected {want!r}"
        if weft.is_tensor(got) != weft.is_tensor(want) or (not allow_subclasses and type(got) is not type(want)):
            raise TypeError(f"assert_close cannot compare a {type(got).__name__} with a {type(want).__name__}")
        got, want = _as_tensor(got), _as_tensor(want)
        traits = [("shapes", got.shape, want.shape)]
        traits += [("devices", got.device, want.device)] if check_device else []
        traits += [("dtypes", got.dtype, want.dtype)] if check_dtype else []
        traits += [("strides", got.stride(), want.stride())] if check_stride else []
        for name, ours, theirs in traits:
            if ours != theirs:
                return f"the {name} differ: got {ours}, expected {theirs}"
        if got.is_meta and want.is_meta:
            return None
        tolerances = _default_tolerances(got.dtype, want.dtype) if rtol is None else (rtol, atol)
        return _value_difference(got.detach().cpu(), want.detach().cpu(), *tolerances, equal_nan)

    problem = _first_difference(actual, expected, difference, "")
    if problem is not None:
        raise AssertionError(problem if msg is None else msg(problem) if callable(msg) else msg)


def _first_difference(actual: object, expected: object, difference: Callable, path: str) -> str | None:
    keys = []
    if isinstance(actual, dict) and isinstance(expected, dict):
        keys = list(expected)
        problem = None if set(actual) == set(keys) else f"the keys differ: got {list(actual)}, expected {keys}"
    elif isinstance(actual, (list, tuple, range)) and isinstance(expected, (list, tuple, range)):
        keys = range(len(expected))
        problem = None if len(actual) == len(keys) else f"the lengths differ: got {len(actual)}, expected {len(keys)}"
    else:
        problem = difference(actual, expected)
    if problem is not None:
        return f"at {path}, {problem}" if path else problem
    for key in keys:
        problem = _first_difference(actual[key], expected[key], difference, f"{path}[{key!r}]")
        if problem is not None:
            return problem
    return None


def _as_tensor(value: object) -> Tensor:
    if weft.is_tensor(value):
        return value
    if not isinstance(value, (bool, int, float)):
        raise TypeError(f"assert_close compares tensors and numbers, not a {type(value).__name__}")
    return weft.tensor(value, dtype=weft.float64 if isinstance(value, float) else None)


def _default_tolerances(first: dtype, second: dtype) -> tuple[float, float]:
    return max(_TOLERANCES.get(first, (0.0, 0.0)), _TOLERANCES.get(second, (0.0, 0.0)))


def _value_difference(got: Tensor, want: Tensor, rtol: float, atol: float, equal_nan: bool) -> str | None:
    # Integers are subtracted as integers, because float64 cannot tell large ones apart.
    wide = weft.float64 if got.is_floating_point() or want.is_floating_point() else weft.int64
    got, want = got.to(wide).reshape(-1), want.to(wide).reshape(-1)
    error = (got - want).double().abs()
    close = (got == want) | (error.isfinite() & (error <= atol + rtol * want.double().abs()))
    if equal_nan:
        close = close | (got.isnan() & want.isnan())
    wrong = int((~close).sum())
    if wrong == 0:
        return None
    worst = int(error.nan_to_num(math.inf, math.inf).masked_fill(close, -1.0).argmax())
    return (
        f"{wrong} of {got.numel()} elements are not close (rtol={rtol}, atol={atol}); "
        f"the worst is at flat index {worst}: got {got[worst].item()}, expected {want[worst].item()}"
    )


__getattr__ = missing_names("weft.testing")
