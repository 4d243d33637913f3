"""Ops that need no choice of placements: questions, conversions, and new tensors like a DTensor."""

import weft
from weft._native import Parameter, _run_op
from weft.distributed.tensor._call import Call
from weft.distributed.tensor._dtensor import DTensor, replicated, wrap
from weft.distributed.tensor._rules.table import direct_rule
from weft.distributed.tensor.placement_types import local_extents, reduced


def local_of(value: object) -> object:
    if type(value) is tuple or type(value) is list:
        return type(value)([local_of(item) for item in value])
    return value._local if isinstance(value, DTensor) else value


def _locals(arguments: dict) -> dict:
    return {key: local_of(value) for key, value in arguments.items()}


direct_rule(
    """__len__ _values_and_indices dim element_size is_complex is_contiguous is_floating_point is_signed ndimension nelement
    numel result_type size stride"""
)(_run_op)


@direct_rule("data_ptr detach_ get_device is_inference is_pinned requires_grad_ retain_grad storage_offset")
def _on_local(op: Callable, arguments: dict) -> object:
    result = _run_op(op, _locals(arguments))
    return arguments["input"] if weft.is_tensor(result) else result


@direct_rule("mark_dynamic")
def _mark_dynamic(op: Callable, arguments: dict) -> None:
    _run_op(op, arguments)
    _run_op(op, _locals(arguments))


@direct_rule("detach")
def _detach(op: Callable, arguments: dict) -> DTensor:
    return arguments["input"]._alias(arguments["input"]._local.detach())


@direct_rule("__new__")
def _parameter(op: Callable, arguments: dict) -> DTensor:
    data = arguments["data"]
    if arguments["cls"] is not Parameter:
        raise NotImplementedError(f"Weft lacks a {arguments['cls'].__name__} made from a DTensor: use nn.Parameter")
    return wrap(_run_op(op, _locals(arguments)), data.device_mesh, data.placements, data)


@direct_rule("as_tensor asarray bfloat16 bool byte char clone contiguous cpu cuda double float half int long pin_memory")
@direct_rule("to type type_as")
def _convert(op: Callable, arguments: dict) -> object:
    key = "data" if "data" in arguments else "input"
    x = arguments[key]
    if not weft.is_tensor(x):
        return Call(op, op.__name__, arguments).run_replicated()
    result = _run_op(op, _locals(arguments))
    if not isinstance(x, DTensor) or not weft.is_tensor(result):
        return result
    final = reduced(x.placements)
    if final != x.placements and result.dtype != x.dtype and not (x.is_floating_point() and result.is_floating_point()):
        return _convert(op, {**arguments, key: x.redistribute(placements=final)})
    packs = op.__name__ == "contiguous" or arguments.get("memory_format") is weft.contiguous_format
    if result is not x._local:
        return wrap(result, x.device_mesh, x.placements, x.shape if packs else x, True)
    # A small shard can be contiguous where the whole is not, and all ranks must agree on whether there is a copy.
    return wrap(result.clone(), x.device_mesh, x.placements, x.shape) if packs and not x.is_contiguous() else x


def _with_local_input(arguments: dict) -> dict:
    """Any other DTensor stands for a number, such as a fill value."""
    numbers = {key: value.full_tensor() for key, value in arguments.items() if key != "input" and isinstance(value, DTensor)}
    return {**arguments, **numbers, "input": arguments["input"]._local}


@direct_rule("empty_like full_like ones_like rand_like randint_like randn_like zeros_like")
def _like(op: Callable, arguments: dict) -> DTensor:
    x = arguments["input"]
    if not isinstance(x, DTensor):
        return Call(op, op.__name__, arguments).run_replicated()
    placements = reduced(x.placements)
    block = (x.shape, local_extents(x.shape, x.device_mesh, placements)[1]) if "generator" in arguments else ()
    local = _run_op(op, _with_local_input(arguments), *block)
    return wrap(local, x.device_mesh, placements, x.shape if arguments["memory_format"] is weft.contiguous_format else x, True)


@direct_rule("new_empty new_full new_ones new_zeros")
def _new(op: Callable, arguments: dict) -> DTensor:
    """As in PyTorch, the result is sharded alike if it has the same shape, and is otherwise replicated."""
    x = arguments["input"]
    if not isinstance(x, DTensor):
        return Call(op, op.__name__, arguments).run_replicated()
    plain, is_sharded = _with_local_input(arguments), any([placement.is_shard() for placement in x.placements])
    if not is_sharded or _run_op(op, {**plain, "device": "meta"}).shape != x.shape:
        return replicated(_run_op(op, plain), x.device_mesh)
    return wrap(_run_op(op, {**plain, "sizes": (), "size": x._local.shape}), x.device_mesh, reduced(x.placements), x.shape)


@direct_rule("new_tensor")
def _new_tensor(op: Callable, arguments: dict) -> DTensor:
    x = arguments["input"]
    if isinstance(x, DTensor):
        arguments = {**arguments, "input": replicated(x._local.new_empty(()), x.device_mesh)}
    return Call(op, op.__name__, arguments).run_replicated()


@direct_rule("as_strided_ resize_ resize_as_ set_ squeeze_ swapaxes_ swapdims_ t_ transpose_ unsqueeze_")
def _reshape_in_place(op: Callable, arguments: dict) -> NoReturn:
    raise NotImplementedError(f"Weft lacks {op.__name__} on a DTensor, whose shape is fixed: use the op without the underscore")
