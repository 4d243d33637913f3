"""Reductions. Along a sharded dimension each rank reduces its own part, and an empty part adds nothing."""

import math

import weft
from weft._native import _known
from weft.distributed.tensor._dtensor import wrap
from weft.distributed.tensor._rules.pointwise import pointwise
from weft.distributed.tensor._rules.table import rule
from weft.distributed.tensor._strategy import Scheme, labels_except, run_scheme
from weft.distributed.tensor.placement_types import REPLICATE, Partial, part_count, reduced


class _Reduction:
    """`x` is reduced over `dims`. It `spans` ranks if any of those is sharded."""

    def __init__(self, call: Call) -> None:
        self.call, self.x, self.whole = call, call.operands[0], call.meta()
        dim, ndim = call.arguments.get("dim"), self.x.ndim
        given = [] if dim is None or isinstance(dim, bool) else dim if isinstance(dim, (tuple, list)) else [dim]
        self.dims = [int(each) % ndim for each in given] if given and ndim else list(range(ndim))
        self.keepdim = bool(call.arguments.get("keepdim"))
        self.spans = any([placement.dim in self.dims for placement in self.x.placements])

    def result_labels(self) -> list[int | None]:
        return [label for label in labels_except(self.x.ndim, self.dims) if self.keepdim or label is not None]

    def on_whole_dims(self, **options: object) -> object:
        others = [[None] * operand.ndim for operand in self.call.operands[1:]]
        return run_scheme(self.call, Scheme([labels_except(self.x.ndim, self.dims), *others], self.result_labels(), **options))

    def on_parts(self, compute: Callable | None = None, **options: object) -> DTensor:
        return run_scheme(self.call, Scheme([list(range(self.x.ndim))], self.result_labels(), **options), compute)

    def count(self) -> int:
        return math.prod([self.x.shape[dim] for dim in self.dims])

    def in_two_stages(self, x: DTensor, reduce: Callable[[Tensor, bool], Tensor]) -> DTensor:
        """For a reduction that may be applied to its own results. `reduce` takes a tensor and `keepdim`."""
        placements = reduced(x.placements)
        shape = [part_count(x.device_mesh, placements, [dim]) if dim in self.dims else size for dim, size in enumerate(x.shape)]
        parts = wrap(reduce(x._local_in(placements), True), x.device_mesh, placements, shape)
        gathered = parts.redistribute(placements=[REPLICATE if each.dim in self.dims else each for each in placements])
        return reduce(gathered, self.keepdim)


def _wide(x: DTensor) -> DTensor:
    """Sums of 16-bit floats are kept in float32 until the end, as they are within one rank."""
    return x.float() if x.dtype in (weft.float16, weft.bfloat16) else x


def _input(reduction: _Reduction) -> DTensor:
    dtype = reduction.call.arguments.get("dtype")
    return reduction.x if dtype is None else reduction.x.to(dtype)


def _keeps_sums(reduction: _Reduction) -> list[tuple[int]]:
    return [(0,)] if reduction.x.is_floating_point() == reduction.whole.is_floating_point() else []


@rule("argmax argmin")
def _within_ranks(call: Call) -> object:
    return _Reduction(call).on_whole_dims()


@rule("sum")
def _sum(call: Call) -> DTensor:
    reduction = _Reduction(call)
    if reduction.whole.dtype == weft.bool:
        return reduction.on_whole_dims()
    return reduction.on_parts(linear=_keeps_sums(reduction))


@rule("count_nonzero")
def _count_nonzero(call: Call) -> DTensor:
    return _Reduction(call).on_parts()


@rule("mean")
def _mean(call: Call) -> DTensor:
    reduction = _Reduction(call)
    if not reduction.spans:
        return reduction.on_whole_dims(linear=_keeps_sums(reduction))
    mean = _wide(_input(reduction)).sum(reduction.dims, reduction.keepdim) / reduction.count()
    pairs = zip(reduction.x.placements, mean.placements)
    averaged = [Partial("avg") if before.dim in reduction.dims else after for before, after in pairs]
    return mean.redistribute(placements=averaged).to(reduction.whole.dtype)


@rule("all any")
def _truth(call: Call) -> DTensor:
    reduction = _Reduction(call)
    if not reduction.spans or call.arguments["dim"] in ((), []):
        return reduction.on_whole_dims()
    deciding = (reduction.x == 0 if call.name == "all" else reduction.x != 0).sum(reduction.dims, reduction.keepdim)
    return (deciding == 0 if call.name == "all" else deciding != 0).to(reduction.whole.dtype)


def _identity(dtype: dtype, op: str) -> float:
    if dtype == weft.bool:
        return op == "min"
    if dtype.is_floating_point:
        return math.inf if op == "min" else -math.inf
    return weft.iinfo(dtype).max if op == "min" else weft.iinfo(dtype).min


@rule("amax amin")
def _extreme(call: Call) -> DTensor:
    reduction, op = _Reduction(call), call.name[-3:]
    # Equal extremes share the gradient, so for that the elements must meet.
    if not reduction.spans or (reduction.x.requires_grad and weft.is_grad_enabled()):
        return reduction.on_whole_dims()

    def compute(tensors: list[Tensor], placements: tuple) -> Tensor:
        x = tensors[0]
        for dim in reduction.dims:
            if not _known(x.shape[dim] > 0):
                x = weft.cat([x, x.new_full(x.shape[:dim] + (1,) + x.shape[dim + 1 :], _identity(x.dtype, op))], dim)
        return x.amax(reduction.dims, reduction.keepdim) if op == "max" else x.amin(reduction.dims, reduction.keepdim)

    return reduction.on_parts(compute, reduce_op=op)


@rule("max min")
def _overloaded_extreme(call: Call) -> object:
    if len(call.operands) > 1:
        return pointwise(call)
    return _extreme(call) if call.arguments.get("dim") is None else _within_ranks(call)


@rule("prod")
def _product(call: Call) -> DTensor:
    reduction = _Reduction(call)
    if not reduction.spans or len(reduction.dims) > 1:
        return reduction.on_whole_dims()
    dtype = reduction.whole.dtype
    return reduction.in_two_stages(reduction.x, lambda x, keepdim: x.prod(reduction.dims[0], keepdim, dtype=dtype))


@rule("norm")
def _norm(call: Call) -> DTensor:
    reduction, order = _Reduction(call), call.arguments["p"]
    order = 2 if order is None or isinstance(order, str) else order
    if not reduction.spans or order <= 0:
        return reduction.on_whole_dims()
    if order == math.inf:
        return _input(reduction).abs().amax(reduction.dims, reduction.keepdim)
    norm = reduction.in_two_stages(_wide(_input(reduction)), lambda x, keepdim: x.norm(order, reduction.dims, keepdim))
    return norm.to(reduction.whole.dtype)


@rule("logsumexp")
def _logsumexp(call: Call) -> DTensor:
    reduction = _Reduction(call)
    if not reduction.spans or not reduction.x.is_floating_point() or reduction.count() == 0:
        return reduction.on_whole_dims()
    x = _wide(reduction.x).redistribute(placements=reduced(reduction.x.placements))
    shift = x.detach().amax(reduction.dims, True).nan_to_num(0.0, 0.0, 0.0)
    kept = (x - shift).exp().sum(reduction.dims, True).log() + shift
    return (kept if reduction.keepdim else kept.squeeze(reduction.dims)).to(reduction.whole.dtype)


@rule("std std_mean var var_mean")
def _spread(call: Call) -> object:
    reduction, arguments = _Reduction(call), call.arguments
    if not reduction.spans:
        return reduction.on_whole_dims()
    unbiased = arguments["dim"] if isinstance(arguments["dim"], bool) else arguments["unbiased"]
    correction = arguments["correction"] if arguments["correction"] is not None else 0 if unbiased is False else 1
    freedom = max(reduction.count() - correction, 0)
    x = _wide(reduction.x).redistribute(placements=reduced(reduction.x.placements))
    mean = x.mean(reduction.dims, True)
    mean = mean.redistribute(placements=reduced(mean.placements))
    if call.name.startswith("std"):
        spread = (x - mean).norm(2, reduction.dims, reduction.keepdim) / freedom**0.5
    else:
        spread = (x - mean).square().sum(reduction.dims, reduction.keepdim) / freedom
    spread, mean = spread.to(reduction.x.dtype), mean.to(reduction.x.dtype)
    return (spread, mean if reduction.keepdim else mean.squeeze(reduction.dims)) if call.name.endswith("mean") else spread
