"""The rarer ops that are plain compositions of others. Importing this also makes methods of them."""

from weft._native import Tensor, _expect, _values_and_indices, as_tensor, cat, einsum, logical_xor, where
from weft._native import bool as boolean

__all__ = ["_check", "addmv", "aminmax", "diff", "inner", "isin", "median", "nanmean", "nansum", "tensordot", "trace"]

Dims = object  # None, an int, or a sequence of ints
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None) -> Tensor:
    return input.masked_fill(input.isnan(), 0).sum(dim, keepdim, dtype=dtype)


def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None) -> Tensor:
    if not input.is_floating_point():
        raise RuntimeError(f"nanmean(): expected a floating point input, but got {input.dtype}")
    return nansum(input, dim, keepdim, dtype=dtype) / (input == input).sum(dim, keepdim)


def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    return input.amin(dim, keepdim), input.amax(dim, keepdim)


def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | tuple[Tensor, Tensor]:
    """The lower of the two middle values, or NaN where there is one. Along `dim`, with its position."""
    if dim is None:
        return median(input.reshape(-1), 0)[0] if input.numel() > 0 else input.sum().to(input.dtype) * float("nan")
    if input.dim() == 0:
        return input.max(dim)
    # `max` finds the first NaN, refuses an empty dimension, and has the type of result that is wanted.
    largest = input.max(dim, keepdim=True)
    middle = input.argsort(dim=dim, stable=True).narrow(dim, (input.size(dim) - 1) // 2, 1)
    position = where(largest.values.isnan(), largest.indices, middle)
    pair = (input.gather(dim, position), position)
    return _values_and_indices("median", *(pair if keepdim else [part.squeeze(dim) for part in pair]))


def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    if n < 0 or input.dim() == 0:
        raise RuntimeError(f"diff expects n >= 0 and an input with dimensions, but got n={n} and shape {input.shape}")
    if n == 0:
        return input.clone()
    if prepend is not None or append is not None:
        input = cat([part for part in (prepend, input, append) if part is not None], dim)
    line = input.transpose(dim, 0)
    for _ in range(n):
        line = logical_xor(line[1:], line[:-1]) if line.dtype is boolean else line[1:] - line[:-1]
    return line.transpose(dim, 0)


def isin(
    elements: Tensor | float, test_elements: Tensor | float, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Compares every pair, so it suits a short `test_elements`. `assume_unique` only tunes PyTorch's speed."""
    device = (elements if isinstance(elements, Tensor) else test_elements).device
    candidates = as_tensor(test_elements, device=device).reshape(-1)
    found = (as_tensor(elements, device=device)[..., None] == candidates).any(-1)
    return ~found if invert else found


def trace(input: Tensor) -> Tensor:
    if input.dim() != 2:
        raise RuntimeError(f"trace: expected a matrix, but got a tensor with {input.dim()} dimensions")
    return input.diagonal().sum()


def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] = 2) -> Tensor:
    """Sums products over the last `dims` dimensions of `a` and the first of `b`, or over two lists of dimensions."""
    if isinstance(dims, int) and not 0 <= dims <= min(a.dim(), b.dim()):
        raise RuntimeError(f"tensordot cannot contract {dims} dimensions of shapes {a.shape} and {b.shape}")
    ours, theirs = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    if len(ours) != len(theirs):
        raise RuntimeError("tensordot: both dimension lists should have the same length")
    left, right = list(_LETTERS[: a.dim()]), list(_LETTERS[: b.dim()].upper())
    for i, j in zip(ours, theirs):
        right[j] = left[i]
    kept = [label for label in left + right if (label in left) != (label in right)]
    return einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", a, b)


def inner(input: Tensor, other: Tensor) -> Tensor:
    if input.dim() == 0 or other.dim() == 0:
        return input * other
    if not _expect(input.size(-1) == other.size(-1)):
        raise RuntimeError(f"inner(): the last dimensions must match, but got shapes {input.shape} and {other.shape}")
    return tensordot(input, other, ([-1], [-1]))


def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return input.unsqueeze(-1).addmm(mat, vec.unsqueeze(-1), beta=beta, alpha=alpha).squeeze(-1)


def _check(condition: bool, message: Callable[[], str] | None = None) -> None:
    """An assertion about sizes that does not break a graph."""
    if not _expect(condition):
        raise RuntimeError("Expected cond to be True, but got False." if message is None else message())


for _method in (addmv, aminmax, diff, inner, median, nanmean, nansum, trace):
    setattr(Tensor, _method.__name__, _method)
