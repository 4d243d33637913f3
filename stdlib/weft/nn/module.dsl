"""The base class of models."""

import weft
from weft._native import Parameter
from weft.nn import _hooks, _state
from weft.utils.hooks import RemovableHandle

_REGISTRIES = ("_parameters", "_buffers", "_modules")


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def clear_gradients(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    for parameter in parameters:
        if parameter.grad is not None:
            parameter.grad = None if set_to_none else parameter.grad.detach().zero_()


class Module:
    """Holds parameters, buffers and child modules, and runs `forward` when called.

    Each of those is stored twice: in a registry, which keeps their order, and as a plain attribute, so that reading
    `self.weight` runs no code.
    """

    def __init__(self) -> None:
        self.__dict__.update(
            {
                "training": True,
                "_parameters": {},
                "_buffers": {},
                "_modules": {},
                "_non_persistent_buffers_set": set(),
                "_forward_pre_hooks": {},
                "_forward_hooks": {},
                "_backward_pre_hooks": {},
                "_backward_hooks": {},
                "_state_dict_pre_hooks": {},
                "_state_dict_hooks": {},
                "_load_state_dict_pre_hooks": {},
                "_load_state_dict_post_hooks": {},
                "_compiled_call": None,
            }
        )

    # Calling

    def forward(self, *args: object, **kwargs: object) -> object:
        raise NotImplementedError(f"the module {type(self).__name__} has no forward method")

    def __call__(self, *args: object, **kwargs: object) -> object:
        if self._compiled_call is not None:
            return self._compiled_call(*args, **kwargs)
        if self._forward_pre_hooks or self._forward_hooks or self._backward_pre_hooks or self._backward_hooks:
            return _hooks.call(self, args, kwargs)
        return self.forward(*args, **kwargs)

    def _call_with_hooks(self, *args: object, **kwargs: object) -> object:
        return _hooks.call(self, args, kwargs)

    def compile(self, **options: object) -> None:
        """Compiles this module's calls from now on. It takes the options of `weft.compile`."""
        self._compiled_call = weft.compile(self._call_with_hooks, **options)

    def __getstate__(self) -> dict:
        # The compiled call is bound to this module, so a copy must not inherit it.
        return {**self.__dict__, "_compiled_call": None}

    # Registration

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, (Parameter, Module)):
            self._require_initialized()
            registry = self._parameters if isinstance(value, Parameter) else self._modules
            current = self._registry_of(name)
            if current is self._parameters and registry is not current:
                self._check_kind(current, name, value)
            if current is not None and current is not registry:
                delattr(self, name)
        else:
            registry = self._registry_of(name)
        if registry is None:
            object.__setattr__(self, name, value)
        else:
            self._store(registry, name, value)

    def __delattr__(self, name: str) -> None:
        registry = self._registry_of(name)
        if registry is not None:
            del registry[name]
            self._non_persistent_buffers_set.discard(name)
        object.__delattr__(self, name)

    def __getattr__(self, name: str) -> object:
        registry = self._registry_of(name)
        if registry is not None:
            return registry[name]
        self._require_initialized(name)
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _require_initialized(self, missing: str | None = None) -> None:
        if "_modules" not in self.__dict__:
            problem = f"has no attribute '{missing}'" if missing else "cannot hold parameters, buffers or modules"
            raise AttributeError(f"'{type(self).__name__}' object {problem} before its call of super().__init__()")

    def _registry_of(self, name: str) -> dict | None:
        fields = self.__dict__
        for registry in _REGISTRIES:
            if name in fields.get(registry, ()):
                return fields[registry]
        return None

    def _check_kind(self, registry: dict, name: str, value: object) -> None:
        kind = Parameter if registry is self._parameters else Module if registry is self._modules else weft.Tensor
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"cannot assign a {type(value).__name__} to '{name}', which takes a {kind.__name__} or None")

    def _store(self, registry: dict, name: str, value: object) -> None:
        self._check_kind(registry, name, value)
        registry[name] = value
        self.__dict__[name] = value

    def _register(self, kind: str, name: str, value: object) -> None:
        self._require_initialized()
        if not isinstance(name, str):
            raise TypeError(f"a name in a module must be a str, not a {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"a name in a module cannot be empty or hold a dot, as {name!r} does")
        registry = self.__dict__[kind]
        if name not in registry and (name in self.__dict__ or hasattr(type(self), name)):
            raise KeyError(f"attribute '{name}' already exists")
        self._store(registry, name, value)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register("_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that moves with the module but is not trained. Only a persistent one is in `state_dict`."""
        self._register("_buffers", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        self._register("_modules", name, module)

    def register_module(self, name: str, module: Module | None) -> None:
        self.add_module(name, module)

    # Traversal. Whatever is reachable under several names comes once, under the first.

    def named_children(self) -> Iterator[tuple[str, Module]]:
        names = {}
        for name, child in self._modules.items():
            if child is not None and child not in names:
                names[child] = name
        return iter([(name, child) for child, name in names.items()])

    def named_modules(
        self, memo: set | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        found = []
        self._collect_modules(found, set() if memo is None else memo, prefix, remove_duplicate)
        return iter(found)

    def _collect_modules(self, found: list, seen: set, prefix: str, remove_duplicate: bool) -> None:
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        found.append((prefix, self))
        for name, child in self._modules.items():
            if child is not None:
                child._collect_modules(found, seen, _join(prefix, name), remove_duplicate)

    def _named_tensors(self, kind: str, prefix: str, recurse: bool, remove_duplicate: bool) -> Iterator[tuple[str, Tensor]]:
        found, seen = [], set()
        for path, module in self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]:
            for name, tensor in getattr(module, kind).items():
                if tensor is not None and tensor not in seen:
                    found.append((_join(path, name), tensor))
                    if remove_duplicate:
                        seen.add(tensor)
        return iter(found)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named_tensors("_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors("_buffers", prefix, recurse, remove_duplicate)

    def children(self) -> Iterator[Module]:
        return iter([child for _, child in self.named_children()])

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        return iter([module for _, module in self.named_modules(remove_duplicate=remove_duplicate)])

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return iter([parameter for _, parameter in self.named_parameters(recurse=recurse)])

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return iter([buffer for _, buffer in self.named_buffers(recurse=recurse)])

    def _find(self, kind: str, target: str) -> object:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        found = getattr(owner, kind).get(name)
        if found is None:
            raise AttributeError(f"{type(owner).__name__} has no '{name}' among its {kind[1:]}")
        return found

    def get_submodule(self, target: str) -> Module:
        """The descendant at a dotted path such as "blocks.0.mlp"."""
        return self._find("_modules", target) if target else self

    def get_parameter(self, target: str) -> Parameter:
        return self._find("_parameters", target)

    def get_buffer(self, target: str) -> Tensor:
        return self._find("_buffers", target)

    def apply(self, fn: Callable[[Module], None]) -> Module:
        """Calls `fn` on every descendant, children before their parent."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # Modes and gradients

    def train(self, mode: bool = True) -> Module:
        if not isinstance(mode, bool):
            raise ValueError(f"the training mode must be a bool, not a {type(mode).__name__}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Module:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Module:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    # Conversion. Parameters keep their identity, so ties and optimizers stay valid.

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Module:
        for child in self.children() if recurse else ():
            child._apply(fn)
        with weft.no_grad():
            for parameter in self._parameters.values():
                converted = None if parameter is None else fn(parameter)
                if converted is not parameter:
                    gradient, parameter.grad = parameter.grad, None
                    parameter.data = converted
                    parameter.grad = None if gradient is None else fn(gradient)
        for name, buffer in list(self._buffers.items()):
            if buffer is not None:
                self._store(self._buffers, name, fn(buffer))
        return self

    def to(self, *args: object, **kwargs: object) -> Module:
        """Takes the arguments of `Tensor.to`. A dtype applies to floating-point tensors only."""

        def convert(tensor: Tensor) -> Tensor:
            if tensor.is_floating_point():
                return tensor.to(*args, **kwargs)
            return tensor.to(tensor.new_empty(0).to(*args, **kwargs).device)

        dtype = weft.empty(0, device="cpu").to(*args, **kwargs).dtype
        if not dtype.is_floating_point:
            raise TypeError(f"Module.to takes a floating-point dtype, not {dtype}")
        return self._apply(convert)

    def to_empty(self, *, device: device | str | None, recurse: bool = True) -> Module:
        """Gives every tensor fresh, unfilled memory on `device`: the way to leave `meta`."""
        return self._apply(lambda tensor: weft.empty_like(tensor, device=device), recurse)

    def cpu(self) -> Module:
        return self.to("cpu")

    def cuda(self, device: device | int | None = None) -> Module:
        return self._apply(lambda tensor: tensor.cuda(device))

    def float(self) -> Module:
        return self.to(weft.float32)

    def double(self) -> Module:
        return self.to(weft.float64)

    def half(self) -> Module:
        return self.to(weft.float16)

    def bfloat16(self) -> Module:
        return self.to(weft.bfloat16)

    # State

    def state_dict(self, *, destination: dict | None = None, prefix: str = "", keep_vars: bool = False) -> dict[str, Tensor]:
        """Parameters and persistent buffers by their dotted names. They share memory with the module."""
        return _state.collect(self, {} if destination is None else destination, prefix, keep_vars)

    def load_state_dict(self, state_dict: dict, strict: bool = True, assign: bool = False) -> _state.IncompatibleKeys:
        """Copies values in, or with `assign` adopts the tensors themselves. `strict` demands exactly this module's keys."""
        return _state.load(self, state_dict, strict, assign)

    # Subclasses override these two to store themselves in another form.
    _save_to_state_dict = _state.save_own
    _load_from_state_dict = _state.load_own

    # Hooks

    def register_forward_pre_hook(self, hook: Callable, *, prepend: bool = False, with_kwargs: bool = False) -> RemovableHandle:
        """`hook(module, args)` may return new args; `hook(module, args, kwargs)` may return both."""
        return RemovableHandle(self._forward_pre_hooks, (hook, with_kwargs), prepend)

    def register_forward_hook(
        self, hook: Callable, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        """`hook(module, args, output)`, or `hook(module, args, kwargs, output)`, may return a new output."""
        return RemovableHandle(self._forward_hooks, (hook, with_kwargs, always_call), prepend)

    def register_full_backward_pre_hook(self, hook: Callable, prepend: bool = False) -> RemovableHandle:
        """`hook(module, grad_output)` may return new gradients for the outputs."""
        return RemovableHandle(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Callable, prepend: bool = False) -> RemovableHandle:
        """`hook(module, grad_input, grad_output)` may return new gradients for the positional inputs."""
        return RemovableHandle(self._backward_hooks, hook, prepend)

    def register_state_dict_pre_hook(self, hook: Callable) -> RemovableHandle:
        """`hook(module, prefix, keep_vars)`"""
        return RemovableHandle(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Callable) -> RemovableHandle:
        """`hook(module, state_dict, prefix, local_metadata)` may change the dict in place."""
        return RemovableHandle(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Callable) -> RemovableHandle:
        """`hook(module, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)`"""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(self, hook: Callable, with_module: bool = False) -> RemovableHandle:
        return RemovableHandle(self._load_state_dict_pre_hooks, (hook, with_module))

    def register_load_state_dict_post_hook(self, hook: Callable) -> RemovableHandle:
        """`hook(module, incompatible_keys)` may change the two lists of keys in place."""
        return RemovableHandle(self._load_state_dict_post_hooks, hook)

    # Printing

    def extra_repr(self) -> str:
        """The settings that `repr` shows between the brackets."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        children = self._child_lines()
        lines = "\n".join(self.extra_repr().splitlines() + children).splitlines()
        if children or len(lines) > 1:
            return type(self).__name__ + "(\n" + "".join([f"  {line}\n" for line in lines]) + ")"
        return f"{type(self).__name__}({''.join(lines)})"
