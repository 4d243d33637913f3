"""Functional, differentiable collectives. A gradient is that of the sum of all ranks' losses.

Each returns at once with a pending tensor, which is waited for at its first use. Ranks count within `group`.
"""

import weft
from weft import _collectives
from weft._groups import check_rank, resolve
from weft._native import _Wrapper


def _check_tensor(name: str, x: object) -> None:
    if not weft.is_tensor(x):
        raise TypeError(f"{name} takes a tensor, not a {type(x).__name__}")
    if isinstance(x, _Wrapper):
        raise TypeError(f"{name} takes a plain tensor, not a {type(x).__name__}: use its redistribute or to_local")


def _held_by(t: Tensor) -> Tensor:
    """The tensor that has the elements: of a DTensor, this rank's part."""
    return t._local if isinstance(t, _Wrapper) else t


def _check_op(name: str, x: Tensor, op: str, known: tuple[str, ...]) -> None:
    _check_tensor(name, x)
    if op not in known:
        raise ValueError(f"the op of {name} is one of {known}, not {op!r}")
    if op == "avg" and not x.is_floating_point():
        raise RuntimeError(f"{name} with op='avg' needs a floating-point tensor, not {x.dtype}")


def _check_dim(name: str, x: Tensor, dim: int) -> None:
    _check_tensor(name, x)
    if not -x.dim() <= dim < x.dim():
        raise IndexError(f"{name} cannot work along dimension {dim} of a tensor with {x.dim()} dimensions")


def all_reduce(x: Tensor, op: str = "sum", group: ProcessGroup | None = None) -> Tensor:
    """Every rank gets the "sum", "avg", "max" or "min" of all ranks' tensors."""
    _check_op("all_reduce", x, op, ("sum", "avg", "max", "min"))
    return _collectives.all_reduce(x, op, resolve(group).id)


def all_gather(x: Tensor, dim: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Every rank gets all ranks' tensors, joined along `dim`."""
    _check_dim("all_gather", x, dim)
    return _collectives.all_gather(x, dim, resolve(group).id)


def reduce_scatter(x: Tensor, op: str = "sum", dim: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Rank i gets the i-th part, along `dim`, of the "sum" or "avg" of all ranks' tensors."""
    _check_op("reduce_scatter", x, op, ("sum", "avg"))
    _check_dim("reduce_scatter", x, dim)
    return _collectives.reduce_scatter(x, op, dim, resolve(group).id)


def all_to_all(
    x: Tensor,
    output_splits: list[int] | None = None,
    input_splits: list[int] | None = None,
    group: ProcessGroup | None = None,
) -> Tensor:
    """Sends `input_splits[i]` rows to rank i, and receives `output_splits[i]` rows from it. None means equal parts."""
    _check_dim("all_to_all", x, 0)
    return _collectives.all_to_all(x, output_splits, input_splits, resolve(group).id)


def broadcast(x: Tensor, src: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Every rank gets the tensor of rank `src`."""
    _check_tensor("broadcast", x)
    group = resolve(group)
    check_rank("src", src, group)
    return _collectives.broadcast(x, src, group.id)


def permute(x: Tensor, dst: list[int], group: ProcessGroup | None = None) -> Tensor:
    """Rank i sends its tensor to rank `dst[i]`."""
    _check_tensor("permute", x)
    group = resolve(group)
    dst = list(dst)
    if sorted(dst) != list(range(group.size())):
        raise ValueError(f"dst must name each of the {group.size()} ranks once, but is {dst}")
    if group.rank() < 0:
        raise ValueError("this rank is no member of the group")
    return _collectives.permute(x, dst.index(group.rank()), dst[group.rank()], group.id)


def wait(t: Tensor) -> Tensor:
    """Returns `t` once its collective has finished. In a trace the compiler places the waits, and this does nothing."""
    _collectives.wait(_held_by(t))
    return t


def is_pending(t: Tensor) -> bool:
    """Whether the wait for `t` is still to come."""
    return _collectives.is_pending(_held_by(t))
