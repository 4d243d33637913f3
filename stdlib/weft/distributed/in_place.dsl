"""Collectives that write into their arguments. No gradient passes through them."""

import weft
from weft import collectives
from weft._groups import resolve
from weft._lacking import refuse


class ReduceOp:
    SUM, AVG, MAX, MIN = "sum", "avg", "max", "min"


def _write(name: str, target: Tensor, result: Tensor, async_op: bool) -> None:
    refuse(f"distributed.{name}", async_op=async_op)
    if weft.is_grad_enabled() and (target.requires_grad or result.requires_grad):
        raise RuntimeError(
            f"no gradient can pass through distributed.{name}: use weft.collectives, or detach the tensor"
        )
    if target.numel() != result.numel() or target.dtype != result.dtype:
        given, room = [f"{tensor.dtype}{list(tensor.shape)}" for tensor in (result, target)]
        raise RuntimeError(f"distributed.{name} cannot write {given} into {room}")
    target.copy_(result.reshape(target.shape))


def all_reduce(
    tensor: Tensor, op: str = ReduceOp.SUM, group: ProcessGroup | None = None, async_op: bool = False
) -> None:
    _write("all_reduce", tensor, collectives.all_reduce(tensor, op, group), async_op)


def broadcast(tensor: Tensor, src: int, group: ProcessGroup | None = None, async_op: bool = False) -> None:
    _write("broadcast", tensor, collectives.broadcast(tensor, src, group), async_op)


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: ProcessGroup | None = None, async_op: bool = False
) -> None:
    if len(tensor_list) != resolve(group).size():
        raise ValueError(f"tensor_list has {len(tensor_list)} entries for a group of {resolve(group).size()}")
    for target, part in zip(tensor_list, collectives.all_gather(tensor.unsqueeze(0), 0, group).unbind()):
        _write("all_gather", target, part, async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: ProcessGroup | None = None, async_op: bool = False
) -> None:
    _write(
        "all_gather_into_tensor", output_tensor, collectives.all_gather(input_tensor.unsqueeze(0), 0, group), async_op
    )


def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: str = ReduceOp.SUM, group: ProcessGroup | None = None, async_op: bool = False
) -> None:
    _write("reduce_scatter_tensor", output, collectives.reduce_scatter(input, op, 0, group), async_op)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: list[int] | None = None,
    input_split_sizes: list[int] | None = None,
    group: ProcessGroup | None = None,
    async_op: bool = False,
) -> None:
    _write(
        "all_to_all_single",
        output,
        collectives.all_to_all(input, output_split_sizes, input_split_sizes, group),
        async_op,
    )
