"""Many tensors in one collective, for fully_shard and DistributedDataParallel."""

import weft
from weft._native import _modes, _require
from weft.distributed.world import DistError


def into_buckets(tensors: dict[object, Tensor], limit: float = float("inf")) -> list[list]:
    """Groups the keys in order. A bucket has one dtype and one device, and is closed once it has `limit` bytes."""
    buckets, filling = [], {}
    for key, tensor in tensors.items():
        kind = (tensor.dtype, tensor.device)
        keys, size = filling.pop(kind, None) or ([], 0)
        if not keys:
            buckets.append(keys)
        keys.append(key)
        size += tensor.numel() * tensor.element_size()
        if size < limit:
            filling[kind] = (keys, size)
    return buckets


def flags_for(present: list[bool], like: Tensor) -> Tensor:
    """Goes with a bucket of gradients, to tell a rank that lacks one whether another rank has it."""
    return like.new_ones(len(present)) if all(present) else like.new_tensor(present)


@weft.disable(reason="whether another rank used a parameter depends on data")
def _nonzero(flags: Tensor) -> list[bool]:
    return [flag != 0 for flag in flags.tolist()]


def present_anywhere(present: list[bool], flags: Tensor) -> list[bool]:
    """Which gradients some rank has, given this rank's and the reduced flags."""
    if all(present):
        return present
    if not (weft.is_compiling() and _modes.strict):
        return _nonzero(flags)
    # Whether `grad` is None cannot depend on data in one graph, so the graph checks that all ranks left out the same.
    cause = "fullgraph=True forbids the graph break for a parameter that only other ranks have a gradient for"
    _require((flags * (1 - flags_for(present, flags))).sum().item() == 0, DistError, cause)
    return present
