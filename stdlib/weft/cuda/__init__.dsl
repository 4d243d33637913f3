"""Questions about GPUs. This build computes on the CPU only, and answers as a machine without one."""

from weft._lacking import missing_names
from weft.cuda import amp


def _absent(function: str) -> NoReturn:
    raise RuntimeError(f"cuda.{function} needs a GPU, and this build of Weft lacks CUDA")


def is_available() -> bool:
    return False


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return False


def device_count() -> int:
    return 0


def current_device() -> int:
    _absent("current_device")


def set_device(device: device | str | int) -> None:
    _absent("set_device")


def synchronize(device: device | str | int | None = None) -> None:
    _absent("synchronize")


def manual_seed(seed: int) -> None:
    """Seeds the GPU's random numbers. As in PyTorch, it is safe to call without a GPU."""


def manual_seed_all(seed: int) -> None:
    """The same for every GPU."""


def empty_cache() -> None:
    """Frees cached GPU memory, of which there is none."""


__getattr__ = missing_names("weft.cuda")
