"""Norms, under their `torch.linalg` names."""

from weft._lacking import missing_names


def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: int | Sequence[int] | None = None,
    keepdim: bool = False,
    *,
    dtype: dtype | None = None,
) -> Tensor:
    return (x if dtype is None else x.to(dtype)).norm(ord, dim, keepdim)


def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: int | Sequence[int] | None = None,
    keepdim: bool = False,
    *,
    dtype: dtype | None = None,
) -> Tensor:
    """A vector norm of any order, or the Frobenius norm of matrices."""
    if ord is None:
        return vector_norm(input, 2, dim, keepdim, dtype=dtype)
    reduced = input.dim() if dim is None else 1 if isinstance(dim, int) else len(dim)
    if reduced == 2 and ord != "fro":
        raise NotImplementedError(f"Weft lacks the matrix norm of order {ord!r}")
    if reduced != (2 if ord == "fro" else 1):
        raise RuntimeError(f"linalg.norm cannot take a norm of order {ord!r} over {reduced} dimensions")
    return vector_norm(input, 2 if ord == "fro" else ord, dim, keepdim, dtype=dtype)


__getattr__ = missing_names("weft.linalg")
