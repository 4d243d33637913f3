"""The tensors inside a module's arguments and results."""

import copy
from dataclasses import fields, is_dataclass

import weft
from weft.distributed._shards import local_of


def _members(value: object) -> dict:
    if isinstance(value, dict):
        return value
    if isinstance(value, (list, tuple)):
        return dict(enumerate(value))
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return {}


def tensors_with_history(value: object) -> list[Tensor]:
    """The plain tensors in `value` that the tape has a node for."""
    if not weft.is_tensor(value):
        return [tensor for member in _members(value).values() for tensor in tensors_with_history(member)]
    return [] if local_of(value).grad_fn is None else [local_of(value)]


def cast_floats(value: object, dtype: dtype) -> object:
    return _convert(value, lambda x: x.to(dtype) if x.is_floating_point() and x.dtype is not dtype else x)


def move_to(value: object, device: device) -> object:
    return _convert(value, lambda x: x if x.device == device else x.to(device))


def _convert(value: object, convert: Callable[[Tensor], Tensor]) -> object:
    """A container is copied only if something in it changes."""
    if weft.is_tensor(value):
        return convert(value)
    members = _members(value)
    cast = {key: _convert(member, convert) for key, member in members.items()}
    if all([cast[key] is member for key, member in members.items() if not isinstance(member, (int, float, str))]):
        return value
    if isinstance(value, (list, tuple)):
        return type(value)(*cast.values()) if hasattr(value, "_fields") else type(value)(cast.values())
    twin = copy.copy(value)
    (twin if isinstance(twin, dict) else twin.__dict__).update(cast)
    return twin
