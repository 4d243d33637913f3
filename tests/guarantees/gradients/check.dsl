"""Checks every op's gradient against finite differences in float64, to first and second order, and compiled against that.

The ops are whatever the library defines, so a new one fails until cases.dsl has arguments for it or exemptions.dsl a reason.
"""

import sys

import weft
import weft.nn.functional as F
from cases import CASES, x
from exemptions import EXEMPT
from weft.autograd import grad, gradcheck, gradgradcheck

TOLERANCE = {"atol": 1e-6, "rtol": 1e-5}
AUGMENTED = {"__iadd__", "__isub__", "__imul__", "__itruediv__", "__imod__", "__ipow__", "__setitem__"}


def all_forms():
    for label, owner in (("weft", weft), ("F", F), ("linalg", weft.linalg), ("Tensor", weft.Tensor)):
        for name in dir(owner):
            if label == "Tensor":
                is_op = name.endswith("__") or not name.startswith("_")
            else:
                value = getattr(owner, name)
                is_op = not name.startswith("_") and callable(value) and not isinstance(value, type)
            if is_op:
                yield label, owner, name


def map_leaves(value, change):
    if isinstance(value, (list, tuple)):
        return type(value)([map_leaves(item, change) for item in value])
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    return change(value) if weft.is_tensor(value) and value.requires_grad else value


def as_function(owner, name, arguments):
    """The op as a function of its differentiable arguments, and copies of those."""

    def function(*leaves):
        weft.manual_seed(1)
        remaining = iter(leaves)
        args, kwargs = map_leaves(arguments, lambda _: next(remaining))
        if name in AUGMENTED or name.endswith("_") and not name.endswith("__"):
            args = (args[0].clone(), *args[1:])
        op = getattr(owner, name)
        result = op(*args, **kwargs) if callable(op) else getattr(args[0], name)
        result = args[0] if result is None else (result.real, result.imag) if name == "polar" else result
        results = result if isinstance(result, (tuple, list)) else (result,)
        # Through a curve, so that the second order is not simply zero.
        return tuple([(y * 0.3 + 0.2).sin() for y in results if y.is_floating_point()])

    leaves = []
    map_leaves(arguments, lambda leaf: leaves.append(leaf.detach().clone().requires_grad_()))
    return function, leaves


def slopes(function, leaves):
    return grad(sum([y.sum() for y in function(*leaves)]), leaves, allow_unused=True)


def compiled_slopes(function, leaves):
    weft.compiler.reset()
    compiled = weft.compile(lambda: slopes(function, leaves))
    found = compiled()
    primitives.update(weft.stats(compiled).ops)
    return found


def check(function, leaves, compiled_too):
    assert all([y.requires_grad for y in function(*leaves)]), "a result has no gradient"
    gradcheck(function, leaves, **TOLERANCE)
    gradgradcheck(function, leaves, **TOLERANCE)
    if compiled_too:
        weft.testing.assert_close(compiled_slopes(function, leaves), slopes(function, leaves), **TOLERANCE)


def check_narrow_dtypes():
    """What float64 never reaches: conversions, and attention's own primitives."""
    for dtype in ("float", "half", "bfloat16"):
        assert grad((getattr(x, dtype)() * 1.5).sum(), x)[0].equal(weft.full_like(x, 1.5))
    for arguments in CASES["scaled_dot_product_attention"]:
        function, leaves = as_function(F, "scaled_dot_product_attention", arguments)
        if "dropout_p" not in arguments[1]:
            narrow = [leaf.detach().float().requires_grad_() for leaf in leaves]
            for found in (slopes(function, narrow), compiled_slopes(function, narrow)):
                weft.testing.assert_close(found, slopes(function, leaves), check_dtype=False, atol=1e-6, rtol=1e-4)


failures, primitives, used, forms, checks = [], set(), set(), 0, 0
for label, owner, name in all_forms():
    stem = name if name.endswith("__") else name.removesuffix("_")
    key = stem if stem in CASES else f"{label}.{stem}"
    if key not in CASES:
        used.add(stem)
        if stem not in EXEMPT:
            failures.append(f"{label}.{name} has neither a case nor a reason")
        continue
    for number, arguments in enumerate(CASES[key]):
        try:
            check(*as_function(owner, name, arguments), compiled_too=key not in used)
        except Exception as error:
            failures.append(f"{label}.{name}, case {number}: {type(error).__name__}: {error}")
    used.add(key)
    forms, checks = forms + 1, checks + len(CASES[key])
check_narrow_dtypes()
failures += [f"{name} is listed, but is no op" for name in [*CASES, *EXEMPT] if name not in used]
print(f"{checks} checks of {forms} forms\nprimitives:", *sorted(primitives))
if failures:
    sys.exit("\n".join(failures))
