"""Adam and AdamW."""

import weft
from weft._lacking import refuse
from weft.optim.optimizer import Optimizer, require_not_negative


class Adam(Optimizer):
    """Steps scaled by running moments of the gradient. `foreach`, `capturable` and `fused` only tune PyTorch."""

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[dict],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        refuse(f"optim.{type(self).__name__}", differentiable=differentiable)
        require_not_negative(lr=lr, eps=eps, weight_decay=weight_decay)
        if len(betas) != 2 or not (0 <= betas[0] < 1 and 0 <= betas[1] < 1):
            raise ValueError(f"betas must be two numbers from 0 up to but not including 1, not {betas}")
        defaults = {
            "lr": lr,
            "betas": tuple(betas),
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "foreach": foreach,
            "capturable": capturable,
            "differentiable": differentiable,
            "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        }
        super().__init__(params, defaults)

    def _state_of(self, parameter: Tensor, amsgrad: bool) -> dict[str, Tensor]:
        state = self.state[parameter]
        if not state:
            state["step"] = weft.zeros((), dtype=weft.float32, device=parameter.device)
            for name in ("exp_avg", "exp_avg_sq", "max_exp_avg_sq") if amsgrad else ("exp_avg", "exp_avg_sq"):
                state[name] = weft.zeros_like(parameter)
        return state

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict) -> None:
        lr, decay, (beta1, beta2) = group["lr"], group["weight_decay"], group["betas"]
        state = self._state_of(parameter, group["amsgrad"])
        if group["maximize"]:
            gradient = -gradient
        if decay != 0:
            if group["decoupled_weight_decay"]:
                parameter.mul_(1 - lr * decay)
            else:
                gradient = gradient.add(parameter, alpha=decay)

        mean = state["exp_avg"].lerp_(gradient, 1 - beta1)
        square = state["exp_avg_sq"].mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        if group["amsgrad"]:
            square = state["max_exp_avg_sq"].copy_(weft.maximum(state["max_exp_avg_sq"], square))

        # The count stays a tensor, so one graph serves every step; 1 - beta**step would lose its digits in float32.
        # Both bias corrections are folded into two scalars, which leaves one root and one division for each element.
        step = state["step"].add_(1).double()
        correction = (1 - beta2**step).sqrt()
        rate = correction * lr / (beta1**step - 1)
        parameter.addcdiv_(mean * rate, square.sqrt().add_(correction * group["eps"]))


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameters directly and stays out of the moments."""

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[dict],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr,
            betas,
            eps,
            weight_decay,
            amsgrad,
            foreach=foreach,
            maximize=maximize,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=True,
        )
