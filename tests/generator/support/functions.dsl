"""What generated programs call. Each notes its feature in `trail` when it has really run."""

import weft
from weft.autograd import Function

from harness import compile_as_asked, trail


def weighted(t):
    """A loss whose gradient differs from element to element."""
    return (t.reshape(-1) * (weft.arange(t.numel()) % 3 - 0.5).to(t.dtype)).sum()


def differentiate(y, x, create_graph, is_anchored=False):
    if not (y.requires_grad and x.requires_grad and weft.is_grad_enabled()):
        return weft.zeros_like(x)
    (slope,) = weft.autograd.grad(weighted(y), [x], create_graph=create_graph, retain_graph=True, allow_unused=True)
    if slope is None:
        return weft.zeros_like(x)
    trail.append("backward inside")
    if is_anchored and create_graph:
        slope = slope + x * 0
    if slope.requires_grad:
        slope = Witness.apply(slope)
    # Whatever its size, later ops may count on a bound.
    return (slope * 0.0625).tanh() * 16 if slope.element_size() > 2 else slope * 1


class Witness(Function):
    """Sits on a gradient, so its backward is a part of a higher order."""

    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        trail.append("higher orders")
        return grad


# None of these has the true gradient, so it shows if another is used.
class Scale(Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.factor = factor
        return x * factor

    @staticmethod
    def backward(ctx, grad):
        trail.append("Functions")
        return grad * (ctx.factor + 1), None


class Multiply(Function):
    @staticmethod
    def forward(a, b):
        return a * b

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, grad):
        trail.append("Functions")
        a, b = ctx.saved_tensors
        return grad * b * 2 if ctx.needs_input_grad[0] else None, grad * a


class Pair(Function):
    @staticmethod
    def forward(ctx, x):
        sign = x > 0
        ctx.mark_non_differentiable(sign)
        return x * 2, -x, sign

    @staticmethod
    def backward(ctx, first, second, unused):
        trail.append("Functions")
        return first + second * 0.5


class Double(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(2)

    @staticmethod
    def backward(ctx, grad):
        trail.append("Functions")
        return grad * 0.5


class Reverse(Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        trail.append("Functions")
        return -grad


class Interrupt(Function):
    @staticmethod
    def forward(ctx, x):
        weft.graph_break()
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        trail.append("Functions")
        weft.graph_break()
        return grad * 2


def scaling_hook(factor):
    def hook(grad):
        trail.append("hooks")
        return None if grad is None else grad * factor

    return hook


def noting_hook(grad):
    trail.append("hooks")
    trail.append(grad if grad is None else grad.detach().clone())


def queueing_hook(grad):
    weft.autograd.queue_callback(lambda: trail.append("hooks"))


def breaking_hook(grad):
    trail.append("hooks")
    weft.graph_break()
    return None if grad is None else -grad


def halving_hook(leaf):
    trail.append("hooks")
    leaf.grad = leaf.grad * 0.5


def pack(tensor):
    return [-tensor.detach()] if tensor.is_floating_point() else tensor


def unpack(packed):
    trail.append("hooks")
    return -packed[0] if isinstance(packed, list) else packed


def run_waiting(box):
    loss, box.waiting = box.waiting, None
    try:
        return None if loss is None else loss.backward(retain_graph=True)
    except RuntimeError as error:
        return error


def noting_recomputation(function):
    runs = []

    def body(x):
        if not runs:
            runs.append(None)
            return function(x)
        trail.append("checkpoints")
        result = function(x)
        trail.append("recomputed")
        return result

    return body


def note_error(out, error):
    trail.append("exceptions")
    out.append(error)


def count_to(limit):
    try:
        yield from range(limit)
    finally:
        trail.append("a generator ended")


def call_plainly(function, x):
    return function(x)


call_disabled = weft.disable(call_plainly)
call_compiled = compile_as_asked(call_plainly, {})
