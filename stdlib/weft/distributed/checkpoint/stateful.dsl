"""Objects that a checkpoint stores through their own two methods."""


class Stateful:
    """Any object with these methods will do, whether or not it derives from this class."""

    def state_dict(self) -> dict:
        raise NotImplementedError(f"{type(self).__name__} has no state_dict method")

    def load_state_dict(self, state_dict: dict) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no load_state_dict method")


def is_stateful(value: object) -> bool:
    return hasattr(type(value), "state_dict") and hasattr(type(value), "load_state_dict")
