"""A module's parameters, buffers and children: putting them in its three registries, and finding them again.

These are functions, so that no method of a subclass can take their place by accident.
"""

import weft
from weft._native import Parameter

REGISTRIES = ("_parameters", "_buffers", "_modules")


def require_initialized(module: Module, problem: str = "cannot hold parameters, buffers or modules") -> None:
    if "_modules" not in module.__dict__:
        raise AttributeError(f"'{type(module).__name__}' object {problem} before its call of super().__init__()")


def registry_of(module: Module, name: str) -> str | None:
    fields = module.__dict__
    for registry in REGISTRIES:
        if name in fields.get(registry, ()):
            return registry
    return None


def check_kind(registry: str, name: str, value: object) -> None:
    kind = Parameter if registry == "_parameters" else weft.Tensor if registry == "_buffers" else weft.nn.Module
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"cannot assign a {type(value).__name__} to '{name}', which takes a {kind.__name__} or None")


def assign(module: Module, name: str, value: object, registry: str | None) -> None:
    """`module.name = value`. `registry` is the one that such a value belongs in, if there is one."""
    current = registry_of(module, name)
    if registry is None or current == "_parameters":
        registry = current
    if registry is None:
        object.__setattr__(module, name, value)
        return
    require_initialized(module)
    check_kind(registry, name, value)
    if registry != current and (current is not None or name in module.__dict__):
        delattr(module, name)
    module.__dict__[registry][name] = value


def register(module: Module, registry: str, name: str, value: object) -> None:
    require_initialized(module)
    if not isinstance(name, str):
        raise TypeError(f"a name in a module must be a str, not a {type(name).__name__}")
    if not name or "." in name:
        raise KeyError(f"a name in a module cannot be empty or hold a dot, as {name!r} does")
    if name not in module.__dict__[registry] and hasattr(module, name):
        raise KeyError(f"attribute '{name}' already exists")
    check_kind(registry, name, value)
    module.__dict__[registry][name] = value


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def named_tensors(
    module: Module, registry: str, prefix: str, recurse: bool, remove_duplicate: bool
) -> Iterator[tuple[str, Tensor]]:
    seen = set()
    owners = module.named_modules(prefix=prefix, remove_duplicate=remove_duplicate) if recurse else [(prefix, module)]
    for path, owner in owners:
        for name, tensor in getattr(owner, registry).items():
            if tensor is not None and tensor not in seen:
                if remove_duplicate:
                    seen.add(tensor)
                yield join(path, name), tensor


def find(module: Module, registry: str, target: str) -> object:
    """The member at a dotted path."""
    path, _, name = target.rpartition(".")
    owner = module.get_submodule(path)
    found = getattr(owner, registry).get(name)
    if found is None:
        raise AttributeError(f"{type(owner).__name__} has no '{name}' among its {registry[1:]}")
    return found


def describe(module: Module, children: list[str]) -> str:
    """A module's `repr`, given one text for each child."""
    lines = "\n".join(module.extra_repr().splitlines() + children).splitlines()
    if children or len(lines) > 1:
        return module._get_name() + "(\n" + "".join([f"  {line}\n" for line in lines]) + ")"
    return f"{module._get_name()}({''.join(lines)})"
