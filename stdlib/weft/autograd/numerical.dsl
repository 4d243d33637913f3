"""Checking gradients against finite differences."""

from typing import Any, Callable

from weft._native import Tensor, allclose, arange, stack, zeros_like
from weft.autograd.engine import grad


class GradcheckError(RuntimeError):
    pass


def _float_outputs(fn: Callable, inputs: tuple) -> list[Tensor]:
    result = fn(*inputs)
    outputs = result if isinstance(result, (tuple, list)) else (result,)
    return [output for output in outputs if isinstance(output, Tensor) and output.is_floating_point()]


def _unit(like: Tensor, position: int) -> Tensor:
    return (arange(like.numel(), device=like.device) == position).to(like.dtype).view(like.shape)


def _numerical(fn: Callable, inputs: tuple, source: Tensor, eps: float) -> list[Tensor]:
    """For each output, a matrix with a row for each element of `source`."""
    original, rows = source.detach().clone(), []
    try:
        for position in range(source.numel()):
            sides = []
            for step in (eps, -eps):
                source.data.copy_(original + _unit(source, position) * step)
                sides.append([output.detach().double().flatten().clone() for output in _float_outputs(fn, inputs)])
            rows.append([(above - below) / (2 * eps) for above, below in zip(*sides)])
    finally:
        source.data.copy_(original)
    return [stack(column) for column in zip(*rows)]


def _analytical(output: Tensor, source: Tensor) -> Tensor:
    columns = []
    for position in range(output.numel()):
        found = None
        if output.requires_grad:
            (found,) = grad(output, source, _unit(output, position), retain_graph=True, allow_unused=True)
        columns.append((zeros_like(source) if found is None else found).double().flatten())
    return stack(columns, 1)


def gradcheck(
    func: Callable,
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    fast_mode: bool = False,
) -> bool:
    """Compares every gradient of `func` at `inputs`, which should be float64, with a central difference.

    `fast_mode` and `nondet_tol` relax checks of PyTorch's: this one is always whole, and Weft's gradients always repeat.
    """
    inputs = (inputs,) if isinstance(inputs, Tensor) else tuple(inputs)
    sources = [(i, x) for i, x in enumerate(inputs) if isinstance(x, Tensor) and x.requires_grad]
    if not sources:
        raise ValueError("gradcheck expects at least one input tensor to require gradient")
    for i, source in sources:
        differences = _numerical(func, inputs, source, eps)
        for j, (output, numerical) in enumerate(zip(_float_outputs(func, inputs), differences)):
            if output.numel() == 0 or allclose(analytical := _analytical(output, source), numerical, rtol=rtol, atol=atol):
                continue
            if not raise_exception:
                return False
            raise GradcheckError(
                f"Jacobian mismatch for output {j} with respect to input {i},\nnumerical:{numerical}\nanalytical:{analytical}"
            )
    return True


def gradgradcheck(func: Callable, inputs: Any, grad_outputs: Any = None, **options: Any) -> bool:
    """Runs `gradcheck` on the gradient of `func`."""
    inputs = (inputs,) if isinstance(inputs, Tensor) else tuple(inputs)
    if grad_outputs is None:
        outputs = [y for y in _float_outputs(func, inputs) if y.requires_grad]
        grad_outputs = [(arange(y.numel()) + 1.0).sin().to(y).view(y.shape).requires_grad_() for y in outputs]
    grad_outputs = (grad_outputs,) if isinstance(grad_outputs, Tensor) else tuple(grad_outputs)

    def gradients(*args: Any) -> tuple:
        own, upstream = args[: len(inputs)], args[len(inputs) :]
        outputs = [y for y in _float_outputs(func, own) if y.requires_grad]
        sources = [x for x in own if isinstance(x, Tensor) and x.requires_grad]
        return grad(outputs, sources, upstream, create_graph=True, allow_unused=True)

    return gradcheck(gradients, inputs + grad_outputs, **options)
