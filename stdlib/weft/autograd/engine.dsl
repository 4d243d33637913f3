"""The backward loop. It is Weft code so that hooks and Functions run as ordinary frames, which a trace can suspend."""

from typing import Any, Callable, Sequence

from weft._lacking import refuse
from weft._native import Tensor, _accumulate_hooks, _hooks, _modes, _start_backward, ones_like, zeros_like

Tensors = Any  # one Tensor, or a sequence of them


def _as_tuple(tensors: Tensors) -> tuple:
    return (tensors,) if isinstance(tensors, Tensor) else tuple(tensors)


def _root_gradients(roots: tuple, gradients: Tensors) -> list[Tensor]:
    gradients = (None,) * len(roots) if gradients is None else _as_tuple(gradients)
    if len(gradients) != len(roots):
        raise RuntimeError(f"got {len(roots)} tensors and {len(gradients)} gradients")
    made = []
    for i, (root, gradient) in enumerate(zip(roots, gradients)):
        if not isinstance(root, Tensor) or not (gradient is None or isinstance(gradient, Tensor)):
            raise TypeError(f"element {i} of the tensors to differentiate, or its gradient, is not a Tensor")
        if not root.requires_grad:
            raise RuntimeError(f"element {i} of tensors does not require grad and does not have a grad_fn")
        if gradient is None and root.numel() != 1:
            raise RuntimeError("grad can be implicitly created only for scalar outputs")
        if gradient is not None and gradient.shape != root.shape:
            raise RuntimeError(f"Mismatch in shape: grad_output[{i}] has {gradient.shape} and output[{i}] has {root.shape}")
        made.append(ones_like(root) if gradient is None else gradient)
    return made


def _checked_inputs(inputs: Tensors) -> tuple:
    inputs = _as_tuple(inputs)
    if not inputs:
        raise RuntimeError("`inputs` cannot be empty")
    for i, tensor in enumerate(inputs):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"element {i} of inputs is a {type(tensor).__name__}, not a Tensor")
        if not tensor.requires_grad:
            raise RuntimeError(f"One of the differentiated Tensors (element {i} of inputs) does not require grad")
    return inputs


def _apply_hooks(hooks: dict, gradients: list) -> None:
    for output, hook in list(hooks.values()):
        old = gradients[output]
        new = None if old is None else hook(old)
        if new is None:
            continue
        if not isinstance(new, Tensor):
            raise TypeError(f"a gradient hook must return a Tensor or None, not {type(new).__name__}")
        if new.shape != old.shape or new.dtype != old.dtype:
            raise RuntimeError(f"a hook has changed a gradient from {old.dtype} {old.shape} to {new.dtype} {new.shape}")
        gradients[output] = new


def _step(run: Any, target: Any) -> None:
    gradients = list(run.take(target))
    hooks = _hooks(target)
    if hooks:
        _apply_hooks(hooks, gradients)
    if run.deliver(target, gradients):
        for hook in list((_accumulate_hooks(target) or {}).values()):
            if hook(target) is not None:
                raise RuntimeError("Tensor post accumulate grad hooks should return None.")
    if isinstance(target, Tensor) or not run.runs(target):
        return
    if target._context is None:
        run.run_rule(target, gradients)
    else:
        run.propagate(target, target._context._run_backward(target, gradients))


def run_steps(run: Any) -> None:
    while (target := run.advance()) is not None:
        if isinstance(target, tuple):
            compiled, stretch = target
            compiled(stretch)
        else:
            _step(run, target)


def _run(roots: tuple, gradients: list, inputs: tuple | None, accumulates: bool, retain: bool, create: bool) -> list | None:
    outer = (_modes.grad_enabled, _modes.backward_pass, _modes.strict)
    # What hooks leave here runs last to first, however the pass ends.
    cleanups = []
    try:
        _modes.grad_enabled = create
        if _modes.backward_strict is not False:
            _modes.strict = _modes.backward_strict
        run = _modes.backward_pass = _start_backward(roots, gradients, inputs, accumulates, retain)
        run.callbacks, run.cleanups, run.accumulates = [], cleanups, accumulates
        run_steps(run)
        for callback in run.callbacks:
            callback()
        return None if accumulates else [run.gradient_of(tensor) for tensor in inputs]
    finally:
        _modes.grad_enabled, _modes.backward_pass, _modes.strict = outer
        while cleanups:
            cleanups.pop()()


def backward(
    tensors: Tensors,
    grad_tensors: Tensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensors = None,
) -> None:
    """Adds the gradients of `tensors` to the `grad` of every leaf, or of `inputs` alone."""
    roots = _as_tuple(tensors)
    if inputs is not None:
        inputs = _checked_inputs(inputs)
        for tensor in inputs:
            tensor.retain_grad()
    retain = create_graph if retain_graph is None else retain_graph
    _run(roots, _root_gradients(roots, grad_tensors), inputs, True, bool(retain), bool(create_graph))


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Tensors = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor | None, ...]:
    """Returns the gradients of `outputs` with respect to `inputs`, and changes no leaf's `grad`."""
    refuse("autograd.grad", only_inputs=not only_inputs, is_grads_batched=is_grads_batched)
    if materialize_grads and allow_unused is False:
        raise ValueError("materialize_grads=True needs allow_unused to be True or not given")
    roots, inputs = _as_tuple(outputs), _checked_inputs(inputs)
    retain = create_graph if retain_graph is None else retain_graph
    found = _run(roots, _root_gradients(roots, grad_outputs), inputs, False, bool(retain), bool(create_graph))
    for i, gradient in enumerate(found):
        if gradient is None and materialize_grads:
            found[i] = zeros_like(inputs[i])
        elif gradient is None and not allow_unused:
            raise RuntimeError(
                f"The differentiated Tensor at index {i} appears to not have been used in the graph. "
                "Set allow_unused=True if this is the desired behavior."
            )
    return tuple(found)


def queue_callback(callback: Callable[[], Any]) -> None:
    """Runs `callback` when the present backward pass ends."""
    if _modes.backward_pass is None:
        raise RuntimeError("queue_callback can only be called during a backward pass")
    _modes.backward_pass.callbacks.append(callback)


def _backward_from(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Sequence[Tensor] | None = None,
) -> None:
    """Adds this tensor's gradient to the `grad` of every leaf that it depends on."""
    backward(self, gradient, retain_graph, create_graph, inputs)


Tensor.backward = _backward_from
