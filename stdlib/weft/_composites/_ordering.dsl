"""Ops that rest on sorted order: ranks, searches and distinct values."""

import weft
from weft._lacking import refuse
from weft._native import _values_and_indices


def msort(input: Tensor) -> Tensor:
    return input.sort(0).values


def _pair_at(op: str, x: Tensor, dim: int, positions: Tensor, keepdim: bool) -> tuple[Tensor, Tensor]:
    values = x.gather(dim, positions)
    return _values_and_indices(op, *[part if keepdim else part.squeeze(dim) for part in (values, positions)])


def _position_of_rank(x: Tensor, dim: int, k: int) -> Tensor:
    positions = x.topk(k, dim, largest=False).indices
    return positions if x.dim() == 0 else positions.narrow(dim, k - 1, 1).clone()


def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    if k < 1:
        raise RuntimeError(f"kthvalue(): selected number k out of range: {k}")
    return _pair_at("kthvalue", input, dim, _position_of_rank(input, dim, k), keepdim)


def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | tuple[Tensor, Tensor]:
    """The lower of the middle values, or NaN where there is one."""
    if dim is None and input.numel() == 0:
        return (input.sum() * weft.nan).to(input.dtype)
    if dim is None:
        return median(input.flatten(), 0).values
    middle = _position_of_rank(input, dim, (input.size(dim) + 1) // 2 if input.dim() else 1)
    has_nan, first_nan = input.isnan().to(weft.uint8).max(dim, keepdim=True)
    return _pair_at("median", input, dim, weft.where(has_nan.bool(), first_nan, middle), keepdim)


def searchsorted(
    sorted_sequence: Tensor, values: Tensor | float, *, out_int32: bool = False, right: bool = False, side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """For each value, how many elements of its row are less, or with `right` not greater."""
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(f"searchsorted() got side={side!r} with right={right}")
    right = right or side == "right"
    rows = (sorted_sequence if sorter is None else sorted_sequence.gather(-1, sorter)).detach()
    values = weft.as_tensor(values, device=rows.device).detach()
    if rows.dim() != 1 and (rows.dim() == 0 or rows.shape[:-1] != values.shape[:-1]):
        raise RuntimeError(f"searchsorted() cannot search rows of {rows.shape} for values of {values.shape}")
    targets = values.flatten() if rows.dim() == 1 else values
    size = rows.size(-1)
    step = 1
    while step <= size:
        step *= 2
    passed = rows.new_zeros(targets.shape, dtype=weft.int64)
    while step > 1:
        step //= 2
        ahead = passed + step
        probed = rows.gather(-1, ahead.clamp(max=size) - 1)
        passed = weft.where((ahead > size) | (probed > targets if right else probed >= targets), passed, ahead)
    return passed.reshape(values.shape).to(weft.int32 if out_int32 else weft.int64)


def bucketize(input: Tensor | float, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Tensor:
    if boundaries.dim() != 1:
        raise RuntimeError(f"boundaries tensor must be 1 dimension, but got dim({boundaries.dim()})")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


def isin(elements: Tensor | float, test_elements: Tensor | float, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """`assume_unique` only promises something that this does not need."""
    if not weft.is_tensor(elements):
        elements = weft.as_tensor(elements, device=test_elements.device if weft.is_tensor(test_elements) else None)
    candidates = weft.as_tensor(test_elements, device=elements.device).flatten().sort().values
    if candidates.numel() == 0:
        return weft.full_like(elements, invert, dtype=weft.bool)
    # NaN sorts last, and a search would take it for the least.
    places = searchsorted(candidates.nan_to_num(weft.inf, weft.inf, -weft.inf), elements)
    found = candidates.take(places.clamp(max=candidates.numel() - 1)) == elements
    return ~found if invert else found


def _runs(flat: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each run's value, each element's run, and each run's length."""
    starts = flat != flat.roll(1)
    starts[:1] = True
    values, run = flat[starts], starts.cumsum(0) - 1
    return values, run, run.new_zeros(values.shape).index_add(0, run, weft.ones_like(run))


def _asked(values: Tensor, inverse: Tensor | None, counts: Tensor | None) -> Tensor | tuple[Tensor, ...]:
    extras = [x for x in (inverse, counts) if x is not None]
    return (values, *extras) if extras else values


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    refuse("unique_consecutive", dim=dim is not None and input.dim() > 1)
    values, run, counts = _runs(input.flatten())
    return _asked(values, run.view(input.shape) if return_inverse else None, counts if return_counts else None)


def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """The values are sorted even where that is not asked for, as they are in PyTorch."""
    refuse("unique", dim=dim is not None and input.dim() > 1)
    ordered, origins = input.flatten().sort()
    values, run, counts = _runs(ordered)
    inverse = run.scatter(0, origins, run).view(input.shape) if return_inverse else None
    return _asked(values, inverse, counts if return_counts else None)
