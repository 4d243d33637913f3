"""Moving a module's tensors to and from a state dict."""

import weft
from weft._native import Parameter

_EXTRA_STATE = "_extra_state"


class IncompatibleKeys:
    """What `load_state_dict` found missing or unexpected. It unpacks as a pair."""

    def __init__(self, missing_keys: list[str], unexpected_keys: list[str]) -> None:
        self.missing_keys, self.unexpected_keys = missing_keys, unexpected_keys

    def __iter__(self) -> Iterator[list[str]]:
        return iter((self.missing_keys, self.unexpected_keys))

    def __getitem__(self, index: int) -> list[str]:
        return (self.missing_keys, self.unexpected_keys)[index]

    def __len__(self) -> int:
        return 2

    def __repr__(self) -> str:
        if not self.missing_keys and not self.unexpected_keys:
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


def _own_tensors(module: Module) -> dict[str, Tensor]:
    skipped = module._non_persistent_buffers_set
    tensors = {**module._parameters, **module._buffers}
    return {name: tensor for name, tensor in tensors.items() if tensor is not None and name not in skipped}


def collect(module: Module, destination: dict, prefix: str, keep_vars: bool) -> dict:
    for hook in list(module._state_dict_pre_hooks.values()):
        hook(module, prefix, keep_vars)
    module._save_to_state_dict(destination, prefix, keep_vars)
    for name, child in module._modules.items():
        if child is not None:
            child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
    for hook, may_replace in list(module._state_dict_hooks.values()):
        result = hook(module, destination, prefix, {})
        if result is not None:
            if not may_replace:
                raise RuntimeError("a state_dict post-hook must change the dict in place and return None")
            destination = result
    return destination


def save_own(module: Module, destination: dict, prefix: str, keep_vars: bool) -> None:
    for name, tensor in _own_tensors(module).items():
        destination[prefix + name] = tensor if keep_vars else tensor.detach()
    if hasattr(type(module), "get_extra_state"):
        destination[prefix + _EXTRA_STATE] = module.get_extra_state()


def load(module: Module, state_dict: dict, strict: bool, assign: bool) -> IncompatibleKeys:
    if not hasattr(state_dict, "keys"):
        raise TypeError(f"load_state_dict takes a dict, not a {type(state_dict).__name__}")
    report, errors = IncompatibleKeys([], []), []
    # Hooks may rename keys, and the caller's dict must stay as it was.
    _load_tree(module, {key: state_dict[key] for key in state_dict.keys()}, "", assign, report, errors)
    for kind, keys in (("Unexpected", report.unexpected_keys), ("Missing", report.missing_keys)):
        if strict and keys:
            errors.insert(0, f"{kind} key(s) in state_dict: " + ", ".join([f'"{key}"' for key in keys]))
    if errors:
        raise RuntimeError("\n  ".join([f"Error(s) in loading state_dict for {type(module).__name__}:", *errors]))
    return report


def _load_tree(module: Module, state: dict, prefix: str, assign: bool, report: IncompatibleKeys, errors: list) -> None:
    metadata = {"assign_to_params_buffers": True} if assign else {}
    module._load_from_state_dict(state, prefix, metadata, True, report.missing_keys, report.unexpected_keys, errors)
    # Sorted once, so that a module of many children does not search all keys for each.
    keys_by_child = {}
    for key in state if module._modules else ():
        keys_by_child.setdefault(key[len(prefix) :].partition(".")[0], []).append(key)
    for name, child in module._modules.items():
        if child is not None:
            path = f"{prefix}{name}."
            part = {key: state[key] for key in keys_by_child.get(name.partition(".")[0], ()) if key.startswith(path)}
            _load_tree(child, part, path, assign, report, errors)
    for hook in list(module._load_state_dict_post_hooks.values()):
        hook(module, report)


def load_own(
    module: Module,
    state_dict: dict,
    prefix: str,
    local_metadata: dict,
    strict: bool,
    missing_keys: list[str],
    unexpected_keys: list[str],
    error_msgs: list[str],
) -> None:
    arguments = (state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
    for hook, with_module in list(module._load_state_dict_pre_hooks.values()):
        hook(module, *arguments) if with_module else hook(*arguments)

    names = list(_own_tensors(module)) + ([_EXTRA_STATE] if hasattr(type(module), "set_extra_state") else [])
    assign = local_metadata.get("assign_to_params_buffers", False)
    for name in names:
        key = prefix + name
        if key not in state_dict:
            missing_keys.extend([key] if strict else [])
        elif name == _EXTRA_STATE:
            module.set_extra_state(state_dict[key])
        elif problem := _load_tensor(module, name, state_dict[key], key, assign):
            error_msgs.append(problem)

    for key in state_dict if strict else ():
        if key.startswith(prefix):
            name, dot, _ = key[len(prefix) :].partition(".")
            if name not in (module._modules if dot else names):
                unexpected_keys.append(key)


def _load_tensor(module: Module, name: str, value: object, key: str, assign: bool) -> str | None:
    """Returns what is wrong, if anything."""
    target = getattr(module, name)
    if not weft.is_tensor(value):
        return f"{key} must be a tensor, not a {type(value).__name__}"
    if value.shape != target.shape:
        return f"size mismatch for {key}: the state dict has {list(value.shape)}, and the module {list(target.shape)}"
    if not assign:
        if target.device.type == "meta" and value.device.type != "meta":
            return f"{key} is on meta, where a copy would be lost: call to_empty first, or pass assign=True"
        with weft.no_grad():
            target.copy_(value)
    elif name not in module._parameters:
        setattr(module, name, value)
    elif isinstance(value, Parameter):
        setattr(module, name, value.requires_grad_(target.requires_grad))
    else:
        setattr(module, name, Parameter(value, target.requires_grad))
    return None
