"""Layers and losses as functions. All but the rarer ones below are native."""

from weft._functional import *

from weft._lacking import missing_names
from weft._native import Tensor, _expect, empty_like, zeros_like

relu_ = Tensor.relu_


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtype | None = None) -> Tensor:
    return softmax(-input, dim, dtype=dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    """A soft sample of a class. With `hard` it is one-hot, with the soft gradient. PyTorch has retired `eps`."""
    soft = ((logits - empty_like(logits).exponential_().log()) / tau).softmax(dim)
    if not hard:
        return soft
    return zeros_like(logits).scatter_(dim, soft.argmax(dim, keepdim=True), 1.0) - soft.detach() + soft


def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Normalizes each of `num_groups` runs of the channels in dimension 1, together with all later dimensions."""
    if input.dim() < 2 or num_groups <= 0 or not _expect(input.size(1) % num_groups == 0):
        raise RuntimeError(f"group_norm cannot divide dimension 1 of shape {input.shape} into {num_groups} groups")
    grouped = input.unflatten(1, (num_groups, input.size(1) // num_groups))
    y = layer_norm(grouped, grouped.shape[2:], eps=eps).flatten(1, 2)
    dtype = y.dtype  # autocast may have raised it
    per_channel = (input.size(1),) + (1,) * (input.dim() - 2)
    if weight is not None:
        y = y * weight.view(per_channel)
    if bias is not None:
        y = y + bias.view(per_channel)
    return y.to(dtype)


__getattr__ = missing_names("weft.nn.functional")
