"""How a tensor lies along one dimension of a mesh, and which block of it a rank then holds.

Equal placements are one object, so comparing them runs no code.
"""

_MOST_DIMS = 12


class Placement:
    dim = None  # of a Shard
    reduce_op = None  # of a Partial

    def is_shard(self, dim: int | None = None) -> bool:
        return self.dim is not None and dim in (None, self.dim)

    def is_replicate(self) -> bool:
        return self is REPLICATE

    def is_partial(self, reduce_op: str | None = None) -> bool:
        return self.reduce_op is not None and reduce_op in (None, self.reduce_op)

    def __copy__(self) -> "Placement":
        return self

    def __deepcopy__(self, memo: dict) -> "Placement":
        return self


def _make(kind: type, **fields: object) -> Placement:
    placement = object.__new__(kind)
    placement.__dict__.update(fields)
    return placement


def _pick(shards: dict[int, "Shard"], dim: int) -> "Shard":
    if not isinstance(dim, int) or dim not in shards:
        raise ValueError(f"a Shard takes the number of a dimension, not {dim!r}")
    return shards[dim]


class Replicate(Placement):
    """Every rank holds the same values."""

    def __new__(cls) -> "Replicate":
        return REPLICATE

    def __repr__(self) -> str:
        return "Replicate()"

    def __str__(self) -> str:
        return "R"


class Partial(Placement):
    """The values are the "sum", "avg", "max" or "min" of what the ranks hold."""

    def __new__(cls, reduce_op: str = "sum") -> "Partial":
        if reduce_op not in _PARTIALS:
            raise ValueError(f"the reduce_op of a Partial is one of {tuple(_PARTIALS)}, not {reduce_op!r}")
        return _PARTIALS[reduce_op]

    def __repr__(self) -> str:
        return f"Partial({self.reduce_op})"

    def __str__(self) -> str:
        return f"P({self.reduce_op})"


class Shard(Placement):
    """The ranks hold the pieces that `chunk` gives along `dim`, and empty ones where those run out."""

    def __new__(cls, dim: int) -> "Shard":
        return _pick(_SHARDS, dim)

    def _along(self, dim: int) -> "Shard":
        return _SHARDS[dim]

    def __repr__(self) -> str:
        return f"Shard(dim={self.dim})"

    def __str__(self) -> str:
        return f"S({self.dim})"


class _StridedShard(Shard):
    """A Shard that cuts `dim` after the plain ones have, as fully_shard does to a tensor-parallel weight."""

    def __new__(cls, dim: int, *, split_factor: int) -> "_StridedShard":
        if split_factor not in _STRIDED_SHARDS:
            _STRIDED_SHARDS[split_factor] = _shards(cls, split_factor=split_factor)
        return _pick(_STRIDED_SHARDS[split_factor], dim)

    def _along(self, dim: int) -> "_StridedShard":
        return _STRIDED_SHARDS[self.split_factor][dim]

    def __repr__(self) -> str:
        return f"_StridedShard(dim={self.dim}, sf={self.split_factor})"

    def __str__(self) -> str:
        return f"_S({self.dim}, {self.split_factor})"


def _shards(kind: type, **fields: int) -> dict[int, Shard]:
    return {dim: _make(kind, dim=dim, **fields) for dim in range(-_MOST_DIMS, _MOST_DIMS)}


REPLICATE = _make(Replicate)
_PARTIALS = {op: _make(Partial, reduce_op=op) for op in ("sum", "avg", "max", "min")}
_SHARDS = _shards(Shard)
_STRIDED_SHARDS = {}


def checked(placements: Sequence[Placement] | None, mesh: DeviceMesh, ndim: int) -> tuple[Placement, ...]:
    """A caller's placements for a tensor of `ndim` dimensions, with no negative one. None replicates."""
    if placements is None:
        return (REPLICATE,) * mesh.ndim
    if not isinstance(placements, (list, tuple)) or not all([isinstance(each, Placement) for each in placements]):
        raise TypeError(f"placements must be a list or tuple of Shard, Replicate and Partial, not {placements!r}")
    if len(placements) != mesh.ndim:
        raise ValueError(f"a mesh of {mesh.ndim} dimensions needs as many placements, not {tuple(placements)}")
    for each in placements:
        if each.dim is not None and not -ndim <= each.dim < ndim:
            raise AssertionError(f"{each!r} does not fit a tensor of {ndim} dimensions")
    reductions = {"sum" if each.reduce_op == "avg" else each.reduce_op for each in placements if each.reduce_op}
    if len(reductions) > 1:
        raise ValueError(f"the reductions of {tuple(placements)} do not commute")
    return tuple([each if each.dim is None else each._along(each.dim % ndim) for each in placements])


def reduced(placements: tuple[Placement, ...]) -> tuple[Placement, ...]:
    """With Replicate for each Partial. The gradient of a local tensor lies this way."""
    return tuple([REPLICATE if each.reduce_op else each for each in placements])


def cutting_order(placements: tuple[Placement, ...]) -> list[int]:
    """The mesh dimensions that shard, in the order in which they cut."""
    plain = [axis for axis, each in enumerate(placements) if type(each) is Shard]
    return plain + [axis for axis, each in enumerate(placements) if type(each) is _StridedShard][::-1]


def chunk_size(size: int, parts: int) -> int:
    return (size + parts - 1) // parts


def chunk_extent(size: int, parts: int, index: int) -> tuple[int, int]:
    """The offset and length of one of `parts` pieces."""
    step = chunk_size(size, parts)
    offset = min(step * index, size)
    return offset, min(step, size - offset)


def local_extents(
    shape: Sequence[int], mesh: DeviceMesh, placements: tuple[Placement, ...], point: Sequence[int] | None = None
) -> tuple[list[int], list[int]]:
    """The sizes and offsets of the block that the rank at `point`, by default this one, holds."""
    point = mesh._own_point() if point is None else point
    sizes, offsets = list(shape), [0] * len(shape)
    for axis in cutting_order(placements):
        dim = placements[axis].dim
        offset, sizes[dim] = chunk_extent(sizes[dim], mesh.shape[axis], point[axis])
        offsets[dim] += offset
    return sizes, offsets


def part_count(mesh: DeviceMesh, placements: tuple[Placement, ...], dims: Sequence[int]) -> int:
    """Into how many pieces these dimensions are cut."""
    count = 1
    for size, each in zip(mesh.shape, placements):
        if each.dim in dims:
            count *= size
    return count
