"""What all optimizers share: parameter groups, state for each parameter, and saving both."""

import copy
from collections import defaultdict

import weft
from weft.nn.module import clear_gradients


def require_not_negative(**settings: float) -> None:
    for name, value in settings.items():
        if not value >= 0:
            raise ValueError(f"{name} must be at least 0, not {value}")


class Optimizer:
    """`params` holds tensors, (name, tensor) pairs, or groups: dicts of "params" and settings of their own."""

    def __init__(self, params: Iterable[Tensor] | Iterable[dict], defaults: dict) -> None:
        if weft.is_tensor(params):
            raise TypeError("an optimizer takes an iterable of tensors or of groups, not one tensor")
        self.defaults, self.state, self.param_groups = defaults, defaultdict(dict), []
        groups = list(params)
        if not groups:
            raise ValueError("the optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def __getstate__(self) -> dict:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict) -> None:
        """Subclasses extend this to bring older saved state up to date."""
        self.__dict__.update(state)

    def add_param_group(self, param_group: dict) -> None:
        if not isinstance(param_group, dict):
            raise TypeError(f"a parameter group is a dict, not a {type(param_group).__name__}")
        params = param_group["params"]
        if isinstance(params, set):
            raise TypeError("parameters must come in a fixed order, so not as a set")
        params = [params] if weft.is_tensor(params) else list(params)
        if params and all([isinstance(entry, tuple) for entry in params]):
            param_group["param_names"], params = [name for name, _ in params], [tensor for _, tensor in params]
        taken = set(self._all_parameters())
        for parameter in params:
            if not weft.is_tensor(parameter):
                raise TypeError(f"an optimizer works on tensors, not on a {type(parameter).__name__}")
            if not parameter.is_leaf:
                raise ValueError("cannot optimize a tensor that is not a leaf")
            if parameter in taken:
                raise ValueError("a parameter appears in more than one group")
        param_group["params"] = params
        for name, value in self.defaults.items():
            param_group.setdefault(name, value)
        self.param_groups.append(param_group)

    def _all_parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            clear_gradients(group["params"], set_to_none)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        """Updates every parameter that has a gradient. `closure` computes the gradients, and returns the loss."""
        loss = None
        if closure is not None:
            with weft.enable_grad():
                loss = closure()
        with weft.no_grad():
            for group in self.param_groups:
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        self._update(parameter, parameter.grad, group)
        return loss

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict) -> None:
        raise NotImplementedError(f"the optimizer {type(self).__name__} has no step method")

    def state_dict(self) -> dict:
        """The state and the groups, with numbers in the place of parameters. Its tensors are the optimizer's own."""
        numbers = {}
        for number, parameter in enumerate(self._all_parameters()):
            numbers.setdefault(parameter, number)
        state = {(numbers[key] if weft.is_tensor(key) else key): value for key, value in self.state.items()}
        groups = [{**group, "params": [numbers[p] for p in group["params"]]} for group in self.param_groups]
        return {"state": state, "param_groups": groups}

    def load_state_dict(self, state_dict: dict) -> None:
        """Takes copies of the saved settings and state. Tensors get the device and dtype of their parameter."""
        saved_groups = state_dict["param_groups"]
        ours, theirs = [[len(group["params"]) for group in groups] for groups in (self.param_groups, saved_groups)]
        if ours != theirs:
            raise ValueError(f"the state dict has parameter groups of sizes {theirs}, and the optimizer {ours}")
        numbers = [number for group in saved_groups for number in group["params"]]
        parameters = dict(zip(numbers, self._all_parameters()))
        state = defaultdict(dict)
        for key, value in state_dict["state"].items():
            if key in parameters:
                state[parameters[key]] = _copy_for(parameters[key], value)
            else:
                state[key] = copy.deepcopy(value)
        groups = [
            {**self.defaults, **copy.deepcopy(saved), "params": group["params"]}
            for group, saved in zip(self.param_groups, saved_groups)
        ]
        self.__setstate__({"state": state, "param_groups": groups})

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines += [""] if number else []
            lines += [f"Parameter Group {number}"]
            lines += [f"    {key}: {group[key]}" for key in sorted(group) if key != "params"]
        return "\n".join(lines + [")"])


def _copy_for(parameter: Tensor, value: object, key: object = None) -> object:
    if weft.is_tensor(value):
        # A 16-bit float could not count steps for long.
        follows = key != "step" and value.is_floating_point() and parameter.is_floating_point()
        return value.detach().to(parameter.device, parameter.dtype if follows else value.dtype, copy=True)
    if isinstance(value, dict):
        return {name: _copy_for(parameter, item, name) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)([_copy_for(parameter, item) for item in value])
    return value
