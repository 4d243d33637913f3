"""Where every op that meets a DTensor arrives."""

from weft.distributed.tensor._call import Call
from weft.distributed.tensor._dtensor import DTensor
from weft.distributed.tensor._rules import DIRECT_RULES, RULES

_IN_PLACE_OPERATORS = {f"__i{name}__" for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()}


def _with_output(op: Callable, arguments: dict) -> object:
    out, result = arguments["out"], dispatch(op, {**arguments, "out": None})
    pairs = zip(out, result) if isinstance(out, (tuple, list)) else [(out, result)]
    for target, value in pairs:
        if not isinstance(target, DTensor) or target.shape != value.shape:
            raise RuntimeError(f"{op.__name__} on DTensors needs as out= a DTensor of the result's shape, {value.shape}")
        if value.requires_grad:
            raise RuntimeError(f"{op.__name__}(): functions with out=... arguments don't support automatic differentiation")
        target.copy_(value)
    return out


def dispatch(op: Callable, arguments: dict) -> object:
    name = op.__name__
    if arguments.get("out") is not None:
        return _with_output(op, arguments)
    if name in DIRECT_RULES:
        return DIRECT_RULES[name](op, arguments)
    special = name.startswith("__")
    if name.startswith("_") and not special and name != "_grouped_mm":
        raise NotImplementedError(f"{name} takes plain tensors, not a DTensor: pass its to_local() or full_tensor()")
    is_twin = name.endswith("_") and not special
    mutates = is_twin or name in _IN_PLACE_OPERATORS or name == "__setitem__" or bool(arguments.get("inplace"))
    call = Call(op, name[:-1] if is_twin else name, arguments, mutates)
    if call.name not in RULES or all([operand.placements == call.everywhere for operand in call.operands]):
        return call.run_replicated()
    return RULES[call.name](call)
