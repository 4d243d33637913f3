# Tries many one-line uses of ops that move elements, and shows all that a script could observe of each.
import weft
from support import NATIVE


def counting(*shape, dtype=weft.float32):
    """Distinct small whole numbers in no order, so that every result and gradient is exact."""
    count = weft.Size(shape).numel()
    return (weft.arange(count) * 37 % 101 - 30).to(dtype).reshape(shape)


def _text(value):
    if isinstance(value, (list, tuple)):
        return "(" + ", ".join([_text(item) for item in value]) + ")"
    if not weft.is_tensor(value):
        return repr(value)
    head = f"{str(value.dtype)[6:]}{list(value.shape)}" + ("" if value.is_contiguous() else str(value.stride()))
    if value.is_meta:
        return head + " meta"
    numbers = value.detach().reshape(-1).tolist()
    if len(numbers) > 12:
        numbers = numbers[:6] + [sum([n * (i % 7 + 1) for i, n in enumerate(numbers)])]
    return " ".join([head] + [f"{n + 0.0:.5g}" if isinstance(n, float) else str(int(n)) for n in numbers])


def _weighted(tensors):
    return sum([(t * (weft.arange(t.numel(), device=t.device) % 5 + 1).view(t.shape)).sum() for t in tensors])


def _with_gradients(fn, leaves, inputs):
    result = fn(*inputs)
    outputs = list(result) if isinstance(result, (list, tuple)) else [result]
    live = [y for y in outputs if weft.is_tensor(y) and y.requires_grad and not y.is_leaf and not y.is_meta]
    if not live:
        return outputs, []
    first = weft.autograd.grad(_weighted([y * y for y in live]), leaves, create_graph=True, allow_unused=True)
    first = [g for g in first if g is not None]
    second = weft.autograd.grad(_weighted(first), leaves, allow_unused=True)
    return outputs, [g.detach().contiguous() for g in first + [g for g in second if g is not None]]


def _outcome(run, fn, given):
    starts = [x.clone().requires_grad_(x.dtype == weft.float32) if weft.is_tensor(x) else x for x in given]
    inputs = [x.clone() if weft.is_tensor(x) else x for x in starts]
    try:
        outputs, gradients = run(fn, [x for x in starts if weft.is_tensor(x) and x.requires_grad], inputs)
    except Exception as error:
        return type(error).__name__
    shown = _text(outputs)
    changed = [f" | input becomes {_text(x)}" for x, old in zip(inputs, given) if _text(x) != _text(old)]
    if inputs and weft.is_tensor(inputs[0]):
        inputs[0].detach().fill_(1)
    sharing = " | shares memory" if _text(outputs) != shown else ""
    return shown + sharing + "".join(changed) + (f" | gradients {_text(gradients)}" if gradients else "")


def _resized(x, change):
    shape = [change(size, dim) for dim, size in enumerate(x.shape)]
    return counting(*shape, dtype=x.dtype) if x.is_floating_point() else counting(*shape, dtype=x.dtype) % 8


_CHANGES = [lambda size, dim: size + 2, lambda size, dim: size if dim else 1, lambda size, dim: size if dim else 0]


def probe(name, inputs, *uses, whole=True):
    """Shows each use of copies of `inputs`. Compiled with symbolic sizes it must do the same, on inputs of other sizes too."""
    resized = [[_resized(x, change) for x in inputs] for change in _CHANGES] if inputs else []
    for number, use in enumerate(uses, 1):
        print(f"{name} {number}: {_outcome(_with_gradients, use, inputs)}")
        compiled = weft.compile(lambda *parts: _with_gradients(*parts), fullgraph=whole, dynamic=True)
        for given in [inputs, *resized] if NATIVE else []:
            got, wanted = _outcome(compiled, use, given), _outcome(_with_gradients, use, given)
            if got != wanted:
                print(f"{name} {number} compiled: {[list(x.shape) for x in given]} gives {got}, not {wanted}")
