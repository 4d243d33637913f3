"""Functional, differentiable collectives. A gradient is that of the sum of all ranks' losses.

In a world of one, each of them returns a copy of its input.
"""

import weft
from weft._groups import check_rank, resolve
from weft.autograd import Function


def _own_copy(x: Tensor) -> Tensor:
    """What a lone rank receives from itself."""
    return x.clone() if x.is_contiguous() else x.contiguous()


class _Collective(Function):
    """An exchange whose backward is `adjoint`, another collective."""

    @staticmethod
    def forward(ctx: object, x: Tensor, adjoint: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.adjoint = adjoint
        return _own_copy(x)

    @staticmethod
    def backward(ctx: object, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.adjoint(gradient), None


def _check_tensor(name: str, x: object) -> None:
    if not weft.is_tensor(x):
        raise TypeError(f"{name} takes a tensor, not a {type(x).__name__}")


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
    group = resolve(group)

    def adjoint(gradient: Tensor) -> Tensor:
        if op in ("max", "min"):
            raise RuntimeError(f"all_reduce with op={op!r} has no gradient")
        return all_reduce(gradient, op, group)

    return _Collective.apply(x, adjoint)


def all_gather(x: Tensor, dim: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Every rank gets all ranks' tensors, joined along `dim`."""
    _check_dim("all_gather", x, dim)
    group = resolve(group)
    return _Collective.apply(x, lambda gradient: reduce_scatter(gradient, "sum", dim, group))


def reduce_scatter(x: Tensor, op: str = "sum", dim: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Rank i gets the i-th part, along `dim`, of the "sum" or "avg" of all ranks' tensors."""
    _check_op("reduce_scatter", x, op, ("sum", "avg"))
    _check_dim("reduce_scatter", x, dim)
    group = resolve(group)
    return _Collective.apply(
        x, lambda gradient: all_gather(gradient / group.size() if op == "avg" else gradient, dim, group)
    )


def all_to_all(
    x: Tensor,
    output_splits: list[int] | None = None,
    input_splits: list[int] | None = None,
    group: ProcessGroup | None = None,
) -> Tensor:
    """Sends `input_splits[i]` rows to rank i, and receives `output_splits[i]` rows from it. None means equal parts."""
    _check_dim("all_to_all", x, 0)
    group = resolve(group)
    for name, splits in (("output_splits", output_splits), ("input_splits", input_splits)):
        if splits is not None:
            if len(splits) != group.size():
                raise ValueError(f"{name} has {len(splits)} entries for a group of {group.size()}")
            # Splitting checks the counts without a branch, so they may come from tensor data in a compiled function.
            x.detach().split(list(splits))
    return _Collective.apply(x, lambda gradient: all_to_all(gradient, input_splits, output_splits, group))


def broadcast(x: Tensor, src: int = 0, group: ProcessGroup | None = None) -> Tensor:
    """Every rank gets the tensor of rank `src`."""
    _check_tensor("broadcast", x)
    group = resolve(group)
    check_rank("src", src, group)

    def adjoint(gradient: Tensor) -> Tensor:
        total = all_reduce(gradient, "sum", group)
        return total if group.rank() == src else weft.zeros_like(total)

    return _Collective.apply(x, adjoint)


def permute(x: Tensor, dst: list[int], group: ProcessGroup | None = None) -> Tensor:
    """Rank i sends its tensor to rank `dst[i]`."""
    _check_tensor("permute", x)
    group = resolve(group)
    dst, ranks = list(dst), list(range(group.size()))
    if sorted(dst) != ranks:
        raise ValueError(f"dst must name each of the {group.size()} ranks once, but is {dst}")
    return _Collective.apply(x, lambda gradient: permute(gradient, [dst.index(rank) for rank in ranks], group))


def wait(t: Tensor) -> Tensor:
    """Returns `t` once its collective has finished, which for a lone rank it always has."""
    _check_tensor("wait", t)
    return t


def is_pending(t: Tensor) -> bool:
    """Whether the wait for `t` is still to come."""
    _check_tensor("is_pending", t)
    return False
