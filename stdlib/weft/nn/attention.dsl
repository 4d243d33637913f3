"""Choosing among PyTorch's attention kernels. Weft has one, so the choice changes nothing."""

from contextlib import nullcontext

from weft._lacking import missing_names


class SDPBackend:
    MATH, FLASH_ATTENTION, EFFICIENT_ATTENTION, CUDNN_ATTENTION = range(4)


def sdpa_kernel(backends: int | list[int], set_priority: bool = False) -> nullcontext:
    return nullcontext()


__getattr__ = missing_names("weft.nn.attention")
