"""Collectives that write into their arguments, and messages between two ranks. No gradient passes through them.

`src` and `dst` are ranks in the world. As in PyTorch, a rank outside `group` skips a collective, with a warning.
"""

import warnings

import weft
from weft import _collectives, collectives
from weft._groups import check_rank, resolve
from weft._lacking import refuse
from weft.autograd import Function
from weft.distributed.world import get_group_rank


class ReduceOp:
    SUM, AVG, PRODUCT, MAX, MIN = "sum", "avg", "product", "max", "min"


_OPS = (ReduceOp.SUM, ReduceOp.AVG, ReduceOp.PRODUCT, ReduceOp.MAX, ReduceOp.MIN)


class _NoGradient(Function):
    """Gives `result` a history that leads to `sources`, and refuses to follow it."""

    @staticmethod
    def forward(ctx: object, name: str, result: Tensor, *sources: Tensor) -> Tensor:
        ctx.call = name
        return result.detach()

    @staticmethod
    def backward(ctx: object, gradient: Tensor) -> NoReturn:
        raise RuntimeError(
            f"no gradient can pass through distributed.{ctx.call}: use weft.collectives, or detach the tensor"
        )


class Work:
    """A call that is under way. Its arguments are written by `wait`."""

    def __init__(self, name: str, result: Tensor | None, writes: list[tuple[Tensor, Tensor]]) -> None:
        self._name, self._result, self._writes = name, result, writes
        for target, part in writes:
            collectives._check_tensor(f"distributed.{name}", target)
            if target.numel() != part.numel() or target.dtype != part.dtype:
                given, room = [f"{tensor.dtype}{list(tensor.shape)}" for tensor in (part, target)]
                raise RuntimeError(f"distributed.{name} cannot write {given} into {room}")

    def wait(self) -> bool:
        if self._result is not None:
            _collectives.wait(self._result)
        for target, part in self._writes:
            # A parameter may be overwritten, and is then still where its gradient ends.
            is_overwritten_leaf = self._name in ("broadcast", "recv") and target.is_leaf and target.requires_grad
            with weft.set_grad_enabled(weft.is_grad_enabled() and not is_overwritten_leaf):
                target.copy_(part.reshape(target.shape))
        self._result, self._writes = None, []
        return True

    def is_completed(self) -> bool:
        """Waits, because an answer that depended on timing could not be compiled."""
        return self.wait()


def _run(
    name: str,
    exchange: Callable[[Tensor, ProcessGroup], Tensor],
    source: Tensor,
    targets: list[Tensor],
    group: ProcessGroup | None,
    async_op: bool,
) -> Work | None:
    """Starts `exchange` of `source`, for the targets to share equally."""
    collectives._check_tensor(f"distributed.{name}", source)
    group = resolve(group)
    if group.rank() < 0:
        warnings.warn(f"distributed.{name} does nothing on a rank that is no member of its group", stacklevel=3)
        return None
    result = exchange(source.detach(), group)
    if weft.is_grad_enabled() and source.requires_grad:
        result = _NoGradient.apply(name, result, source)
    parts = result.unbind() if len(targets) > 1 else [result]
    work = Work(name, result, list(zip(targets, parts)))
    if async_op:
        return work
    work.wait()
    return None


def _peer(name: str, rank: int | None, rank_in_group: int | None, group: ProcessGroup | None) -> int:
    """The rank within the group, from either of the ways to name it."""
    if (rank is None) == (rank_in_group is None):
        raise ValueError(f"give either {name} or group_{name}")
    if rank is not None:
        return get_group_rank(group, rank)
    check_rank(f"group_{name}", rank_in_group, resolve(group))
    return rank_in_group


def _stack(x: Tensor, group: ProcessGroup) -> Tensor:
    gathered = _collectives.all_gather(x if x.dim() > 0 else x.unsqueeze(0), 0, group.id)
    return gathered.view(group.size(), *x.shape)


def all_reduce(
    tensor: Tensor, op: str = ReduceOp.SUM, group: ProcessGroup | None = None, async_op: bool = False
) -> Work | None:
    collectives._check_op("distributed.all_reduce", tensor, op, _OPS)
    return _run("all_reduce", lambda x, g: _collectives.all_reduce(x, op, g.id), tensor, [tensor], group, async_op)


def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: ProcessGroup | None = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    root = _peer("src", src, group_src, group)
    return _run("broadcast", lambda x, g: _collectives.broadcast(x, root, g.id), tensor, [tensor], group, async_op)


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: ProcessGroup | None = None, async_op: bool = False
) -> Work | None:
    if len(tensor_list) != resolve(group).size():
        raise ValueError(f"tensor_list has {len(tensor_list)} entries for a group of {resolve(group).size()}")
    return _run("all_gather", _stack, tensor, list(tensor_list), group, async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: ProcessGroup | None = None, async_op: bool = False
) -> Work | None:
    return _run("all_gather_into_tensor", _stack, input_tensor, [output_tensor], group, async_op)


def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: str = ReduceOp.SUM, group: ProcessGroup | None = None, async_op: bool = False
) -> Work | None:
    collectives._check_op("distributed.reduce_scatter_tensor", input, op, _OPS)

    def exchange(x: Tensor, group: ProcessGroup) -> Tensor:
        return _collectives.reduce_scatter(x, op, 0, group.id)

    return _run("reduce_scatter_tensor", exchange, input, [output], group, async_op)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: list[int] | None = None,
    input_split_sizes: list[int] | None = None,
    group: ProcessGroup | None = None,
    async_op: bool = False,
) -> Work | None:
    def exchange(x: Tensor, group: ProcessGroup) -> Tensor:
        received = output_split_sizes or [len(output) // group.size()] * group.size()
        return collectives.all_to_all(x, received, input_split_sizes or None, group)

    return _run("all_to_all_single", exchange, input, [output], group, async_op)


def barrier(
    group: ProcessGroup | None = None, async_op: bool = False, device_ids: list[int] | None = None
) -> Work | None:
    """Returns when every rank of the group has called it."""
    return _run("barrier", lambda _, g: _collectives.barrier(g.id), weft.empty(0), [], group, async_op)


def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: ProcessGroup | None = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> Work:
    """Sends a copy of the tensor, so there is nothing to wait for. Messages to one rank keep their order."""
    refuse("distributed.send", tag=tag != 0)
    collectives._check_tensor("distributed.send", tensor)
    _collectives.send(tensor, _peer("dst", dst, group_dst, group), resolve(group).id)
    return Work("send", None, [])


def send(
    tensor: Tensor,
    dst: int | None = None,
    group: ProcessGroup | None = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> None:
    isend(tensor, dst, group, tag, group_dst)


def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: ProcessGroup | None = None,
    tag: int = 0,
    group_src: int | None = None,
) -> Work:
    refuse("distributed.recv", tag=tag != 0, **{"src=None": src is None and group_src is None})
    collectives._check_tensor("distributed.recv", tensor)
    result = _collectives.receive(tensor, _peer("src", src, group_src, group), resolve(group).id)
    if weft.is_grad_enabled() and tensor.requires_grad:
        result = _NoGradient.apply("recv", result, tensor)
    return Work("recv", result, [(tensor, result)])


def recv(
    tensor: Tensor,
    src: int | None = None,
    group: ProcessGroup | None = None,
    tag: int = 0,
    group_src: int | None = None,
) -> int:
    """Returns the sender's rank in the world."""
    irecv(tensor, src, group, tag, group_src).wait()
    return src if src is not None else resolve(group).ranks[group_src]
