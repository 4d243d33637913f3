"""Starting values. Each function fills its tensor in place, records no gradient, and returns the tensor."""

import math

import weft
from weft._lacking import missing_names

_GAINS = {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}
_UNIT_GAIN = ["linear", "sigmoid"] + [f"{kind}{rank}d" for kind in ("conv", "conv_transpose") for rank in (1, 2, 3)]


def constant_(tensor: Tensor, val: float) -> Tensor:
    with weft.no_grad():
        return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def eye_(tensor: Tensor) -> Tensor:
    if tensor.dim() != 2:
        raise ValueError(f"init.eye_ needs two dimensions, not {tensor.dim()}")
    with weft.no_grad():
        return tensor.copy_(tensor.new_ones(tensor.shape).tril().triu())


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> Tensor:
    with weft.no_grad():
        return tensor.uniform_(a, b, generator=generator)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> Tensor:
    with weft.no_grad():
        return tensor.normal_(mean, std, generator=generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """A normal distribution cut to the values between `a` and `b`."""
    scale = std * math.sqrt(2)
    draws = weft.empty_like(tensor, dtype=weft.float64)
    uniform_(draws, math.erf((a - mean) / scale), math.erf((b - mean) / scale), generator)
    with weft.no_grad():
        return tensor.copy_((draws.erfinv() * scale + mean).clamp(a, b))


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Random orthonormal rows, or columns if those are fewer. Dimensions after the first count as one."""
    if tensor.dim() < 2:
        raise ValueError(f"init.orthogonal_ needs at least two dimensions, not {tensor.dim()}")
    rows, columns = len(tensor), math.prod(tensor.shape[1:])
    basis = normal_(tensor.new_empty(sorted([rows, columns]), dtype=weft.float64), generator=generator)
    for i in range(len(basis)):
        # Gram-Schmidt, twice over: once leaves an error that grows with the matrix's condition number.
        for _ in range(2):
            basis[i] -= (basis[:i] @ basis[i]) @ basis[:i]
        basis[i] /= basis[i].norm()
    with weft.no_grad():
        return tensor.copy_((basis if rows <= columns else basis.t()).reshape(tensor.shape) * gain)


def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> Tensor:
    """Normal values, with the share `sparsity` of each column set to zero."""
    if tensor.dim() != 2:
        raise ValueError(f"init.sparse_ needs two dimensions, not {tensor.dim()}")
    places = uniform_(weft.empty_like(tensor, dtype=weft.float64), generator=generator).argsort(0)
    with weft.no_grad():
        return normal_(tensor, 0.0, std, generator).masked_fill_(places < math.ceil(sparsity * len(tensor)), 0)


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """The weight of a convolution that passes on as many of its inputs as it can."""
    if not 3 <= tensor.dim() <= 5 or len(tensor) % groups != 0:
        raise ValueError(f"init.dirac_ cannot fill a weight of shape {list(tensor.shape)} in {groups} groups")
    middle = [size // 2 for size in tensor.shape[2:]]
    for group in zeros_(tensor).detach()[(..., *middle)].chunk(groups):
        eye_(group)
    return tensor


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps the variance of activations steady through this nonlinearity."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity in _UNIT_GAIN:
        return 1
    if nonlinearity not in _GAINS:
        raise ValueError(f"no gain is known for the nonlinearity {nonlinearity!r}")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.dim() < 2:
        raise ValueError(f"fan-in and fan-out need at least two dimensions, not {tensor.dim()}")
    field = math.prod(tensor.shape[2:])
    return tensor.shape[1] * field, tensor.shape[0] * field


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(1, sum(_calculate_fan_in_and_fan_out(tensor))))


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"the mode is 'fan_in' or 'fan_out', not {mode!r}")
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(max(1, _calculate_correct_fan(tensor, mode)))


def _uniform_with_std(tensor: Tensor, std: float, generator: Generator | None) -> Tensor:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std, generator)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    return _uniform_with_std(tensor, _xavier_std(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    return _uniform_with_std(tensor, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


__getattr__ = missing_names("weft.nn.init")
