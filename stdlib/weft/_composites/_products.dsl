"""Products that are other spellings of `einsum` and `addmm`."""

from weft._native import _expect, einsum

_LETTERS = "abcdefghijklmnopqrstuvwxyz"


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
