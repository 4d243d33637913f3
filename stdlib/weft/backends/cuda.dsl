"""Flags for CUDA's products and attention kernels."""

from contextlib import nullcontext

from weft._native import _gpu_count, _modes


class _MatmulFlags:
    allow_bf16_reduced_precision_reduction = True
    allow_fp16_reduced_precision_reduction = True
    _fp32_precision = "none"

    @property
    def allow_tf32(self) -> bool:
        return _modes.allows_tf32

    @allow_tf32.setter
    def allow_tf32(self, allowed: bool) -> None:
        _modes.allows_tf32 = bool(allowed)

    @property
    def fp32_precision(self) -> str:
        return self._fp32_precision

    @fp32_precision.setter
    def fp32_precision(self, precision: str) -> None:
        self._fp32_precision = precision
        self.allow_tf32 = precision == "tf32"


matmul = _MatmulFlags()


def is_built() -> bool:
    return _gpu_count() > 0


def sdp_kernel(
    enable_flash: bool = True, enable_math: bool = True, enable_mem_efficient: bool = True, enable_cudnn: bool = True
) -> nullcontext:
    return nullcontext()


def _choose_attention_kernel(enabled: bool) -> None:
    """Weft has one attention kernel, so there is nothing to choose."""


enable_cudnn_sdp = enable_flash_sdp = enable_math_sdp = enable_mem_efficient_sdp = _choose_attention_kernel
