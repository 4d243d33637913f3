"""Subscripts, gathers and scatters."""

import weft
from weft.distributed.tensor._rules.table import rule
from weft.distributed.tensor._strategy import Scheme, labels_except, run_scheme


def _is_plain(part: object) -> bool:
    return part is None or part is ... or isinstance(part, slice) or (isinstance(part, int) and not isinstance(part, bool))


def _is_index_array(part: object) -> bool:
    return weft.is_tensor(part) and part.ndim > 0 and part.dtype in (weft.int64, weft.int32)


def _parts(key: object) -> tuple:
    return key if isinstance(key, tuple) else (key,)


def _subscript_labels(ndim: int, parts: tuple) -> tuple[list, list, list]:
    """The labels of the tensor, of the one index array if there is one, and of the result."""
    spare = ndim - len([part for part in parts if part is not None and part is not ...])
    own, index, result = [], [], []
    for part in parts if any([part is ... for part in parts]) else (*parts, ...):
        if part is ... or (isinstance(part, slice) and part.start is None and part.stop is None and part.step is None):
            kept = list(range(len(own), len(own) + (spare if part is ... else 1)))
            own, result = own + kept, result + kept
            continue
        if weft.is_tensor(part):
            index = [ndim + dim for dim in range(part.ndim)]
            result += index
        elif not isinstance(part, int):
            result.append(None)
        if part is not None:
            own.append(None)
    return own, index, result


@rule("__getitem__")
def _get_item(call: Call) -> DTensor:
    parts = _parts(call.arguments["key"])
    arrays = [part for part in parts if not _is_plain(part)]
    if len(arrays) > 1 or not all([_is_index_array(part) for part in arrays]):
        return call.run_replicated()
    call.meta()
    own, index, result = _subscript_labels(call.operands[0].ndim, parts)
    return run_scheme(call, Scheme([own, index], result, linear=[(0,)]) if arrays else Scheme([own], result, copies=True))


@rule("__setitem__")
def _set_item(call: Call) -> None:
    x, key, value = call.operands[0], call.arguments["key"], call.arguments["value"]
    if weft.is_tensor(key) and key.dtype == weft.bool and key.shape == x.shape and isinstance(value, (int, float)):
        x.masked_fill_(key, value)
        return
    if not all([_is_plain(part) for part in _parts(key)]):
        return call.run_replicated()
    call.meta()
    own = _subscript_labels(x.ndim, _parts(key))[0]
    if any([placement.dim is not None and own[placement.dim] is None for placement in x.placements]):
        return call.run_replicated()
    view = x[key]
    if weft.is_tensor(value):
        view.copy_(value.reshape(value.shape[value.ndim - view.ndim :]) if value.ndim > view.ndim else value)
    else:
        view.fill_(value)


@rule("gather index_add index_copy index_fill scatter scatter_add take_along_dim")
def _across_dim(call: Call) -> DTensor:
    """The other dimensions can be sharded where all operands have one size. The `index_` ops take a list of positions."""
    x, dim = call.operands[0], call.arguments["dim"]
    if dim is None:
        return call.run_replicated()
    call.meta()
    follows = [operand.ndim == x.ndim for operand in call.operands]
    if call.name.startswith("index_"):
        follows[1] = False
    shapes = [operand.shape for operand, aligned in zip(call.operands, follows) if aligned]
    labels = labels_except(x.ndim, [dim] + [i for i in range(x.ndim) if any([shape[i] != x.shape[i] for shape in shapes])])
    operands = [labels if aligned else [None] * operand.ndim for operand, aligned in zip(call.operands, follows)]
    return run_scheme(call, Scheme(operands, labels))


@rule("index_select")
def _index_select(call: Call) -> DTensor:
    x, index = call.operands
    call.meta()
    if x.ndim == 0 or index.ndim == 0:
        return call.run_replicated()
    dim = call.arguments["dim"] % x.ndim
    return run_scheme(call, Scheme([labels_except(x.ndim, [dim]), [dim]], list(range(x.ndim)), linear=[(0,)]))


@rule("one_hot")
def _one_hot(call: Call) -> DTensor:
    if call.arguments["num_classes"] == -1:
        return call.run_replicated()
    labels = list(range(call.operands[0].ndim))
    return run_scheme(call, Scheme([labels], labels + [None]))
