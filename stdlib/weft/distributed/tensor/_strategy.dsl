"""Choosing placements from labels, as in einsum.

A rule labels the dimensions of each operand and of the result. The op can run on pieces along any one label, in all the
operands that have it. A label that the result lacks is reduced over, which leaves a Partial; a dimension labelled None must
be whole. Along each axis of the mesh, the choice is the one that moves the least data.
"""

from weft.distributed.tensor.placement_types import REPLICATE, Partial, reduced

_SUM = Partial("sum")


class Scheme:
    """`linear` lists the sets of operands that may together stay a Partial sum while the others are replicated.

    `copies` says that the op only copies elements, so any reduction may stay pending. `addends` are operands that are added
    after the reduction, and so must count once. The shards of the operand `anchor` stay where they are if they can.
    """

    def __init__(
        self,
        operands: Sequence[Sequence[object]],
        result: Sequence[object],
        *,
        linear: Sequence[Sequence[int]] = (),
        copies: bool = False,
        addends: Sequence[int] = (),
        anchor: int | None = None,
        reduce_op: str = "sum",
    ) -> None:
        self.operands, self.result, self.copies, self.addends, self.anchor = operands, result, copies, addends, anchor
        self.linear, self.reduce_op = [range(len(operands))] if copies else linear, reduce_op


class _Choice:
    """Placements along one axis: of the operands, of their gradients, and of the result."""

    def __init__(self, wanted: list[Placement], spare: Placement, result: Placement) -> None:
        self.wanted, self.result = wanted, result
        # A replicated operand that meets different data on each rank gets only a share of its gradient from each.
        self.gradients = [spare if each is REPLICATE else final for each, final in zip(wanted, reduced(wanted))]


def _along_label(scheme: Scheme, label: object, shard: Shard) -> _Choice:
    kept = label in scheme.result
    wanted = [shard._along(labels.index(label)) if label in labels else REPLICATE for labels in scheme.operands]
    for i in () if kept else scheme.addends:
        wanted[i] = _SUM
    return _Choice(wanted, _SUM, shard._along(scheme.result.index(label)) if kept else Partial(scheme.reduce_op))


def _choices(scheme: Scheme, present: list[Placement], mutates: bool) -> list[_Choice]:
    choices = []
    for i, placement in enumerate(present):
        label = None if placement.dim is None else scheme.operands[i][placement.dim]
        if label is not None:
            choices.append(_along_label(scheme, label, placement))
            if i == (0 if mutates else scheme.anchor):
                return choices[-1:]
    for members in scheme.linear:
        # A replicated member becomes partial at no cost.
        partial = ([present[i] for i in members if present[i] is not REPLICATE] + [REPLICATE])[0]
        passes = partial.reduce_op is not None and (scheme.copies or partial.reduce_op in ("sum", "avg"))
        if passes and all([present[i] in (partial, REPLICATE) for i in members]) and (0 in members or not mutates):
            wanted = [partial if i in members or i in scheme.addends else REPLICATE for i in range(len(present))]
            choices.append(_Choice(wanted, partial, partial))
    return choices + [_Choice([REPLICATE] * len(present), REPLICATE, REPLICATE)]


def _traffic(source: Placement, target: Placement) -> int:
    """Roughly how many elements a rank sends, in halves of the whole tensor."""
    if source is target or source is REPLICATE:
        return 0
    return (2 if source.reduce_op else 1) * (1 if target.dim is not None else 2)


def _cheapest(choices: list[_Choice], present: list[Placement], operands: list[DTensor]) -> _Choice:
    traffic = [[_traffic(source, target) for source, target in zip(present, choice.wanted)] for choice in choices]
    # Sizes are compared only where they must be, because that guards a trace.
    for choice, shares in zip(choices, traffic):
        if all([all([ours <= theirs for ours, theirs in zip(shares, others)]) for others in traffic]):
            return choice
    costs = [sum([share * operand.numel() for share, operand in zip(shares, operands)]) for shares in traffic]
    return choices[costs.index(min(costs))]


def run_scheme(call: Call, scheme: Scheme, compute: Callable[[list[Tensor], tuple], object] | None = None) -> object:
    chosen = []
    for axis in range(call.mesh.ndim):
        present = [operand.placements[axis] for operand in call.operands]
        chosen.append(_cheapest(_choices(scheme, present, call.mutates), present, call.operands))
    wanted = list(zip(*[choice.wanted for choice in chosen]))
    gradients = list(zip(*[choice.gradients for choice in chosen]))
    return call.run(wanted, tuple([choice.result for choice in chosen]), gradients, compute)


def labels_except(ndim: int, whole: Sequence[int]) -> list[int | None]:
    """Each dimension's number, and None for those in `whole`."""
    return [None if dim in whole or dim - ndim in whole else dim for dim in range(ndim)]


def broadcast_labels(shape: Sequence[int], whole: Sequence[int]) -> list[int | None]:
    """The labels of an operand that is broadcast to the shape `whole`, whose dimensions are labelled by their numbers."""
    lead = len(whole) - len(shape)
    return [dim + lead if size == whole[dim + lead] else None for dim, size in enumerate(shape)]
