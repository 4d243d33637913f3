"""Reductions that pass over NaN, or give two results."""

Dims = object  # None, an int, or a sequence of ints


def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None) -> Tensor:
    if dtype is None and input.is_floating_point():
        dtype = input.dtype  # which autocast would raise in `sum`
    return input.masked_fill(input.isnan(), 0).sum(dim, keepdim, dtype=dtype)


def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None) -> Tensor:
    if not input.is_floating_point():
        raise RuntimeError(f"nanmean(): expected a floating point input, but got {input.dtype}")
    return nansum(input, dim, keepdim, dtype=dtype) / (input == input).sum(dim, keepdim)


def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    return input.amin(dim, keepdim), input.amax(dim, keepdim)
