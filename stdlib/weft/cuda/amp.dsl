"""PyTorch's older spellings of `weft.amp` for CUDA."""

import weft.amp


def autocast(enabled: bool = True, dtype: dtype = weft.float16, cache_enabled: bool = True) -> weft.amp.autocast:
    return weft.amp.autocast("cuda", dtype, enabled, cache_enabled)


def GradScaler(*args: object, **kwargs: object) -> weft.amp.GradScaler:
    return weft.amp.GradScaler("cuda", *args, **kwargs)
