"""Rarer ways to make a tensor."""

import weft


def scalar_tensor(s: float, **options: object) -> Tensor:
    return weft.full((), float(s) if options.get("dtype") is None else s, **options)


def logspace(
    start: float, end: float, steps: int, base: float = 10.0, *, dtype: dtype | None = None, device: device | str | None = None,
    requires_grad: bool = False,
) -> Tensor:
    powers = base ** weft.linspace(start, end, steps, dtype=weft.float64, device=device)
    return powers.to(dtype or weft.get_default_dtype()).requires_grad_(requires_grad)


def empty_strided(size: Sequence[int], stride: Sequence[int], *, requires_grad: bool = False, **options: object) -> Tensor:
    span = 1 + sum([max(length - 1, 0) * step for length, step in zip(size, stride)])
    return weft.empty(span, **options).as_strided(size, stride).detach().requires_grad_(requires_grad)
