"""A nested state as one table, whose keys are dotted paths such as "model.blocks.0.weight"."""

import weft
from weft.distributed.checkpoint.stateful import is_stateful


def join(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def lists_parameters(key: str) -> bool:
    """Whether this is where an optimizer's group names its parameters, which differ between pipeline stages."""
    parts = key.split(".")
    return len(parts) >= 3 and parts[-3] == "param_groups" and parts[-1] in ("params", "param_names")


def _is_branch(value: object) -> bool:
    """A list of plain values is one value, so that loading may change its length."""
    if isinstance(value, (list, tuple)):
        return any([weft.is_tensor(item) or _is_branch(item) for item in value])
    return isinstance(value, dict) or is_stateful(value)


def _items(branch: dict | list | tuple) -> list[tuple]:
    return list(branch.items() if isinstance(branch, dict) else enumerate(branch))


class Tree:
    """`leaves` has the tensors and plain values by path, and `branches` the containers."""

    def __init__(self, state: dict) -> None:
        if not isinstance(state, dict):
            raise TypeError(f"the state must be a dict, not a {type(state).__name__}")
        self.leaves, self.branches = {}, {}
        self._root = self._visit(state, "")

    def _visit(self, value: object, path: str) -> str | tuple:
        """Returns a leaf's path, or a branch's owner, container and visited items."""
        if not _is_branch(value):
            if path in self.leaves:
                raise ValueError(f"two entries of the state have the path '{path}'")
            self.leaves[path] = value
            return path
        branch = self.branches[path] = value.state_dict() if is_stateful(value) else value
        return value, branch, {name: self._visit(item, join(path, name)) for name, item in _items(branch)}

    def write_back(self) -> None:
        """Puts `leaves` into the state, and hands each stateful object its part."""
        self._write(self._root)

    def _write(self, node: str | tuple) -> object:
        if isinstance(node, str):
            return self.leaves[node]
        owner, branch, children = node
        if isinstance(branch, tuple):
            items = [self._write(child) for child in children.values()]
            return type(branch)(*items) if hasattr(branch, "_fields") else tuple(items)
        for name, _ in _items(branch):
            branch[name] = self._write(children[name])
        if owner is not branch:
            owner.load_state_dict(branch)
        return owner
