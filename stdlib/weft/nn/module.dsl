"""The base class of models."""

from collections import OrderedDict

import weft
from weft._native import Parameter
from weft.nn import _hooks, _members, _state
from weft.utils.hooks import RemovableHandle


def clear_gradients(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    for parameter in parameters:
        gradient = parameter.grad
        if gradient is None:
            continue
        if set_to_none:
            parameter.grad = None
        else:
            (gradient.detach_() if gradient.requires_grad else gradient).zero_()


class Module:
    """Holds parameters, buffers and child modules, and runs `forward` when called."""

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

    def compile(self, **options: object) -> None:
        """Compiles this module's calls from now on. It takes the options of `weft.compile`."""

        def call(*args: object, **kwargs: object) -> object:
            return _hooks.call(self, args, kwargs)

        call.__name__ = type(self).__name__
        self._compiled_call = weft.compile(call, **options)

    def __getstate__(self) -> dict:
        # The compiled call is bound to this module, so a copy must not inherit it.
        return {**self.__dict__, "_compiled_call": None}

    def __setstate__(self, state: dict) -> None:
        self.__dict__.update(state)

    # Registration

    def __setattr__(self, name: str, value: object) -> None:
        registry = "_parameters" if isinstance(value, Parameter) else "_modules" if isinstance(value, Module) else None
        if registry is None and weft.is_tensor(value) and getattr(value, "_is_buffer", False):
            _members.assign(self, name, value, "_buffers")
            self.register_buffer(name, value, value.persistent)
        else:
            _members.assign(self, name, value, registry)

    def __delattr__(self, name: str) -> None:
        registry = _members.registry_of(self, name)
        if registry is None:
            object.__delattr__(self, name)
        else:
            del self.__dict__[registry][name]
            self._non_persistent_buffers_set.discard(name)

    def __getattr__(self, name: str) -> object:
        # Every `self.weight` comes here, so the three registries are spelled out.
        fields = self.__dict__
        if "_modules" in fields:
            if name in fields["_parameters"]:
                return fields["_parameters"][name]
            if name in fields["_modules"]:
                return fields["_modules"][name]
            if name in fields["_buffers"]:
                return fields["_buffers"][name]
        _members.require_initialized(self, f"has no attribute '{name}'")
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __dir__(self) -> list[str]:
        names = [*dir(type(self)), *self.__dict__, *self._parameters, *self._buffers, *self._modules]
        return [name for name in set(names) if not name[0].isdigit()]

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        _members.register(self, "_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that moves with the module but is not trained. Only a persistent one is in `state_dict`."""
        _members.register(self, "_buffers", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        _members.register(self, "_modules", name, module)

    def register_module(self, name: str, module: Module | None) -> None:
        self.add_module(name, module)

    # Traversal. Whatever is reachable under several names comes once, under the first.

    def named_children(self) -> Iterator[tuple[str, Module]]:
        seen = set()
        for name, child in self._modules.items():
            if child is not None and child not in seen:
                seen.add(child)
                yield name, child

    def named_modules(
        self, memo: set | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        seen = set() if memo is None else memo
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(seen, _members.join(prefix, name), remove_duplicate)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return _members.named_tensors(self, "_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return _members.named_tensors(self, "_buffers", prefix, recurse, remove_duplicate)

    def children(self) -> Iterator[Module]:
        return (child for _, child in self.named_children())

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        """The descendant at a dotted path such as "blocks.0.mlp"."""
        return _members.find(self, "_modules", target) if target else self

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Puts `module` at a dotted path, where with `strict` there must already be one."""
        if not target or not isinstance(module, Module):
            raise ValueError("set_submodule takes a path that is not empty, and a module")
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if strict or hasattr(owner, name):
            owner.get_submodule(name)
        setattr(owner, name, module)

    def get_parameter(self, target: str) -> Parameter:
        return _members.find(self, "_parameters", target)

    def get_buffer(self, target: str) -> Tensor:
        return _members.find(self, "_buffers", target)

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
                self._buffers[name] = fn(buffer)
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

    def type(self, dst_type: dtype | str) -> Module:
        """Converts every tensor, integer buffers too."""
        return self._apply(lambda tensor: tensor.type(dst_type))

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

    def state_dict(self, destination: dict | None = None, prefix: str = "", keep_vars: bool = False) -> dict:
        """Parameters and persistent buffers by their dotted names. They share memory with the module."""
        return _state.collect(self, OrderedDict() if destination is None else destination, prefix, keep_vars)

    def load_state_dict(self, state_dict: dict, strict: bool = True, assign: bool = False) -> _state.IncompatibleKeys:
        """Copies values in, or with `assign` adopts the tensors themselves. `strict` demands exactly these keys."""
        return _state.load(self, state_dict, strict, assign)

    # Subclasses override these two to store themselves in another form.
    _save_to_state_dict = _state.save_own
    _load_from_state_dict = _state.load_own

    # Hooks

    def register_forward_pre_hook(
        self, hook: Callable, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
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
        return RemovableHandle(self._state_dict_hooks, (hook, False))

    def _register_state_dict_hook(self, hook: Callable) -> RemovableHandle:
        """The same, but it may also return another dict."""
        return RemovableHandle(self._state_dict_hooks, (hook, True))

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

    def _get_name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return _members.describe(self, [f"({name}): {child!r}" for name, child in self._modules.items()])
