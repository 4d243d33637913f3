"""NumPy's ways to stack, split and difference."""

import weft


def _for_each(widen: Callable[[Tensor], Tensor], tensors: tuple) -> Tensor | tuple[Tensor, ...]:
    if len(tensors) == 1 and weft.is_tensor(tensors[0]):
        return widen(tensors[0])
    return tuple([widen(x) for x in (tensors[0] if len(tensors) == 1 else tensors)])


def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Tensor | tuple[Tensor, ...]:
    return _for_each(lambda x: x if x.dim() >= 1 else x[None], tensors)


def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Tensor | tuple[Tensor, ...]:
    return _for_each(lambda x: x if x.dim() >= 2 else atleast_1d(x)[None], tensors)


def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Tensor | tuple[Tensor, ...]:
    return _for_each(lambda x: x if x.dim() >= 3 else atleast_2d(x)[..., None], tensors)


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    parts = atleast_1d(tensors)
    return weft.cat(parts, 0 if parts and parts[0].dim() == 1 else 1)


def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return weft.cat(atleast_2d(tensors), 0)


def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return weft.cat(atleast_3d(tensors), 2)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return weft.cat([x if x.dim() >= 2 else x.reshape(x.numel(), 1) for x in tensors], 1)


def broadcast_shapes(*shapes: int | Sequence[int]) -> Size:
    return weft.broadcast_tensors(*[weft.empty(shape, device="meta") for shape in ((), *shapes)])[0].shape


def tensor_split(input: Tensor, indices_or_sections: int | Sequence[int] | Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Cuts at the given positions, or into that many pieces, the longer ones first."""
    size = input.size(dim)
    cuts = indices_or_sections.tolist() if weft.is_tensor(indices_or_sections) else indices_or_sections
    if isinstance(cuts, int):
        if cuts <= 0:
            raise RuntimeError(f"number of sections must be larger than 0, got {cuts}")
        cuts = [i * (size // cuts) + min(i, size % cuts) for i in range(1, cuts)]
    before = (slice(None),) * (dim % input.dim())
    return tuple([input[(*before, slice(start, stop))] for start, stop in zip([0, *cuts], [*cuts, None])])


def diff(input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    if n < 0:
        raise RuntimeError(f"order must be non-negative but got {n}")
    if n == 0:
        return input.clone()
    if prepend is not None or append is not None:
        input = weft.cat([part for part in (prepend, input, append) if part is not None], dim)
    for _ in range(n):
        length = max(input.size(dim) - 1, 0)
        later, earlier = input.narrow(dim, input.size(dim) - length, length), input.narrow(dim, 0, length)
        input = later != earlier if input.dtype == weft.bool else later - earlier
    return input
