"""Learning-rate schedules. Their arithmetic is on plain numbers, which a compiled step takes as run-time values."""

import math

import weft
from weft._lacking import missing_names
from weft.optim.optimizer import Optimizer


def _own(rate: float | Tensor) -> float | Tensor:
    """A rate that is a tensor is written in place, so whatever remembers one needs a copy."""
    return rate.clone() if weft.is_tensor(rate) else rate


class LRScheduler:
    """Sets each group's "lr" to what a subclass's `get_lr` gives for `last_epoch`, the number of steps so far."""

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"a schedule takes an Optimizer, not a {type(optimizer).__name__}")
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", _own(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError("to resume from last_epoch, every parameter group needs an 'initial_lr'")
        self.optimizer, self.last_epoch = optimizer, last_epoch
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self._start()

    def _start(self) -> None:
        self.step()

    def get_lr(self) -> list[float]:
        raise NotImplementedError(f"the schedule {type(self).__name__} has no get_lr method")

    def get_last_lr(self) -> list[float]:
        return list(self._last_lr)

    def step(self, epoch: int | None = None) -> None:
        """Moves on by one step, or jumps to `epoch`."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        jumps = epoch is not None and hasattr(self, "_get_closed_form_lr")
        self._set_rates(self._get_closed_form_lr() if jumps else self.get_lr())

    def _set_rates(self, rates: list[float]) -> None:
        self._last_lr = [_own(rate) for rate in rates]
        for group, rate in zip(self.optimizer.param_groups, self._last_lr):
            group["lr"] = group["lr"].fill_(rate) if weft.is_tensor(group["lr"]) else rate

    def state_dict(self) -> dict:
        return {name: value for name, value in self.__dict__.items() if name != "optimizer"}

    def load_state_dict(self, state_dict: dict) -> None:
        self.__dict__.update(state_dict)


_LRScheduler = LRScheduler


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(step)`. It takes one function, or one for each group."""

    def __init__(self, optimizer: Optimizer, lr_lambda: Callable | Sequence[Callable], last_epoch: int = -1) -> None:
        count = len(optimizer.param_groups)
        self.lr_lambdas = list(lr_lambda) if isinstance(lr_lambda, (list, tuple)) else [lr_lambda] * count
        if len(self.lr_lambdas) != count:
            raise ValueError(f"LambdaLR got {len(self.lr_lambdas)} functions for {count} parameter groups")
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [base * factor(self.last_epoch) for base, factor in zip(self.base_lrs, self.lr_lambdas)]

    def state_dict(self) -> dict:
        """Functions are left out. Of a callable object, the attributes that are numbers or text are kept."""
        return {**super().state_dict(), "lr_lambdas": [_plain_attributes(factor) for factor in self.lr_lambdas]}

    def load_state_dict(self, state_dict: dict) -> None:
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})
        for factor, attributes in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            for name, value in (attributes or {}).items():
                setattr(factor, name, value)


def _plain_attributes(factor: Callable) -> dict | None:
    if hasattr(factor, "__name__"):
        return None
    return {name: value for name, value in vars(factor).items() if isinstance(value, (bool, int, float, str))}


class CosineAnnealingLR(LRScheduler):
    """Half a cosine wave, from the first rate down to `eta_min` in `T_max` steps, and then up again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _height(self, step: int) -> float:
        return (1 + math.cos(math.pi * step / self.T_max)) / 2

    def _start(self) -> None:
        self.last_epoch += 1
        self._set_rates([group["lr"] for group in self.optimizer.param_groups])

    def _get_closed_form_lr(self) -> list[float]:
        return [self.eta_min + (base - self.eta_min) * self._height(self.last_epoch) for base in self.base_lrs]

    def get_lr(self) -> list[float]:
        """Scales the current rates, so that a change made by hand or by another schedule carries on."""
        # At the bottom of the wave there is nothing left to scale. Products choose, since an exported step cannot branch here.
        bottom = int((self.last_epoch - 1) % (2 * self.T_max) == self.T_max)
        ratio = self._height(self.last_epoch) / (self._height(self.last_epoch - 1) + bottom)
        return [
            bottom * (group["lr"] + (base - self.eta_min) * (1 - self._height(1)))
            + (1 - bottom) * (self.eta_min + (group["lr"] - self.eta_min) * ratio)
            for group, base in zip(self.optimizer.param_groups, self.base_lrs)
        ]


__getattr__ = missing_names("weft.optim.lr_scheduler")
