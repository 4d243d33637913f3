"""The state of a model and its optimizers under names that do not depend on how they are wrapped, sharded or staged."""

from dataclasses import dataclass

import weft
from weft._lacking import missing_names, refuse
from weft.distributed._shards import sharded_like, whole_of
from weft.distributed.checkpoint import _format
from weft.distributed.checkpoint._team import Team
from weft.nn.parallel import DistributedDataParallel

Optimizers = weft.optim.Optimizer  # or several, in any iterable


@dataclass
class StateDictOptions:
    """With both `full_state_dict` and `cpu_offload`, only rank 0 gets a state. The others get an empty dict."""

    full_state_dict: bool = False
    cpu_offload: bool = False
    ignore_frozen_params: bool = False
    keep_submodule_prefixes: bool = True
    strict: bool = True
    broadcast_from_rank0: bool = False
    flatten_optimizer_state_dict: bool = False

    def __post_init__(self) -> None:
        refuse("StateDictOptions", keep_submodule_prefixes=not self.keep_submodule_prefixes)
        if self.broadcast_from_rank0 and not self.full_state_dict:
            raise ValueError("broadcast_from_rank0 needs full_state_dict=True")


def get_model_state_dict(model: Module, *, submodules: None = None, options: StateDictOptions | None = None) -> dict:
    refuse("get_model_state_dict", submodules=submodules is not None)
    options = options or StateDictOptions()
    parameters = model.named_parameters(remove_duplicate=False)
    dropped = {key for key, p in parameters if options.ignore_frozen_params and not p.requires_grad}
    state = {_plain_name(model, key): value for key, value in model.state_dict().items() if key not in dropped}
    return _exported(state, options)


def get_optimizer_state_dict(
    model: Module, optimizers: Optimizers, *, submodules: None = None, options: StateDictOptions | None = None
) -> dict:
    """An optimizer with no state yet first takes a step that moves nothing, so that a load has tensors to fill."""
    refuse("get_optimizer_state_dict", submodules=submodules is not None)
    options, state, groups = options or StateDictOptions(), {}, []
    for optimizer in _as_list(optimizers):
        _start(optimizer)
        names, own = _parameter_names(model, optimizer), optimizer.state_dict()
        state.update({names[number]: dict(entry) for number, entry in own["state"].items()})
        groups += [{**group, "params": [names[number] for number in group["params"]]} for group in own["param_groups"]]
    if options.flatten_optimizer_state_dict:
        return _exported(_flattened(state, groups), options)
    return _exported({"state": state, "param_groups": groups} if groups else {}, options)


def get_state_dict(
    model: Module, optimizers: Optimizers, *, submodules: None = None, options: StateDictOptions | None = None
) -> tuple[dict, dict]:
    weights = get_model_state_dict(model, submodules=submodules, options=options)
    return weights, get_optimizer_state_dict(model, optimizers, options=options)


def set_model_state_dict(model: Module, model_state_dict: dict, *, options: StateDictOptions | None = None) -> object:
    """Returns the missing and unexpected keys. A whole tensor is cut as its parameter is."""
    options, current = options or StateDictOptions(), model.state_dict()
    keys, state = {_plain_name(model, key): key for key in current}, {}
    received = _Source(model_state_dict, options)
    for name, value in received.state.items():
        key = keys.get(name, name)
        state[key] = received.fetch(value, current.get(key))
    is_hollow = any([weft.is_tensor(value) and value.device.type == "meta" for value in current.values()])
    return model.load_state_dict(state, strict=options.strict, assign=is_hollow)


def set_optimizer_state_dict(
    model: Module, optimizers: Optimizers, optim_state_dict: dict, *, options: StateDictOptions | None = None
) -> None:
    options = options or StateDictOptions()
    received = _Source(optim_state_dict, options)
    for optimizer in _as_list(optimizers):
        names, saved = _parameter_names(model, optimizer), received.state
        if "param_groups" not in saved:
            saved = _unflattened(saved)
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        state = {
            number: {field: received.fetch(value, parameter) for field, value in saved["state"][name].items()}
            for number, (name, parameter) in enumerate(zip(names, parameters))
            if name in saved["state"]
        }
        groups = [_settings_for(group, names, saved["param_groups"]) for group in optimizer.state_dict()["param_groups"]]
        optimizer.load_state_dict({"state": state, "param_groups": groups})


def set_state_dict(
    model: Module,
    optimizers: Optimizers,
    *,
    model_state_dict: dict,
    optim_state_dict: dict,
    options: StateDictOptions | None = None,
) -> object:
    set_optimizer_state_dict(model, optimizers, optim_state_dict, options=options)
    return set_model_state_dict(model, model_state_dict, options=options)


def _as_list(optimizers: Optimizers) -> list[Optimizer]:
    return [optimizers] if isinstance(optimizers, weft.optim.Optimizer) else list(optimizers)


def _plain_name(module: Module, key: str) -> str:
    """`key` without the "module" that DistributedDataParallel adds."""
    kept = []
    for part in key.split("."):
        if not (isinstance(module, DistributedDataParallel) and part == "module"):
            kept.append(part)
        module = None if module is None else module._modules.get(part)
    return ".".join(kept)


def _parameter_names(model: Module, optimizer: Optimizer) -> list[str]:
    """By the numbers that the optimizer's own state dict uses."""
    names = {parameter: _plain_name(model, key) for key, parameter in model.named_parameters()}
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    if not all([parameter in names for parameter in parameters]):
        raise ValueError("the optimizer has a parameter that the model lacks: make the optimizer after sharding the model")
    return [names[parameter] for parameter in parameters]


def _start(optimizer: Optimizer) -> None:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    if any(optimizer.state.values()) or any([parameter.grad is not None for parameter in parameters]):
        return
    rates = [(group, group["lr"]) for group in optimizer.param_groups if "lr" in group]
    try:
        for group, rate in rates:
            group["lr"] = rate * 0
        for parameter in parameters:
            if parameter.requires_grad:
                parameter.grad = weft.zeros_like(parameter)
        optimizer.step()
    finally:
        for group, rate in rates:
            group["lr"] = rate
        optimizer.zero_grad()


def _settings_for(group: dict, names: list[str], saved_groups: list[dict]) -> dict:
    """`group` with the settings of the saved group that has its parameters."""
    wanted = {names[number] for number in group["params"]}
    for saved in saved_groups if wanted else [group]:
        if not wanted or not wanted.isdisjoint(saved["params"]):
            return {**saved, **{key: group[key] for key in ("params", "param_names") if key in group}}
    raise KeyError(f"the optimizer's state dict has no group with '{next(iter(wanted))}'")


def _flattened(state: dict, groups: list[dict]) -> dict:
    flat = {f"state.{name}.{field}": value for name, entry in state.items() for field, value in entry.items()}
    for group in groups:
        settings = [(field, value) for field, value in group.items() if field not in ("params", "param_names")]
        flat.update({f"param_groups.{name}.{field}": value for name in group["params"] for field, value in settings})
    return flat


def _unflattened(flat: dict) -> dict:
    tables = {"state": {}, "param_groups": {}}
    for key, value in flat.items():
        table, _, rest = key.partition(".")
        name, _, field = rest.rpartition(".")
        tables.setdefault(table, {}).setdefault(name, {})[field] = value
    groups = [{**settings, "params": [name]} for name, settings in tables["param_groups"].items()]
    return {"state": tables["state"], "param_groups": groups}


def _map(value: object, convert: Callable[[object], object], kind: type) -> object:
    if isinstance(value, dict):
        return {key: _map(item, convert, kind) for key, item in value.items()}
    if isinstance(value, list):
        return [_map(item, convert, kind) for item in value]
    return convert(value) if isinstance(value, kind) else value


def _exported(state: dict, options: StateDictOptions) -> dict:
    keeps = not (options.full_state_dict and options.cpu_offload) or weft.distributed.get_rank() == 0

    def export(tensor: Tensor) -> Tensor | None:
        tensor = whole_of(tensor) if options.full_state_dict else tensor
        return None if not keeps else tensor.cpu() if options.cpu_offload else tensor

    exported = _map(state, export, weft.Tensor)
    return exported if keeps else {}


class _Source:
    """A state that was passed in. Under `broadcast_from_rank0` it is rank 0's, whose tensors travel one at a time."""

    def __init__(self, state: dict, options: StateDictOptions) -> None:
        self.state, self.tensors, self.team = state, [], Team(None)
        if options.broadcast_from_rank0:
            outline = self.team.run_on_first("broadcast the state", self._outline)
            self.state = _format.decode(outline)

    def _outline(self) -> object:
        def describe(tensor: Tensor) -> tuple:
            self.tensors.append(tensor.detach())
            return _REMOTE, len(self.tensors) - 1, tensor.dtype, list(tensor.shape)

        return _format.encode(_map(self.state, describe, weft.Tensor), "the state")

    def fetch(self, value: object, target: object) -> object:
        if isinstance(value, tuple) and value[:1] == (_REMOTE,):
            _, number, dtype, shape = value
            room = self.tensors[number].cpu() if self.tensors else weft.empty(shape, dtype=dtype, device="cpu")
            value = weft.collectives.broadcast(room)
        alike = weft.is_tensor(value) and weft.is_tensor(target) and value.shape == target.shape
        return sharded_like(value, target) if alike else value


_REMOTE = "a tensor on rank 0"

__getattr__ = missing_names("weft.distributed.checkpoint.state_dict")
