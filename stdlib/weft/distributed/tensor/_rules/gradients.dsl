"""The tape knows only local tensors. These rules unwrap DTensors on their way in, and wrap what user code gets to see."""

from weft._native import Tensor, _run_op
from weft.distributed.tensor._dtensor import DTensor, Form
from weft.distributed.tensor._rules.local import local_of
from weft.distributed.tensor._rules.table import direct_rule


def _forms(values: Sequence[object]) -> list[Form | None]:
    return [Form(value) if isinstance(value, DTensor) else None for value in values]


def _local_gradient(form: Form | None, gradient: Tensor | None) -> Tensor | None:
    if form is not None:
        return form.unwrap_gradient(gradient)
    if isinstance(gradient, DTensor):
        raise RuntimeError("the gradient of a plain tensor cannot be a DTensor")
    return gradient


def _seen_gradient(form: Form | None, gradient: Tensor | None) -> Tensor | None:
    return gradient if form is None else form.wrap_gradient(gradient)


@direct_rule("_start_backward")
def _start_backward(op: Callable, arguments: dict) -> object:
    roots, inputs = arguments["roots"], arguments["inputs"]
    gradients = [_local_gradient(form, gradient) for form, gradient in zip(_forms(roots), arguments["gradients"])]
    return _run_op(op, {**arguments, "roots": local_of(roots), "gradients": gradients, "inputs": local_of(inputs)})


@direct_rule("gradient_of")
def _gradient_of(op: Callable, arguments: dict) -> DTensor | None:
    tensor = arguments["input"]
    return Form(tensor).wrap_gradient(_run_op(op, {**arguments, "input": tensor._local}))


class _SeenNode:
    """A tape node as a Function's own context sees it."""

    def __init__(self, node: _Node, context: "_LocalContext") -> None:
        self.node, self.context = node, context

    def _saved_tensors(self) -> tuple:
        return self.context._saved_on(self.node)

    def _zeros(self, output: int) -> Tensor | None:
        return _seen_gradient(self.context._outputs[output], self.node._zeros(output))


class _LocalContext:
    """A Function's context as the tape sees it."""

    def __init__(self, arguments: dict) -> None:
        self._own = arguments["context"]
        self._inputs, self._outputs, self._saved = [_forms(arguments[key]) for key in ("inputs", "outputs", "saved")]

    def __getattr__(self, name: str) -> object:
        return getattr(self._own, name)

    def _saved_on(self, node: _Node) -> tuple:
        return tuple([local if form is None else form.wrap(local) for form, local in zip(self._saved, node._saved_tensors())])

    def _run_backward(self, node: _Node, gradients: list) -> tuple:
        seen = [_seen_gradient(form, gradient) for form, gradient in zip(self._outputs, gradients)]
        results = self._own._run_backward(_SeenNode(node, self), seen)
        return tuple([_local_gradient(form, result) for form, result in zip(self._inputs, results)])


@direct_rule("_record_function")
def _record_function(op: Callable, arguments: dict) -> tuple:
    unwrapped = {key: local_of(arguments[key]) for key in ("inputs", "outputs", "saved", "dirty", "non_differentiable")}
    results = _run_op(op, {**arguments, **unwrapped, "context": _LocalContext(arguments)})
    outputs = []
    for output, before, after in zip(arguments["outputs"], unwrapped["outputs"], results):
        if not isinstance(output, DTensor):
            outputs.append(after if isinstance(output, Tensor) else output)
        else:
            outputs.append(output if after is before else DTensor._wrap(after, output.device_mesh, output.placements, output))
    return tuple(outputs)
