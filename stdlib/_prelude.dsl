"""Builtins that are written in Weft."""


def _get_property_or_fall_back(getter: object, fallback: object, instance: object, name: str) -> object:
    """Reads a property of a class that also has `__getattr__`, which takes over if the getter finds no attribute."""
    try:
        return getter(instance)
    except AttributeError:
        pass
    return fallback(instance, name)
