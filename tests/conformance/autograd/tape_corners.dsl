# The corners of the tape: which writes it notices, where gradients are kept, and what a Function may do.
import weft
import weft.nn.functional as F
from support import NATIVE, describe, fill, raises
from weft.autograd import Function, grad
from weft.utils.checkpoint import checkpoint


def case(fn):
    x = fill(3, grad=True)
    try:
        print(fn.__name__ + ":", describe(fn(x)), "|", describe(x.grad))
    except (RuntimeError, TypeError, ValueError, NotImplementedError) as error:
        print(fn.__name__ + ":", type(error).__name__)


def function(forward, backward):
    class Custom(Function):
        pass

    Custom.forward, Custom.backward = staticmethod(forward), staticmethod(backward)
    return Custom.apply


@case
def node_names(x):
    made = [
        x + 1,
        x * x,
        x.sum(),
        x.exp(),
        x[None] @ x[:, None],
        x.relu(),
        (x * 1).add_(1),
        function(lambda c, x: x * 2, None)(x),
    ]
    return [type(y.grad_fn).__name__ for y in made], made[-1].grad_fn.name(), x[None].sum(0).grad_fn.name()


@case
def printed(x):
    x = x.cpu()
    losses = [F.mse_loss(x, x), F.cross_entropy(x[:1], weft.tensor(0, device="cpu"))]
    return repr(losses), repr(x * 0 + 1), repr(function(lambda ctx, x: x * 0 + 1, None)(x))


@case
def in_place_result_changed_again(x):
    (x * 1).exp_().add_(1).sum().backward()


@case
def in_place_result_changed_through_its_base(x):
    y = x * 1
    z = y[1:].sigmoid_()
    y.mul_(2)
    z.sum().backward()


@case
def in_place_result_kept(x):
    y = (x * 1).tanh_()
    (y * y).sum().backward()


@case
def squared_in_place(x):
    y = x * 1
    y.add_(y)
    y -= y.detach() * 3
    y.sum().backward()


@case
def retained_under_grad(x):
    y = x * 2
    y.retain_grad()
    return grad(y.square().sum(), x), y.grad


@case
def retained_across_a_write(x):
    y = x * 2
    y.retain_grad()
    y.mul_(3)
    y.square().sum().backward()
    return y.grad, y.retains_grad


@case
def retained_view(x):
    y = x * 2
    part = y[1:]
    part.retain_grad()
    y.mul_(3)
    part.square().sum().backward()
    return part.grad


@case
def interior_inputs(x):
    y = x * 2
    y.square().sum().backward(inputs=[y])
    return y.grad


@case
def of_itself(x):
    x.backward(weft.ones(3))
    return grad(x, x, weft.full((3,), 2.0)), grad([x.sum(), x.sum()], [x, x])


@case
def upstream_of_another_dtype(x):
    (x * 2).backward(weft.ones(3, dtype=weft.float64))


@case
def gradient_stays_one_object(x):
    x.sum().backward()
    first = x.grad
    x.sum().backward()
    return first is x.grad, first.stride()


@case
def gradient_follows_the_layout(x):
    turned = fill(2, 3).t().requires_grad_()
    (turned * weft.ones(3, 2)).sum().backward()
    return turned.grad.stride()


@case
def frozen_before_backward(x):
    loss = (x * 2).sum()
    x.requires_grad_(False)
    loss.backward()


@case
def nothing_saved_runs_twice(x):
    loss = (x + 1).sum()
    loss.backward()
    loss.backward()


@case
def number_saved_runs_twice(x):
    loss = (x * 2).sum()
    loss.backward()
    loss.backward()


@case
def hook_fires_for_a_requested_input(x):
    y = x * 2
    y.register_hook(lambda g: g * 5)
    return grad(y.sum(), y)


@case
def hook_of_a_wrong_shape(x):
    x.register_hook(lambda g: g[:2])
    x.sum().backward()


@case
def hook_on_one_of_several_outputs(x):
    first, second, _ = x.unbind()
    first.register_hook(lambda g: g * 3)
    (first + second).backward()


@case
def hook_removes_itself(x):
    handle = x.register_hook(lambda g: handle.remove() or g * 2)
    x.sum().backward()
    x.sum().backward()


@case
def write_to_a_view_from_no_grad(x):
    y = x * 1
    with weft.no_grad():
        part = y[1:]
    part.mul_(2)


@case
def leaf_written_under_no_grad(x):
    part = x[1:]
    with weft.no_grad():
        x.mul_(2)
    part.square().sum().backward()
    return x.is_leaf, x._version


@case
def leaf_changed_after_use(x):
    loss = x.square().sum()
    with weft.no_grad():
        x -= 1
    loss.backward()


@case
def integer_target(x):
    return weft.zeros(3, dtype=weft.int64).copy_(x).requires_grad, (x * 1).gt_(0).requires_grad


@case
def comparison_in_place(x):
    ((x * 1).gt_(0) * x).sum().backward()


@case
def detached_in_place(x):
    y = x * 2
    y.detach_()
    return y.requires_grad, y.is_leaf, (x * 2).requires_grad_().is_leaf


@case
def gradient_of_a_wrong_shape(x):
    x.grad = weft.ones(2)


@case
def gradient_deleted(x):
    x.sum().backward()
    del x.grad


@case
def own_gradient(x):
    x.grad = x


@case
def data_replaced(x):
    x.data = weft.ones(2, dtype=weft.float64)
    (x * x).sum().backward()


@case
def unused_inputs(x):
    other = fill(2, grad=True)
    return grad(x.sum(), [x, other], materialize_grads=True), grad(
        x.sum(), x, only_inputs=True, is_grads_batched=False
    )


@case
def contradictory_options(x):
    grad(x.sum(), x, allow_unused=False, materialize_grads=True)


@case
def generator_of_inputs(x):
    return grad((x * x).sum(), (t for t in [x]))


@case
def inference(x):
    with weft.inference_mode():
        made, view = x * 2, x[1:]
        with weft.inference_mode(False):
            normal = x * 2
    return (
        made.is_inference(),
        view.is_inference(),
        normal.requires_grad,
        (made + x).requires_grad,
        (made * 2).is_inference(),
    )


@case
def inference_leaf(x):
    with weft.inference_mode():
        made = weft.ones(2)
    made.requires_grad_()


@case
def needs_input_grad_under_no_grad(x):
    with weft.no_grad():
        return function(lambda ctx, x: (ctx.needs_input_grad, x * 2), None)(x)


@case
def function_returns_too_many(x):
    function(lambda ctx, x: x * 2, lambda ctx, g: (g, g))(x).sum().backward()


@case
def function_returns_a_broadcast_gradient(x):
    function(lambda ctx, x: x * 2, lambda ctx, g: g.expand(2, 3).double())(x).sum().backward()


@case
def function_returns_a_wrong_shape(x):
    function(lambda ctx, x: x * 2, lambda ctx, g: g[:2])(x).sum().backward()


@case
def function_returns_none(x):
    function(lambda ctx, x: x * 2, lambda ctx, g: None)(x * 2).sum().backward()


@case
def function_downstream_of_none(x):
    inner = function(lambda ctx, x: x * 2, lambda ctx, g: g + 1)(x)
    function(lambda ctx, x: x * 2, lambda ctx, g: None)(inner).sum().backward()


@case
def function_with_plain_outputs(x):
    seen = []
    y, text, nothing = function(lambda ctx, x: (x * 2, "text", None), lambda ctx, *g: seen.extend(g) or g[0])(x)
    y.sum().backward()
    return text, seen


@case
def function_returns_one_tensor_twice(x):
    def forward(ctx, x):
        y = x * 2
        return y, y

    first, second = function(forward, lambda ctx, a, b: a + b)(x)
    (first * 3 + second).sum().backward()


@case
def function_output_is_the_same_object(x):
    kept = []
    y = function(lambda ctx, x: kept.append(x * 2) or kept[0], None)(x)
    return y is kept[0], kept[0].requires_grad


@case
def function_keeps_attributes_of_its_output(x):
    def forward(ctx, x):
        y = x * 2
        y.note = "kept"
        return y

    return function(forward, None)(x).note


@case
def function_context_is_the_node(x):
    def forward(ctx, x):
        ctx.save_for_backward(x)
        ctx.note = 5
        return x * 2

    node = function(forward, None)(x).grad_fn
    return node.note, node.saved_tensors


@case
def function_output_view_written(x):
    function(lambda ctx, x: x.view(3), lambda ctx, g: g)(x * 1).mul_(2)


@case
def function_output_written(x):
    function(lambda ctx, x: x * 2, lambda ctx, g: g * 5)(x).mul_(2).sum().backward()


@case
def function_output_is_a_view_of_a_temporary(x):
    function(lambda ctx, x: (x * 2).view(3, 1), lambda ctx, g: g.view(3) * 5)(x).sum().backward()


@case
def function_dirties_a_view(x):
    y = x * 1
    function(lambda ctx, part: ctx.mark_dirty(part) or part.mul_(2), lambda ctx, g: g * 7)(y[1:])
    y.sum().backward()


@case
def function_marks_dirty_without_writing(x):
    y = x * 1
    z = y.sin()
    function(lambda ctx, y: ctx.mark_dirty(y) or y, lambda ctx, g: g)(y)
    z.sum().backward()


@case
def function_runs_twice(x):
    y = function(lambda ctx, x: ctx.save_for_backward(x) or x * 2, lambda ctx, g: g * ctx.saved_tensors[0])(x).sum()
    y.backward()
    y.backward()


@case
def function_runs_a_backward_of_its_own(x):
    def backward(ctx, g):
        inner = ctx.saved_tensors[0].detach().requires_grad_()
        with weft.enable_grad():
            y = inner.sin()
        weft.autograd.backward(y, g)
        return inner.grad

    function(lambda ctx, x: ctx.save_for_backward(x) or x.sin(), backward)(x).sum().backward()


@case
def function_without_backward(x):
    class Forward(Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

    Forward.apply(x).sum().backward()


@case
def function_with_vjp(x):
    class Twice(Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def vjp(ctx, g):
            return g * 9

    Twice.apply(x).sum().backward()


@case
def function_keeps_autocast(x):
    seen = []
    forward = weft.amp.custom_fwd(
        lambda ctx, x: seen.append(x.dtype) or x * 2, device_type="cpu", cast_inputs=weft.float32
    )
    backward = weft.amp.custom_bwd(lambda ctx, g: seen.append(weft.is_autocast_enabled("cpu")) or g, device_type="cpu")
    with weft.autocast("cpu"):
        y = function(forward, backward)(x.cpu().bfloat16())
    y.sum().backward()
    return seen


@case
def once(x):
    backward = weft.autograd.function.once_differentiable(lambda ctx, g: g * 2)
    (slope,) = grad(function(lambda ctx, x: x * 2, backward)(x).square().sum(), x, create_graph=True)
    slope.sum().backward()


@case
def checkpoint_options(x):
    checkpoint(
        lambda x: x.sin(), x, use_reentrant=False, determinism_check="default", debug=False, early_stop=True
    ).sum().backward()


@case
def checkpoint_reentrant(x):
    checkpoint(lambda x, k: x.sin() * k, x, 2, use_reentrant=True).sum().backward()


@case
def checkpoint_of_a_changed_input(x):
    y = x * 1
    z = checkpoint(weft.sin, y, use_reentrant=False)
    y.add_(1)
    z.sum().backward()


if NATIVE:
    # PyTorch gives a wrong gradient here.
    changed = checkpoint(lambda x: x.exp().add_(1).sin(), fill(3, grad=True), use_reentrant=False)
    assert "inplace" in raises(RuntimeError, changed.sum().backward)


@case
def checkpoint_that_differs(x):
    sizes = [2, 3]
    checkpoint(lambda x: x[: sizes.pop()].sin(), x, use_reentrant=False).sum().backward()


@case
def checkpoint_with_a_function(x):
    twice = function(lambda c, x: c.save_for_backward(x, x * 2) or x * 2, lambda c, g: g * c.saved_tensors[1])
    checkpoint(lambda x: twice(x.sin()).exp(), x, use_reentrant=False).sum().backward()


@case
def checkpoint_of_attention(x):
    def attend(x):
        y = F.layer_norm(x.outer(x)[None, None], (3,))
        return F.cross_entropy(F.scaled_dot_product_attention(y, y, y)[0, 0], weft.tensor([0, 2, 1]))

    checkpoint(attend, x, use_reentrant=False).backward()


@case
def checkpoint_recomputes_once(x):
    runs = []
    pick = lambda x: runs.append(1) or weft.where(x > -0.5, x.maximum(x.sin()), x.amax())
    checkpoint(pick, x, use_reentrant=False).sum().backward()
    return len(runs)


@case
def packed_by_hooks(x):
    with weft.autograd.graph.saved_tensors_hooks(lambda t: t.tolist(), weft.tensor):
        y = x.sin().exp()
    y.sum().backward()


@case
def gradcheck_options(x):
    d = x.detach().double().requires_grad_()
    return weft.autograd.gradcheck(weft.sin, d, fast_mode=True, nondet_tol=0.0), weft.autograd.gradgradcheck(
        weft.sin, d
    )
