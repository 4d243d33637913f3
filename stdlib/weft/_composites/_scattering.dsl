"""Reductions into places that an index or a value picks."""

import weft


def _extremes(start: Tensor, dim: int, index: Tensor, src: Tensor, largest: bool, keeps: Tensor) -> Tensor:
    """`keeps` says where `start` takes part. Ties share the gradient."""
    # Where a scatter's positions collide the last wins, so the values go in order. NaN must win, and sorts last.
    order = (src if largest else src.neg() if src.is_floating_point() else ~src).argsort(dim)
    best = start.detach().scatter(dim, index.gather(dim, order), src.detach().gather(dim, order))
    best = weft.where(keeps, (weft.maximum if largest else weft.minimum)(best, start.detach()), best)
    if not (weft.is_grad_enabled() and (start.requires_grad or src.requires_grad)):
        return best
    start_wins, src_wins = keeps & (start == best), src == best.gather(dim, index)
    winners = start_wins.to(best.dtype).scatter_add(dim, index, src_wins.to(best.dtype))
    # Zeros that carry the winners' gradients.
    carriers = [weft.where(wins & x.isfinite(), x - x.detach(), 0) for wins, x in ((start_wins, start), (src_wins, src))]
    return best + carriers[0].scatter_add(dim, index, carriers[1]) / winners.clamp(min=1)


def scatter_reduce(input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True) -> Tensor:
    if reduce == "prod":
        raise NotImplementedError("Weft lacks scatter_reduce with reduce='prod'")
    if reduce not in ("sum", "mean", "amax", "amin"):
        raise RuntimeError(f"reduce argument must be either sum, prod, mean, amax or amin, got {reduce}")
    keeps = weft.ones_like(input, dtype=weft.bool)
    if not include_self:
        keeps = keeps.scatter(dim, index, False)
    if reduce in ("amax", "amin"):
        used = src[tuple([slice(size) for size in index.shape])]
        return _extremes(input, dim, index, used, reduce == "amax", keeps)
    total = input.masked_fill(~keeps, 0).scatter_add(dim, index, src)
    if reduce == "sum":
        return total
    counts = keeps.long().scatter_add(dim, index, weft.ones_like(index, dtype=weft.int64))
    return (total / counts if total.is_floating_point() else total // counts).to(total.dtype)


def scatter_reduce_(input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True) -> Tensor:
    return input.copy_(scatter_reduce(input, dim, index, src, reduce, include_self=include_self))


def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Counts in equal bins between the bounds, which are the data's own where they are equal."""
    if bins <= 0 or min > max:
        raise RuntimeError(f"histc needs bins > 0 and min <= max, but got bins={bins}, min={min} and max={max}")
    x = input.detach().flatten()
    x = x if x.dtype in (weft.float32, weft.float64) else x.double()
    if min == max and x.numel() > 0:
        margin = (x.min() == x.max()).to(x.dtype)
        min, max = x.min() - margin, x.max() + margin
    inside = (x >= min) & (x <= max)
    places = weft.where(inside, (x - min) * bins / (max - min), 0).long().clamp(0, bins - 1)
    return places.new_zeros(bins).index_add(0, places, inside.long()).to(input.dtype)
