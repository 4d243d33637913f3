"""Gradient clipping. `foreach` only tunes PyTorch's speed."""

import weft
from weft._lacking import missing_names
from weft._native import _Wrapper


def _as_list(tensors: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [tensors] if weft.is_tensor(tensors) else list(tensors)


def _local(tensor: Tensor) -> Tensor:
    return tensor._local if isinstance(tensor, _Wrapper) else tensor


def _gradients(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [parameter.grad for parameter in _as_list(parameters) if parameter.grad is not None]


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of all the tensors' elements, as if they were one vector."""
    tensors, order = _as_list(tensors), float(norm_type)
    if not tensors:
        return weft.tensor(0.0)
    spread = [tensor for tensor in tensors if isinstance(tensor, _Wrapper)]
    with weft.no_grad():
        if spread:
            total = spread[0]._total_norm(tensors, order)
        else:
            total = weft.stack([tensor.norm(order).to(tensors[0].device) for tensor in tensors]).norm(order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(f"the total norm of order {order} is non-finite, so the gradients cannot be clipped")
    return total


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scales all gradients alike so that their total norm is at most `max_norm`. Returns the norm that they had."""
    parameters = _as_list(parameters)
    total = get_total_norm(_gradients(parameters), norm_type, error_if_nonfinite)
    clip_grads_with_norm_(parameters, max_norm, total)
    return total


def clip_grads_with_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Clips by a norm that is known already, such as one over all the stages of a pipeline."""
    with weft.no_grad():
        # Multiplying by 1 costs less than the graph break that a test of the norm would be.
        total_norm = total_norm.full_tensor() if isinstance(total_norm, _Wrapper) else total_norm
        factor = (max_norm / (total_norm + 1e-6)).clamp(max=1.0)
        for gradient in _gradients(parameters):
            _local(gradient).mul_(factor.to(gradient.device))


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None) -> None:
    with weft.no_grad():
        for gradient in _gradients(parameters):
            gradient.clamp_(-clip_value, clip_value)


__getattr__ = missing_names("weft.nn.utils")
