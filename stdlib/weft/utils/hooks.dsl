"""Handles that take a hook back."""


class RemovableHandle:
    """Enters `entry` in the dict `hooks`, with itself as the key. As a context, it removes the entry at the end."""

    def __init__(self, hooks: dict, entry: object, prepend: bool = False) -> None:
        self._hooks = hooks
        earlier = list(hooks) if prepend else []
        hooks[self] = entry
        for handle in earlier:
            hooks[handle] = hooks.pop(handle)

    def remove(self) -> None:
        self._hooks.pop(self, None)

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()
