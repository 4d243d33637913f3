"""Tensor and sequence parallelism: applying a plan of styles to a model."""

import warnings

from weft._lacking import missing_names
from weft.distributed.device_mesh import checked_mesh
from weft.distributed.tensor._call import implicit_replication
from weft.distributed.tensor.parallel.style import (
    ColwiseParallel,
    ParallelStyle,
    PrepareModuleInput,
    PrepareModuleInputOutput,
    PrepareModuleOutput,
    RowwiseParallel,
    SequenceParallel,
    _SharedInputs,
)


def _matches(name: str, pattern: str) -> bool:
    """As a shell matches file names, with `*`, `?` and `[0-3]`."""
    if not pattern:
        return not name
    if pattern[0] == "*":
        return any([_matches(name[skip:], pattern[1:]) for skip in range(len(name) + 1)])
    if not name:
        return False
    if pattern[0] != "[" or "]" not in pattern:
        return pattern[0] in ("?", name[0]) and _matches(name[1:], pattern[1:])
    choices, _, rest = pattern[1:].partition("]")
    negated, choices = choices.startswith("!"), choices.removeprefix("!")
    spans = [(choices[i - 1], choices[i + 1]) for i in range(1, len(choices) - 1) if choices[i] == "-"]
    found = name[0] in choices or any([low <= name[0] <= high for low, high in spans])
    return found != negated and _matches(name[1:], rest)


def _modules_at(module: nn.Module, path: str) -> list[nn.Module]:
    found = [module]
    for pattern in path.split(".") if path else ():
        found = [child for parent in found for name, child in parent.named_children() if _matches(name, pattern)]
    return found


def parallelize_module(
    module: nn.Module,
    device_mesh: DeviceMesh | None = None,
    parallelize_plan: ParallelStyle | dict[str, ParallelStyle] | None = None,
    *,
    src_data_rank: int | None = 0,
) -> nn.Module:
    """Applies one style to `module`, or each of a dict's to the submodules whose dotted names match its key."""
    device_mesh = checked_mesh(device_mesh)
    if device_mesh.ndim != 1:
        raise ValueError(f"tensor parallelism takes a mesh of one dimension, such as mesh['tp'], not {device_mesh}")
    if parallelize_plan is None:
        warnings.warn("parallelize_module got no plan, so it does nothing", stacklevel=2)
        return module
    if isinstance(parallelize_plan, ParallelStyle):
        parallelize_plan.src_data_rank = src_data_rank
        return parallelize_plan._apply(module, device_mesh)
    if not isinstance(parallelize_plan, dict):
        raise TypeError(f"a plan is a ParallelStyle or a dict of them, not a {type(parallelize_plan).__name__}")
    shared, sharers = _SharedInputs(), 0
    for path, style in parallelize_plan.items():
        children = _modules_at(module, path)
        if not children:
            warnings.warn(f"the plan's key {path!r} matches no submodule of {type(module).__name__}", stacklevel=2)
        for child in children:
            if type(style) is ColwiseParallel:
                style.src_data_rank, sharers = src_data_rank, sharers + 1
                style._apply(child, device_mesh, shared)
            else:
                parallelize_module(child, device_mesh, style, src_data_rank=src_data_rank)
    if sharers > 1:
        shared.watch(module)
    return module


def loss_parallel() -> ContextManager[None]:
    """Cross entropy never gathers logits that are sharded by class. Inside this, its target may be a plain tensor."""
    return implicit_replication()


__getattr__ = missing_names("weft.distributed.tensor.parallel")
