"""Ranks laid out on a grid, with a process group along each of its dimensions."""

import math
import os

import weft
from weft._groups import make_group
from weft._lacking import missing_names, refuse
from weft.distributed.world import get_rank, get_world_size, init_process_group, is_initialized

# The meshes of the enclosing `with` statements.
_entered = []


def _block(ranks: tuple, shape: tuple, point: Sequence[int], dims: Sequence[int]) -> tuple[int, ...]:
    """The ranks that agree with `point` outside `dims`, row by row in the order of `dims`."""
    strides = [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
    places = [sum([point[dim] * strides[dim] for dim in range(len(shape)) if dim not in dims])]
    for dim in dims:
        places = [place + i * strides[dim] for place in places for i in range(shape[dim])]
    return tuple([ranks[place] for place in places])


def _checked_names(names: Sequence[str] | None, count: int) -> tuple[str, ...] | None:
    if names is not None and (len(names) != count or len(set(names)) != count):
        raise RuntimeError(f"a mesh of {count} dimensions needs as many different names, not {tuple(names)}")
    return None if names is None else tuple(names)


def _take_own_gpu() -> None:
    """As in PyTorch, a rank that has not chosen a GPU takes that of its local rank."""
    cuda = weft.cuda
    if cuda.is_available() and not cuda._has_chosen:
        cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % cuda.device_count())


class DeviceMesh:
    """`mesh` holds the ranks, as nested lists or a tensor. Each of those ranks constructs it, and the others may."""

    def __init__(self, device_type: str, mesh: Tensor | list, *, mesh_dim_names: Sequence[str] | None = None) -> None:
        if device_type not in ("cpu", "cuda"):
            raise RuntimeError(f"a mesh's device type is 'cpu' or 'cuda', with no index, not {device_type!r}")
        if not is_initialized():
            init_process_group()
        if device_type == "cuda":
            _take_own_gpu()
        grid = weft.as_tensor(mesh, device="cpu")
        ranks, shape = tuple(grid.flatten().tolist()), tuple(grid.shape) or (1,)
        if not ranks or len(set(ranks)) != len(ranks) or not 0 <= min(ranks) <= max(ranks) < get_world_size():
            raise RuntimeError(f"a mesh needs different ranks of the world of {get_world_size()}, not {list(ranks)}")
        names = _checked_names(mesh_dim_names, len(shape))
        self._describe(device_type, ranks, shape, names, [])
        if self._point is not None:
            self._groups = tuple([make_group(_block(ranks, shape, self._point, [dim])) for dim in range(len(shape))])
        self._root, self._root_dims = self, tuple(range(len(shape)))
        # These are made now, so that taking one inside a compiled function changes nothing.
        self._lines = {name: self._select([dim]) for dim, name in enumerate(names or ()) if self._point is not None}

    def _describe(self, device_type: str, ranks: tuple, shape: tuple, names: tuple | None, groups: list) -> None:
        self.device_type, self.shape, self.ndim, self.mesh_dim_names = device_type, shape, len(shape), names
        self._ranks, self._groups, self._point = ranks, tuple(groups), None
        if get_rank() in ranks:
            place = ranks.index(get_rank())
            self._point = tuple([place // math.prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)])

    def _select(self, dims: Sequence[int]) -> "DeviceMesh":
        """The part of the root mesh that runs through this rank along the root's `dims`."""
        root, part = self._root, object.__new__(DeviceMesh)
        names = root.mesh_dim_names and tuple([root.mesh_dim_names[dim] for dim in dims])
        ranks, shape = _block(root._ranks, root.shape, root._own_point(), dims), tuple([root.shape[dim] for dim in dims])
        part._describe(root.device_type, ranks, shape, names, [root._groups[dim] for dim in dims])
        part._root, part._root_dims = root, tuple(dims)
        return part

    @staticmethod
    def from_group(group: ProcessGroup, device_type: str, *, mesh_dim_names: Sequence[str] | None = None) -> "DeviceMesh":
        """A mesh of one dimension over a group that exists already."""
        return DeviceMesh._line(group, device_type, _checked_names(mesh_dim_names, 1))

    @staticmethod
    def _line(group: ProcessGroup, device_type: str, names: tuple[str] | None) -> "DeviceMesh":
        line = object.__new__(DeviceMesh)
        line._describe(device_type, group.ranks, (group.size(),), names, [group])
        line._root, line._root_dims, line._lines = line, (0,), {name: line for name in names or ()}
        return line

    @staticmethod
    def _concatenate(meshes: Sequence["DeviceMesh"]) -> "DeviceMesh":
        """One mesh with the dimensions of all these parts of one root mesh."""
        root, dims = meshes[0]._root, tuple([dim for mesh in meshes for dim in mesh._root_dims])
        if any([mesh._root != root for mesh in meshes]) or len(set(dims)) != len(dims):
            raise RuntimeError(f"only different dimensions of one mesh can be combined, not {list(meshes)}")
        return root if dims == root._root_dims else root._select(dims)

    def _flatten(self, mesh_dim_name: str | None = None) -> "DeviceMesh":
        """These ranks as one dimension, which the root mesh then knows by its name."""
        root, name = self._root, mesh_dim_name or "_".join(self.mesh_dim_names)
        if name not in root._lines:
            root._lines[name] = DeviceMesh._line(make_group(self._ranks), self.device_type, (name,))
        if root._lines[name]._ranks != self._ranks:
            raise ValueError(f"the name {name!r} already stands for other ranks")
        return root._lines[name]

    def _own_point(self) -> tuple[int, ...]:
        if self._point is None:
            raise RuntimeError(f"rank {get_rank()} is not part of {self}")
        return self._point

    def _dim(self, mesh_dim: int | str | None) -> int:
        if mesh_dim is None:
            if self.ndim > 1:
                raise RuntimeError(f"this mesh has {self.ndim} dimensions, so mesh_dim must say which one is meant")
            return 0
        if not isinstance(mesh_dim, str):
            return range(self.ndim)[mesh_dim]
        if mesh_dim not in (self.mesh_dim_names or ()):
            raise KeyError(f"the mesh has no dimension {mesh_dim!r}: its names are {self.mesh_dim_names}")
        return self.mesh_dim_names.index(mesh_dim)

    def __getitem__(self, mesh_dim_names: str | tuple[str, ...]) -> "DeviceMesh":
        if self.mesh_dim_names is None:
            raise RuntimeError("only a mesh with mesh_dim_names can be sliced")
        names = (mesh_dim_names,) if isinstance(mesh_dim_names, str) else tuple(mesh_dim_names)
        if names == self.mesh_dim_names:
            return self
        if len(names) == 1 and self._root is self and names[0] in self._lines:
            return self._lines[names[0]]
        dims = [self._dim(name) for name in names]
        if dims != sorted(set(dims)):
            raise KeyError(f"the names {names} must come once each, in the mesh's order {self.mesh_dim_names}")
        self._own_point()
        return self._root._lines[names[0]] if len(names) == 1 else self._select([self._root_dims[dim] for dim in dims])

    @property
    def mesh(self) -> Tensor:
        return weft.tensor(self._ranks, dtype=weft.int32, device="cpu").view(self.shape)

    def size(self, mesh_dim: int | str | None = None) -> int:
        return len(self._ranks) if mesh_dim is None else self.shape[self._dim(mesh_dim)]

    def get_group(self, mesh_dim: int | str | None = None) -> ProcessGroup:
        self._own_point()
        return self._groups[self._dim(mesh_dim)]

    def get_all_groups(self) -> list[ProcessGroup]:
        return [self.get_group(dim) for dim in range(self.ndim)]

    def get_rank(self) -> int:
        return get_rank()

    def get_local_rank(self, mesh_dim: int | str | None = None) -> int:
        return self._own_point()[self._dim(mesh_dim)]

    def get_coordinate(self) -> tuple[int, ...] | None:
        """This rank's place, or None if it is not in the mesh."""
        return self._point

    def __enter__(self) -> "DeviceMesh":
        """Inside, a call that is given no mesh takes this one."""
        _entered.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        _entered.pop()

    def _key(self) -> tuple:
        return self.device_type, self._ranks, self.shape, self.mesh_dim_names

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, DeviceMesh) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __deepcopy__(self, memo: dict) -> "DeviceMesh":
        return self

    def __repr__(self) -> str:
        sizes = [f"{name}={size}" for name, size in zip(self.mesh_dim_names or (), self.shape)]
        layout = f"({', '.join(sizes)})" if sizes else self.shape
        return f"DeviceMesh({layout}, {self.device_type!r}, ranks={list(self._ranks)})"


def checked_mesh(mesh: DeviceMesh | None) -> DeviceMesh:
    """The mesh that a caller means, of which this rank must be part."""
    if mesh is None and not _entered:
        raise RuntimeError("this call needs a device_mesh, or a `with mesh:` around it")
    mesh = _entered[-1] if mesh is None else mesh
    if not isinstance(mesh, DeviceMesh):
        raise TypeError(f"device_mesh must be a DeviceMesh, not a {type(mesh).__name__}")
    mesh._own_point()
    return mesh


def init_device_mesh(
    device_type: str,
    mesh_shape: Sequence[int],
    *,
    mesh_dim_names: Sequence[str] | None = None,
    backend_override: dict | None = None,
) -> DeviceMesh:
    """A mesh of the first ranks of the world, row by row."""
    refuse("init_device_mesh", backend_override=backend_override is not None)
    count = math.prod(mesh_shape)
    if count > get_world_size():
        raise RuntimeError(f"a mesh of shape {tuple(mesh_shape)} needs {count} ranks, and the world has {get_world_size()}")
    return DeviceMesh(device_type, weft.arange(count, device="cpu").view(tuple(mesh_shape)), mesh_dim_names=mesh_dim_names)


__getattr__ = missing_names("weft.distributed.device_mesh")
