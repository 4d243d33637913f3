"""Diagonals, triangles and mirror images of matrices."""

import weft
from weft._lacking import refuse


def _require(op: str, x: Tensor, fits: bool, wanted: str) -> None:
    if not fits:
        raise RuntimeError(f"{op} expects {wanted}, but got a tensor of size {list(x.shape)}")


def flipud(input: Tensor) -> Tensor:
    _require("flipud", input, input.dim() >= 1, "at least one dimension")
    return input.flip(0)


def fliplr(input: Tensor) -> Tensor:
    _require("fliplr", input, input.dim() >= 2, "at least two dimensions")
    return input.flip(1)


def trace(input: Tensor) -> Tensor:
    _require("trace", input, input.dim() == 2, "a matrix")
    return input.diagonal().sum(dtype=input.dtype if input.is_floating_point() else None)


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    side = input.size(-1) + abs(offset)
    squares = input.new_zeros(*input.shape[:-1], side, side)
    squares.diagonal(offset, -2, -1).copy_(input)
    return squares.movedim((-2, -1), (dim1, dim2)).contiguous()


def fill_diagonal_(input: Tensor, fill_value: float, wrap: bool = False) -> Tensor:
    refuse("fill_diagonal_", wrap=wrap)
    _require("fill_diagonal_", input, input.dim() == 2, "a matrix")
    input.diagonal().fill_(fill_value)
    return input


def _coordinates(mask: Tensor, dtype: dtype | None) -> Tensor:
    return weft.stack(mask.nonzero(as_tuple=True)).to(dtype or weft.int64)


def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: dtype | None = None, device: device | str | None = None
) -> Tensor:
    return _coordinates(weft.ones(row, col, dtype=weft.bool, device=device).tril(offset), dtype)


def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: dtype | None = None, device: device | str | None = None
) -> Tensor:
    return _coordinates(weft.ones(row, col, dtype=weft.bool, device=device).triu(offset), dtype)


def block_diag(*tensors: Tensor) -> Tensor:
    blocks = weft.atleast_2d(tensors)
    if not blocks:
        return weft.empty(1, 0)
    for block in blocks:
        _require("block_diag", block, block.dim() == 2, "at most two dimensions")
    rows, before, after = [], 0, sum([block.size(1) for block in blocks])
    for block in blocks:
        after -= block.size(1)
        rows.append(weft.nn.functional.pad(block, (before, after)))
        before += block.size(1)
    return weft.cat(rows)
