"""Ops that work element by element on broadcast operands."""

import weft
from weft.distributed.tensor._call import store
from weft.distributed.tensor._dtensor import wrap
from weft.distributed.tensor._rules.table import rule
from weft.distributed.tensor._strategy import Scheme, broadcast_labels, run_scheme
from weft.distributed.tensor.placement_types import reduced

_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()
_ADDING = set("add sub subtract rsub __add__ __radd__ __iadd__ __sub__ __rsub__ __isub__".split())
_SCALING = set("mul multiply neg negative positive __mul__ __rmul__ __imul__ __neg__ __pos__".split())
_DIVIDING = set("div divide true_divide __truediv__ __itruediv__".split())


def _linear_operands(call: Call) -> list[tuple[int, ...]]:
    first, second = (list(call.arguments.values()) + [None])[:2]
    if call.name in _SCALING:
        return [(i,) for i in range(len(call.operands))]
    if call.name in _ADDING and weft.is_tensor(first) and weft.is_tensor(second):
        return [(0, 1)]
    if call.name in _DIVIDING and weft.is_tensor(first) and call.arguments.get("rounding_mode") is None:
        return [(0,)]
    return []


def _scheme(call: Call) -> Scheme:
    shape = call.meta().shape
    labels = [broadcast_labels(operand.shape, shape) for operand in call.operands]
    return Scheme(labels, list(range(len(shape))), linear=_linear_operands(call))


def _lie_alike(call: Call) -> bool:
    """The common case, as in an optimizer: the operands have one shape and the same shards, or are constant numbers."""
    first = call.operands[0]
    if first.placements != reduced(first.placements):
        return False
    for other in call.operands[1:]:
        if other.ndim == 0:
            if other.placements != call.everywhere or other._local.requires_grad:
                return False
        elif other.placements != first.placements or other.shape != first.shape:
            return False
    return True


@rule(" ".join([f"__{form}{name}__" for name in _OPERATORS for form in ("", "r", "i")]))
@rule("__abs__ __eq__ __ge__ __gt__ __invert__ __le__ __lt__ __ne__ __neg__ __pos__")
@rule(
    """abs absolute acos acosh add addcdiv addcmul asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor ceil celu clamp clamp_max clamp_min clip copysign cos cosh div divide elu eq erf
    erfinv exp exp2 expm1 fill floor floor_divide fmax fmin fmod frac ge gelu greater greater_equal gt hardsigmoid hardswish
    hardtanh hypot isclose isfinite isinf isnan isneginf isposinf le leaky_relu lerp less less_equal log log10 log1p log2
    logaddexp logical_and logical_not logical_or logical_xor logit logsigmoid lt masked_fill maximum minimum mish mul multiply
    nan_to_num ne neg negative not_equal positive pow reciprocal relu relu6 remainder round rsqrt rsub selu sgn sigmoid sign
    signbit silu sin sinh softplus softsign sqrt square sub subtract tan tanh tanhshrink threshold true_divide
    trunc xlogy zero"""
)
def pointwise(call: Call) -> object:
    if not _lie_alike(call):
        return NotImplemented if call.meta() is NotImplemented else run_scheme(call, _scheme(call))
    first = call.operands[0]
    result = call.on([operand._local for operand in call.operands])
    if result is NotImplemented:
        return result
    if call.mutates or result is first._local:
        return call.finish(result, first._local, first.placements, None, False)
    return wrap(result, call.mesh, first.placements, first, True)


@rule("where")
def _where(call: Call) -> object:
    return pointwise(call) if "other" in call.arguments else call.run_replicated()


@rule("copy")
def _copy(call: Call) -> DTensor:
    target, source = call.operands[0], call.operands[-1]
    if len(call.operands) != 2 or source.shape != target.shape or target.placements != reduced(target.placements):
        return pointwise(call)
    call.on([target._local, source._local_in(target.placements)])
    store(target, target._local, target.placements)
    return call.given[0]


@rule("bernoulli dropout exponential normal random uniform")
def _random(call: Call) -> DTensor:
    if call.name == "dropout" and (not call.arguments["training"] or call.arguments["p"] == 0):
        return call.given[0]
    return run_scheme(call, _scheme(call), call.drawing)
