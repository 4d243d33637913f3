"""Flags for CUDA's products and attention kernels."""

from contextlib import nullcontext


class _MatmulFlags:
    allow_tf32 = False
    fp32_precision = "none"
    allow_bf16_reduced_precision_reduction = True
    allow_fp16_reduced_precision_reduction = True


matmul = _MatmulFlags()


def is_built() -> bool:
    return False


def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> nullcontext:
    return nullcontext()


def _choose_attention_kernel(enabled: bool) -> None:
    """Weft has one attention kernel, so there is nothing to choose."""


enable_cudnn_sdp = enable_flash_sdp = enable_math_sdp = enable_mem_efficient_sdp = _choose_attention_kernel
