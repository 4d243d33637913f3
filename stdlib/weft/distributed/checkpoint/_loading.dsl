"""Reading a checkpoint. All ranks check all that they need before any changes its state, so a failed load changes nothing."""

import os

import weft
from weft.distributed._shards import is_partial, local_box, local_of
from weft.distributed.checkpoint import _format
from weft.distributed.checkpoint._tree import Tree, join, lists_parameters

# Pages of a mapped file stay resident until it is unmapped, so files are mapped anew after this much.
_MAPPED_BYTES = 64 << 20


def load(state: dict, folder: str, team: Team) -> None:
    action, loader = f"load the checkpoint '{folder}'", _Loader(folder)
    team.run(action, lambda: loader.prepare(state))
    team.run(action, loader.fill)
    loader.tree.write_back()


class _Loader:
    def __init__(self, folder: str) -> None:
        self.folder, self.files, self.mapped = folder, {}, 0
        # For each overlap of a chunk with a local tensor: the key, the chunk, the slices of it, and where they go.
        self.copies = []
        self.unstarted = []

    def prepare(self, state: dict) -> None:
        self.tree, index = Tree(state), _format.read_index(self.folder)
        optimizers = {f".{key}".partition(".param_groups.")[0][1:] for key in index["values"] if ".param_groups." in f".{key}"}
        paths = [path for path in optimizers if isinstance(self.tree.branches.get(path), dict)]
        skipped = {key for path in paths for key in self._match_optimizer(path, index)}
        for key, value in list(self.tree.leaves.items()):
            if key in skipped or lists_parameters(key):
                continue
            if key not in index["tensors"] and key not in index["values"]:
                raise KeyError(f"it has no entry '{key}'")
            if weft.is_tensor(value) != (key in index["tensors"]):
                stored = "a plain value" if weft.is_tensor(value) else "a tensor"
                raise TypeError(f"'{key}' was saved as {stored}, and the state has a {type(value).__name__} there")
            if weft.is_tensor(value):
                self.tree.leaves[key] = self._plan_tensor(key, value, index["tensors"][key])
            else:
                self.tree.leaves[key] = _format.decode(index["values"][key])

    def fill(self) -> None:
        for key, chunk, window, target in self.copies:
            target.copy_(self._read(key, chunk)[window])
        for table, name in self.unstarted:
            del table[name]

    def _match_optimizer(self, path: str, index: dict) -> set[str]:
        """Refuses to drop saved moments. Returns the keys of parameters that had no state yet, and so must get none."""
        prefix, groups = join(path, "state."), join(path, "param_groups.")
        theirs, ours = _listed(index["values"], groups), _listed(self.tree.leaves, groups)
        fresh = set(theirs)
        for key in [key for key in [*index["tensors"], *index["values"]] if key.startswith(prefix)]:
            name = _parameter_of(key, prefix, theirs)
            fresh.discard(name)
            # A pipeline stage's optimizer answers for its own parameters only.
            if key not in self.tree.leaves and (name is None or name in ours or ours.isdisjoint(theirs)):
                raise KeyError(
                    f"the optimizer's state has no place for '{key}', and would restart without it: "
                    "build the state with checkpoint.state_dict.get_state_dict"
                )
        skipped = {key for key in self.tree.leaves if _parameter_of(key, prefix, fresh) is not None}
        branch = self.tree.branches[path]
        self.unstarted += [(branch["state"], name) for name in branch.get("state", ()) if str(name) in fresh]
        self.unstarted += [(branch, name) for name in branch if join(path, name) in skipped]
        return skipped

    def _plan_tensor(self, key: str, tensor: Tensor, entry: dict) -> Tensor:
        if list(tensor.shape) != entry["shape"]:
            raise ValueError(f"'{key}' was saved with the shape {entry['shape']}, and the state has {list(tensor.shape)}")
        if is_partial(tensor):
            raise ValueError(f"'{key}' is a Partial DTensor, which has no part to load")
        if tensor.device.type == "meta":
            is_sharded = local_of(tensor) is not tensor
            tensor = weft.empty_like(tensor, device=tensor.device_mesh.device_type if is_sharded else weft.get_default_device())
        offsets, sizes = local_box(tensor)
        for chunk in entry["chunks"]:
            starts = [max(pair) for pair in zip(offsets, chunk["offsets"])]
            stops = [min(a + m, b + n) for a, m, b, n in zip(offsets, sizes, chunk["offsets"], chunk["sizes"])]
            if all([start < stop for start, stop in zip(starts, stops)]):
                self._verify(key, chunk, entry["dtype"])
                target = local_of(tensor).detach()[_window(starts, stops, offsets)]
                self.copies.append((key, chunk, _window(starts, stops, chunk["offsets"]), target))
        return tensor

    def _verify(self, key: str, chunk: dict, dtype: str) -> None:
        stored, path = self._read(key, chunk), os.path.join(self.folder, chunk["file"])
        if _format.dtype_name(stored.dtype) != dtype or list(stored.shape) != chunk["sizes"]:
            raise ValueError(f"'{path}' is damaged: its '{key}' is not the {dtype}{chunk['sizes']} that the index lists")
        if _format.checksum(stored) != chunk.get("checksum"):
            raise ValueError(f"'{path}' is damaged: its '{key}' does not have the checksum that the index lists")

    def _read(self, key: str, chunk: dict) -> Tensor:
        path = os.path.join(self.folder, chunk["file"])
        if self.mapped > _MAPPED_BYTES:
            self.files, self.mapped = {}, 0
        if path not in self.files:
            self.files[path] = weft.load(path, map_location="cpu")
        stored = self.files[path].get(key) if isinstance(self.files[path], dict) else None
        if not weft.is_tensor(stored):
            raise ValueError(f"'{path}' is damaged: it lacks '{key}'")
        self.mapped += stored.numel() * stored.element_size()
        return stored


def _window(starts: list[int], stops: list[int], origin: list[int]) -> tuple[slice, ...]:
    return tuple([slice(start - at, stop - at) for start, stop, at in zip(starts, stops, origin)])


def _listed(table: dict, groups: str) -> set[str]:
    """The parameters in all groups of one optimizer. In a flattened state, each has settings under its own name."""
    keys = [key for key in table if key.startswith(groups)]
    listed = {str(name) for key in keys if key.endswith(".params") for name in table[key]}
    return listed or {key.removeprefix(groups).rpartition(".")[0] for key in keys}


def _parameter_of(key: str, prefix: str, names: set[str]) -> str | None:
    """Which of the parameters has this key in its state. Their names hold dots too."""
    name = key.removeprefix(prefix) if key.startswith(prefix) else ""
    while name and name not in names:
        name = name.rpartition(".")[0]
    return name or None
