"""Modules that hold other modules, or parameters, by position or by name."""

import weft
from weft.nn import _members
from weft.nn.module import Module
from weft.nn.parameter import Parameter


class _ModuleSequence(Module):
    """What `Sequential` and `ModuleList` have in common."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def _name_at(self, index: int) -> str:
        names = list(self._modules)
        if not -len(names) <= index < len(names):
            raise IndexError(f"index {index} is out of range for a {type(self).__name__} of {len(names)} modules")
        return names[index]

    def _renumber(self, modules: list[Module]) -> None:
        for name in list(self._modules):
            delattr(self, name)
        self.extend(modules)

    def __getitem__(self, index: int | slice) -> Module:
        return self._slice(index) if isinstance(index, slice) else self._modules[self._name_at(index)]

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(self._name_at(index), module)

    def __delitem__(self, index: int | slice) -> None:
        modules = list(self)
        del modules[index]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> _ModuleSequence:
        return self.extend(modules)

    def append(self, module: Module) -> _ModuleSequence:
        # A slice of a Sequential keeps its names, so the next number may be taken.
        number = len(self._modules)
        while str(number) in self._modules:
            number += 1
        self.add_module(str(number), module)
        return self

    def extend(self, modules: Iterable[Module]) -> _ModuleSequence:
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> _ModuleSequence:
        _members.check_kind("_modules", str(index), module)
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key: int | slice) -> Module:
        module = self[key]
        del self[key]
        return module


class Sequential(_ModuleSequence):
    """Feeds each module's output to the next. It takes the modules, or one dict of them by name."""

    def __init__(self, *args: Module | dict[str, Module]) -> None:
        super().__init__()
        if len(args) == 1 and isinstance(args[0], dict):
            for name, module in args[0].items():
                self.add_module(name, module)
        else:
            self.extend(args)

    def _slice(self, part: slice) -> Sequential:
        return type(self)(dict(list(self._modules.items())[part]))

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def __mul__(self, times: int) -> Sequential:
        if times <= 0:
            raise ValueError(f"a Sequential can be repeated a positive number of times, not {times}")
        return Sequential(*list(self) * times)

    __rmul__ = __mul__

    def forward(self, input: object) -> object:
        for module in self._modules.values():
            input = module(input)
        return input


class ModuleList(_ModuleSequence):
    """A list whose modules belong to the model."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _slice(self, part: slice) -> ModuleList:
        return ModuleList(list(self)[part])

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def __repr__(self) -> str:
        """A run of equal modules is shown once."""
        texts, lines, first = [repr(module) for module in self], [], 0
        for i, text in enumerate(texts):
            if i + 1 == len(texts) or texts[i + 1] != text:
                lines.append(f"({i}): {text}" if i == first else f"({first}-{i}): {i + 1 - first} x {text}")
                first = i + 1
        return _members.describe(self, lines)


class _Table(Module):
    """What `ModuleDict` and `ParameterDict` have in common. The entries are attributes too."""

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> object:
        return self._entries[key]

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def keys(self) -> Iterable[str]:
        return self._entries.keys()

    def values(self) -> Iterable:
        return self._entries.values()

    def items(self) -> Iterable[tuple]:
        return self._entries.items()

    def update(self, entries: dict | Iterable[tuple]) -> None:
        for key, value in entries.items() if hasattr(entries, "items") else entries:
            self[key] = value

    def pop(self, key: str) -> object:
        return self._entries.pop(key)

    def clear(self) -> None:
        self._entries.clear()


class ModuleDict(_Table):
    """A dict whose modules belong to the model."""

    def __init__(self, modules: dict[str, Module] | Iterable[tuple[str, Module]] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    @property
    def _entries(self) -> dict[str, Module]:
        return self._modules

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)


def _as_parameter(value: Tensor) -> Parameter:
    return Parameter(value) if weft.is_tensor(value) and not isinstance(value, Parameter) else value


class ParameterDict(_Table):
    """A dict whose tensors are parameters of the model. As in PyTorch, a plain dict is entered in sorted order."""

    def __init__(self, parameters: dict[str, Tensor] | Iterable[tuple[str, Tensor]] | None = None) -> None:
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    @property
    def _entries(self) -> dict[str, Parameter]:
        return self._parameters

    def __setitem__(self, key: str, value: Tensor) -> None:
        self.register_parameter(key, _as_parameter(value))

    def update(self, entries: dict | Iterable[tuple]) -> None:
        super().update([(key, entries[key]) for key in sorted(entries)] if type(entries) is dict else entries)


class ParameterList(Module):
    """A list whose tensors are parameters of the model."""

    def __init__(self, values: Iterable[Tensor] | None = None) -> None:
        super().__init__()
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self._parameters.values())

    def __getitem__(self, index: int | slice) -> Parameter | ParameterList:
        found = list(self)[index]
        return ParameterList(found) if isinstance(index, slice) else found

    def __setitem__(self, index: int, value: Tensor) -> None:
        self.register_parameter(list(self._parameters)[index], _as_parameter(value))

    def append(self, value: Tensor) -> ParameterList:
        self.register_parameter(str(len(self)), _as_parameter(value))
        return self

    def extend(self, values: Iterable[Tensor]) -> ParameterList:
        for value in list(values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        line = "  ({}): Parameter containing: [{} of size {}]"
        return "\n".join([line.format(i, p.dtype, "x".join(map(str, p.shape))) for i, p in enumerate(self)])
