"""GPUs: which there are, which one "cuda" stands for, and their memory. Each has one stream, which scripts do not see."""

from dataclasses import dataclass

from weft._lacking import missing_names
from weft._native import (
    _gpu_count,
    _gpu_empty_cache,
    _gpu_index,
    _gpu_properties,
    _gpu_reset_peak,
    _gpu_synchronize,
    _gpu_usage,
    _modes,
)
from weft._native import get_rng_state as _get_rng_state
from weft._native import manual_seed as _manual_seed
from weft._native import set_rng_state as _set_rng_state
from weft.cuda import amp

OutOfMemoryError = MemoryError
_has_chosen = False


def device_count() -> int:
    return _gpu_count()


def is_available() -> bool:
    return _gpu_count() > 0


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Every GPU that Weft runs on has bfloat16."""
    return is_available()


def current_device() -> int:
    return _gpu_index(None)


def set_device(device: weft.device | str | int) -> None:
    """Makes "cuda" stand for that GPU. A negative number changes nothing."""
    global _has_chosen
    if not (isinstance(device, int) and device < 0):
        _modes.current_gpu, _has_chosen = _gpu_index(device), True


class device:
    """A context in which "cuda" stands for that GPU."""

    def __init__(self, device: weft.device | str | int) -> None:
        self.device = device

    def __enter__(self) -> None:
        self.outer = _modes.current_gpu
        set_device(self.device)

    def __exit__(self, *error: object) -> None:
        _modes.current_gpu = self.outer


def synchronize(device: weft.device | str | int | None = None) -> None:
    """Waits until the GPU has done all that it was given."""
    _gpu_synchronize(device)


def manual_seed(seed: int) -> None:
    """One random state serves all devices, so this is `weft.manual_seed`. As in PyTorch, it does nothing without a GPU."""
    if is_available():
        _manual_seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: weft.device | str | int = "cuda") -> Tensor:
    return _get_rng_state()


def set_rng_state(new_state: Tensor, device: weft.device | str | int = "cuda") -> None:
    _set_rng_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    return [_get_rng_state() for _ in range(_gpu_count())]


def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    for state in new_states:
        _set_rng_state(state)


@dataclass(frozen=True)
class _Properties:
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def get_device_properties(device: weft.device | str | int | None = None) -> _Properties:
    return _Properties(*_gpu_properties(device))


def get_device_name(device: weft.device | str | int | None = None) -> str:
    return _gpu_properties(device)[0]


def get_device_capability(device: weft.device | str | int | None = None) -> tuple[int, int]:
    return _gpu_properties(device)[1:3]


def empty_cache() -> None:
    """Gives the driver back the current GPU's cached memory."""
    if is_available():
        _gpu_empty_cache(None)


def memory_allocated(device: weft.device | str | int | None = None) -> int:
    """The bytes of tensors, and of the temporaries that graphs share."""
    return _gpu_usage(device)[0] if is_available() else 0


def max_memory_allocated(device: weft.device | str | int | None = None) -> int:
    return _gpu_usage(device)[1] if is_available() else 0


def memory_reserved(device: weft.device | str | int | None = None) -> int:
    return _gpu_usage(device)[2] if is_available() else 0


def reset_peak_memory_stats(device: weft.device | str | int | None = None) -> None:
    _gpu_reset_peak(device)


__getattr__ = missing_names("weft.cuda")
