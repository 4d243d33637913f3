"""Views, reshapes, joining and splitting, and ops that run along some dimensions and leave the others alone."""

import math

import weft
from weft.distributed.tensor._rules.table import direct_rule, rule
from weft.distributed.tensor._strategy import Scheme, broadcast_labels, labels_except, run_scheme
from weft.distributed.tensor.placement_types import local_extents, part_count


def along(call: Call, dims: Sequence[int], **options: object) -> object:
    """The op needs `dims` of its first operand whole, as it does all other operands, and keeps the number of dimensions."""
    call.meta()
    labels = labels_except(call.operands[0].ndim, dims)
    others = [[None] * operand.ndim for operand in call.operands[1:]]
    return run_scheme(call, Scheme([labels, *others], labels, **options))


def _listed(dims: int | Sequence[int]) -> list[int]:
    if not isinstance(dims, (tuple, list)):
        return [int(dims)]
    return [dim for each in dims for dim in _listed(each)]


def _is_alone(call: Call) -> bool:
    return len(call.operands) == 1


@rule("argsort cummax cummin cumprod cumsum glu normalize sort topk")
def _along_one(call: Call) -> object:
    call.meta()
    return along(call, _listed(call.arguments["dim"]))


@rule("chunk narrow split split_with_sizes")
def _split(call: Call) -> object:
    call.meta()
    return along(call, _listed(call.arguments["dim"]), copies=_is_alone(call))


@rule("flip roll")
def _reorder(call: Call) -> DTensor:
    call.meta()
    dims = call.arguments.get("which") or call.arguments["dims"]
    return call.run_replicated() if dims is None or dims in ((), []) else along(call, _listed(dims), copies=_is_alone(call))


@rule("tril triu")
def _triangle(call: Call) -> DTensor:
    return along(call, (-2, -1), linear=[(0,)])


@rule("pad")
def _pad(call: Call) -> DTensor:
    call.meta()
    amounts = call.arguments["pad"]
    return along(call, [-1 - i // 2 for i in range(len(amounts)) if amounts[i] != 0])


@rule("repeat_interleave")
def _repeat_interleave(call: Call) -> DTensor:
    x, dim = call.operands[0], call.arguments["dim"]
    if dim is None or not _is_alone(call) or x.ndim == 0:
        return call.run_replicated()
    call.meta()
    stays = call.arguments["output_size"] is None and x.shape[dim] % part_count(call.mesh, x.placements, [dim % x.ndim]) == 0
    return along(call, [] if stays else [dim], copies=True)


@rule("repeat tile")
def _repeat(call: Call) -> DTensor:
    if not _is_alone(call):
        return call.run_replicated()
    shape = call.meta().shape
    labels = broadcast_labels(call.operands[0].shape, shape)
    return run_scheme(call, Scheme([labels], list(range(len(shape))), copies=True))


@rule("moveaxis movedim permute swapaxes swapdims t transpose")
def _permute(call: Call) -> DTensor:
    if not _is_alone(call):
        return call.run_replicated()
    # Where each dimension goes shows on a tensor whose sizes are their labels.
    labels = list(range(call.operands[0].ndim))
    return run_scheme(call, Scheme([labels], list(call.on([weft.empty(labels, device="meta")]).shape), copies=True))


@rule("select unbind")
def _drop_dim(call: Call) -> object:
    if not _is_alone(call):
        return call.run_replicated()
    call.meta()
    labels = labels_except(call.operands[0].ndim, [call.arguments["dim"]])
    return run_scheme(call, Scheme([labels], [label for label in labels if label is not None], copies=True))


@rule("cat concat concatenate stack")
def _join(call: Call) -> DTensor:
    ndim, whole = call.operands[0].ndim, call.meta()
    if any([operand.ndim != ndim for operand in call.operands]):
        return call.run_replicated()
    result = labels_except(whole.ndim, [call.arguments["dim"]])
    labels = [label for label in result if label is not None] if call.name == "stack" else result
    alike = all([operand.dtype == whole.dtype for operand in call.operands])
    return run_scheme(call, Scheme([labels] * len(call.operands), result, copies=alike))


def _to_local_shape(call: Call, labels: list[int | None], method: str) -> DTensor:
    """The op's own arguments give the whole shape, so `method` gives the local tensor the local one."""
    shape = call.meta().shape

    def compute(tensors: list[Tensor], placements: tuple) -> Tensor:
        return getattr(tensors[0], method)(local_extents(shape, call.mesh, placements)[0])

    others = [[None] * operand.ndim for operand in call.operands[1:]]
    return run_scheme(call, Scheme([labels, *others], list(range(len(shape))), copies=_is_alone(call)), compute)


@rule("broadcast_to expand")
def _expand(call: Call) -> DTensor:
    return _to_local_shape(call, broadcast_labels(call.operands[0].shape, call.meta().shape), "expand")


def _heir(old: Sequence[int], dim: int, new: Sequence[int], parts: int) -> int | None:
    """The dimension of the shape `new` whose pieces hold the same elements as those of `dim` in `old`, if there is one."""
    before, found = math.prod(old[:dim]), None
    for candidate in range(len(new)):
        if math.prod(new[:candidate]) == before:
            if new[candidate] == old[dim]:
                return candidate
            if found is None and old[dim] % parts == 0 and new[candidate] % parts == 0 and new[candidate] != 1:
                found = candidate
    return found


@rule("flatten ravel reshape squeeze unflatten unsqueeze view")
def _reshape(call: Call) -> DTensor:
    x, whole = call.operands[0], call.meta()
    if whole.dtype != x.dtype:
        return along(call, [] if whole.element_size() == x.element_size() else [-1])
    labels = [None] * x.ndim
    for dim in range(x.ndim):
        if any([placement.dim == dim for placement in x.placements]):
            heir = _heir(x.shape, dim, whole.shape, part_count(call.mesh, x.placements, [dim]))
            labels[dim] = None if heir in labels else heir
    return _to_local_shape(call, labels, "reshape" if call.name in ("flatten", "ravel", "reshape") else "view")


@direct_rule("expand_as reshape_as view_as")
def _shape_of_other(op: Callable, arguments: dict) -> Tensor:
    return getattr(arguments["input"], op.__name__.removesuffix("_as"))(arguments["other"].shape)
