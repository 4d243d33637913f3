"""Embeddings, norms, softmax, attention and losses."""

import weft
import weft.nn.functional as F
from weft._native import _known
from weft.distributed.tensor._dtensor import replicated
from weft.distributed.tensor._rules.pointwise import pointwise
from weft.distributed.tensor._rules.shapes import along
from weft.distributed.tensor._rules.table import rule
from weft.distributed.tensor._strategy import Scheme, broadcast_labels, labels_except, run_scheme
from weft.distributed.tensor.placement_types import local_extents


def _look_up_own_rows(call: Call, index: Tensor, rows: Tensor, first: int) -> Tensor:
    """Gives zeros for the rows that other ranks hold."""
    height, padding = call.operands[1].shape[0], call.arguments["padding_idx"]
    # An index outside the whole table is no rank's, and must still be an error.
    F.embedding(index, rows.new_zeros(1, 1).expand(height, 1))
    is_own = (index >= first) & (index < first + rows.shape[0])
    if padding is not None:
        padding = padding % height - first if 0 <= padding % height - first < rows.shape[0] else None
    if not _known(rows.shape[0] > 0):
        rows = F.pad(rows, (0, 0, 0, 1))
    return weft.where(is_own.unsqueeze(-1), call.on([weft.where(is_own, index - first, 0), rows], padding_idx=padding), 0)


@rule("embedding")
def _embedding(call: Call) -> DTensor:
    index, table = call.operands[:2]
    if call.arguments["max_norm"] is not None:
        raise NotImplementedError("Weft lacks the option 'max_norm' of embedding on sharded DTensors")
    call.meta()
    if call.arguments["scale_grad_by_freq"]:
        return run_scheme(call, Scheme([[None] * index.ndim, [None, "width"]], [None] * index.ndim + ["width"]))
    positions = list(range(index.ndim))

    def compute(tensors: list[Tensor], placements: tuple) -> Tensor:
        if not any([placement.dim == 0 for placement in table.placements]):
            return call.on(tensors)
        return _look_up_own_rows(call, *tensors, local_extents(table.shape, call.mesh, table.placements)[1][0])

    return run_scheme(call, Scheme([positions, ["rows", "width"]], positions + ["width"], anchor=1), compute)


@rule("log_softmax softmax")
def _softmax(call: Call) -> DTensor:
    return call.run_replicated() if call.arguments["dim"] is None else along(call, [call.arguments["dim"]])


@rule("layer_norm rms_norm")
def _normalize(call: Call) -> DTensor:
    shape = call.arguments["normalized_shape"]
    return along(call, range(-len(shape) if isinstance(shape, (tuple, list)) else -1, 0))


@rule("scaled_dot_product_attention")
def _attention(call: Call) -> DTensor:
    """Batches and heads can be sharded, and so can the queries where no causal mask depends on their position."""
    arguments, shape = call.arguments, call.meta().shape
    if arguments["dropout_p"] != 0:
        return call.run_replicated()
    batch, queries = shape[:-2], None if arguments["is_causal"] else len(shape) - 2
    labels = [broadcast_labels(operand.shape[:-2], batch) + [None, None] for operand in call.operands[:3]]
    labels[0][-2] = queries
    labels += [broadcast_labels(mask.shape[:-1], shape[:-1]) + [None][: mask.ndim] for mask in call.operands[3:]]
    fixed = [len(shape) - 2] if queries is None else []
    for own, operand in zip(labels[1:3], call.operands[1:3]) if arguments["enable_gqa"] else ():
        # Fewer heads of keys go with those of the queries only if both are cut evenly.
        heads = operand.shape[-3]
        if heads not in (1, shape[-3]):
            own[-3] = len(shape) - 3
            if heads % _head_parts(call) != 0:
                fixed.append(len(shape) - 3)
    labels = [[None if label in fixed else label for label in own] for own in labels]
    return run_scheme(call, Scheme(labels, list(range(len(shape) - 1)) + [None]))


def _head_parts(call: Call) -> int:
    """Into how many pieces the heads may come to be cut."""
    parts = 1
    for axis, size in enumerate(call.mesh.shape):
        if any([operand.placements[axis].dim == operand.ndim - 3 for operand in call.operands]):
            parts *= size
    return parts


def _has_old_options(call: Call) -> bool:
    return call.arguments.get("size_average") is not None or call.arguments.get("reduce") is not None


@rule("binary_cross_entropy binary_cross_entropy_with_logits huber_loss kl_div l1_loss mse_loss smooth_l1_loss")
def _pointwise_loss(call: Call) -> DTensor:
    reduction = call.arguments["reduction"]
    weighs_mean = call.arguments.get("weight") is not None and not call.name.startswith("binary")
    if _has_old_options(call) or weighs_mean or reduction not in ("none", "sum", "mean"):
        return call.run_replicated()
    losses = pointwise(call.changed(reduction="none"))
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


def _losses_over_sharded_classes(call: Call, logits: DTensor, target: DTensor) -> DTensor:
    """Cross entropy for which only a few numbers for each sample travel, and not the logits."""
    count, ignored = logits.shape[1], target == call.arguments["ignore_index"]
    wide = logits if logits.dtype == weft.float64 else logits.float()
    classes = replicated(weft.arange(count, device=logits.device), call.mesh)
    # Looking the classes up checks that they are in range.
    wanted = F.embedding(target.masked_fill(ignored, 0), classes.unsqueeze(1))
    losses = wide.logsumexp(1) - weft.where(classes == wanted, wide, 0).sum(1)
    return losses.masked_fill(ignored, 0).to(call.meta().dtype)


@rule("cross_entropy nll_loss")
def _class_loss(call: Call) -> DTensor:
    arguments, (logits, target), weights = call.arguments, call.operands[:2], call.operands[2:]
    if _has_old_options(call) or logits.ndim < 2:
        return call.run_replicated()
    call.meta()
    is_soft, labels = target.ndim == logits.ndim, labels_except(logits.ndim, [1])
    is_basic = call.name == "cross_entropy" and logits.ndim == 2 and not (is_soft or weights or arguments["label_smoothing"])
    if is_basic and any([placement.dim == 1 for placement in logits.placements]):
        losses = _losses_over_sharded_classes(call, logits, target)
    else:
        samples = [label for label in labels if label is not None]
        scheme = Scheme([labels, labels if is_soft else samples] + [[None]] * len(weights), samples)
        losses = run_scheme(call.changed(reduction="none"), scheme)
    if arguments["reduction"] != "mean":
        return losses if arguments["reduction"] == "none" else losses.sum()
    if is_soft:
        return losses.mean()
    counted = target != arguments["ignore_index"]
    return losses.sum() / (weights[0][target.long() * counted] * counted if weights else counted).sum()
