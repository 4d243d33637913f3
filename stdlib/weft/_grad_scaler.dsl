"""Loss scaling, which keeps small float16 gradients from becoming zero."""

import weft


class GradScaler:
    """Skips a step whose gradients overflow and lowers the scale; raises it after `growth_interval` good steps in a row.

    As in PyTorch, it is disabled where its device is absent. `step` reads whether to skip, so it breaks a graph.
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        self._enabled = enabled and (device != "cuda" or weft.cuda.is_available())
        if self._enabled and not (growth_factor > 1 and backoff_factor < 1):
            raise AssertionError("GradScaler needs a growth factor above 1 and a backoff factor below 1")
        # A tensor, so that a float16 loss is scaled in float32. One element on the CPU goes with any device.
        self._scale = weft.tensor(init_scale, dtype=weft.float32, device="cpu")
        self._growth_factor, self._backoff_factor, self._growth_interval = growth_factor, backoff_factor, growth_interval
        self._good_steps = 0
        # Since the last update: for each unscaled optimizer, whether each of its gradients is finite; and those that stepped.
        self._finite, self._stepped = {}, []

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._scale.item() if self._enabled else 1.0

    def scale(self, outputs: Tensor | Iterable[Tensor]) -> Tensor | Iterable[Tensor]:
        if not self._enabled:
            return outputs
        if weft.is_tensor(outputs):
            return outputs * self._scale
        scaled = [self.scale(output) for output in outputs]
        return tuple(scaled) if isinstance(outputs, tuple) else scaled

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divides the gradients by the scale, as clipping needs. `step` does this if nobody has."""
        if not self._enabled:
            return
        if optimizer in self._finite:
            raise RuntimeError("unscale_() or step() has already been called on this optimizer since the last update()")
        gradients = [p.grad for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
        if any([gradient.dtype is weft.float16 for gradient in gradients]):
            raise ValueError("Attempting to unscale FP16 gradients: keep the parameters in float32")
        with weft.no_grad():
            self._finite[optimizer] = [gradient.isfinite().all() for gradient in gradients]
            inverse = self._scale.double().reciprocal().float()
            for gradient in gradients:
                gradient.mul_(inverse)

    def step(self, optimizer: Optimizer, *args: object, **kwargs: object) -> object:
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("an enabled GradScaler cannot step with a closure")
        if optimizer in self._stepped:
            raise RuntimeError("step() has already been called since the last update()")
        if optimizer not in self._finite:
            self.unscale_(optimizer)
        self._stepped.append(optimizer)
        return optimizer.step(*args, **kwargs) if self._is_finite(optimizer) else None

    def update(self, new_scale: float | Tensor | None = None) -> None:
        if not self._enabled:
            return
        if new_scale is not None:
            self._scale = self._scale.new_tensor(float(new_scale))
        elif not self._finite:
            raise AssertionError("update() needs a step() or an unscale_() since the last update()")
        elif not all([self._is_finite(optimizer) for optimizer in self._finite]):
            self._scale, self._good_steps = self._scale * self._backoff_factor, 0
        elif self._good_steps + 1 == self._growth_interval:
            grown = self._scale * self._growth_factor
            self._scale, self._good_steps = grown.where(grown.isfinite(), self._scale), 0
        else:
            self._good_steps += 1
        self._finite, self._stepped = {}, []

    def _is_finite(self, optimizer: Optimizer) -> bool:
        flags = self._finite[optimizer]
        return not flags or weft.stack([flag.to(flags[0].device) for flag in flags]).all().item()

    def state_dict(self) -> dict:
        if not self._enabled:
            return {}
        return {
            "scale": self.get_scale(),
            "growth_factor": self._growth_factor,
            "backoff_factor": self._backoff_factor,
            "growth_interval": self._growth_interval,
            "_growth_tracker": self._good_steps,
        }

    def load_state_dict(self, state_dict: dict) -> None:
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("the state dict is empty, perhaps because it was saved from a disabled GradScaler")
        self._scale = self._scale.new_tensor(state_dict["scale"])
        self._growth_factor, self._backoff_factor = state_dict["growth_factor"], state_dict["backoff_factor"]
        self._growth_interval, self._good_steps = state_dict["growth_interval"], state_dict["_growth_tracker"]
