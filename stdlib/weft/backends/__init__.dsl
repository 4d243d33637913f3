"""Flags that tune PyTorch's libraries. Scripts may set them, and no CPU result depends on them."""

from weft._lacking import missing_names
from weft.backends import cuda, cudnn, mkldnn, mps

fp32_precision = "none"
_precision = "highest"


def set_float32_matmul_precision(precision: str) -> None:
    """Anything below "highest" lets a GPU round the inputs of float32 products to TF32."""
    global _precision
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"the precision is 'highest', 'high' or 'medium', not {precision!r}")
    _precision = precision
    cuda.matmul.allow_tf32 = precision != "highest"


def get_float32_matmul_precision() -> str:
    if not cuda.matmul.allow_tf32:
        return "highest"
    return "high" if _precision == "highest" else _precision


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Every kernel of Weft's repeats bit for bit, so there is nothing to switch."""


__getattr__ = missing_names("weft.backends")
