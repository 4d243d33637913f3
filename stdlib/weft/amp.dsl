"""Mixed precision: matrix products in 16 bits, and everything delicate in float32."""

import functools

import weft
from weft._grad_scaler import GradScaler
from weft._lacking import missing_names
from weft._native import _modes

_MODE_FIELDS = {"cpu": "autocast_cpu", "cuda": "autocast_cuda"}


def _mode_field(device_type: str) -> str:
    if not isinstance(device_type, str):
        raise ValueError(f"autocast takes device_type as a str, not as a {type(device_type).__name__}")
    if device_type not in _MODE_FIELDS:
        raise RuntimeError(f"autocast works on 'cpu' and 'cuda', not on '{device_type}'")
    return _MODE_FIELDS[device_type]


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return getattr(_modes, _mode_field(device_type)) is not None


def get_autocast_dtype(device_type: str) -> dtype:
    """The dtype of the enclosing `autocast`, or else the device's usual one."""
    current = getattr(_modes, _mode_field(device_type))
    if current is not None:
        return current
    return weft.bfloat16 if device_type == "cpu" else weft.float16


class autocast:
    """A context or decorator within which products run in `dtype`. `cache_enabled` only tunes PyTorch's speed."""

    def __init__(
        self, device_type: str, dtype: dtype | None = None, enabled: bool = True, cache_enabled: bool | None = None
    ) -> None:
        self._field = _mode_field(device_type)
        self.device = device_type
        self.fast_dtype = get_autocast_dtype(device_type) if dtype is None else dtype
        present = device_type == "cpu" or weft.cuda.is_available()
        self._enabled = enabled and present and self.fast_dtype is not weft.float32
        if self._enabled and self.fast_dtype is not weft.bfloat16 and self.fast_dtype is not weft.float16:
            raise RuntimeError(f"autocast lowers to bfloat16 or float16, not to {self.fast_dtype}")
        # A stack, because one object may be entered again while it is open.
        self._outer = []

    def __enter__(self) -> autocast:
        self._outer.append(getattr(_modes, self._field))
        setattr(_modes, self._field, self.fast_dtype if self._enabled else None)
        return self

    def __exit__(self, *error: object) -> bool:
        setattr(_modes, self._field, self._outer.pop())
        return False

    def __call__(self, function: Callable) -> Callable:
        @functools.wraps(function)
        def with_autocast(*args: object, **kwargs: object) -> object:
            with self:
                return function(*args, **kwargs)

        return with_autocast


def custom_fwd(fwd: Callable | None = None, *, device_type: str, cast_inputs: dtype | None = None) -> Callable:
    """Decorates a Function's forward. With `cast_inputs`, it converts float tensors and runs with autocast off."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    def cast(value: object) -> object:
        if isinstance(value, (list, tuple)):
            return type(value)([cast(item) for item in value])
        eligible = weft.is_tensor(value) and value.is_floating_point() and value.dtype is not weft.float64
        return value.to(cast_inputs) if eligible and value.device.type == device_type else value

    @functools.wraps(fwd)
    def forward(ctx: object, *args: object) -> object:
        enabled = is_autocast_enabled(device_type)
        ctx._autocast = autocast(device_type, enabled=enabled and cast_inputs is None)
        with ctx._autocast:
            return fwd(ctx, *(cast(args) if enabled and cast_inputs is not None else args))

    return forward


def custom_bwd(bwd: Callable | None = None, *, device_type: str) -> Callable:
    """Decorates a Function's backward, so that it runs under the autocast of its `custom_fwd`."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: object, *gradients: object) -> object:
        with ctx._autocast:
            return bwd(ctx, *gradients)

    return backward


__getattr__ = missing_names("weft.amp")
