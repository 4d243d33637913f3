"""One sharded parameter: how it is cut, and how its shards lie in a collective's buffer."""

import weft
from weft.distributed._shards import local_of
from weft.distributed.device_mesh import DeviceMesh
from weft.distributed.tensor import DTensor, Replicate, Shard
from weft.distributed.tensor.placement_types import _StridedShard, chunk_extent


class ShardedParameter:
    """The "whole" is what the forward pass sees: the full tensor, or under tensor parallelism this rank's part of it."""

    def __init__(self, name: str, original: Parameter, mesh: DeviceMesh, dim: int) -> None:
        if original.dim() == 0:
            raise ValueError(f"fully_shard cannot shard the scalar parameter '{name}': give it the shape (1,)")
        if not -original.dim() <= dim < original.dim():
            raise ValueError(f"fully_shard cannot shard '{name}', of the shape {list(original.shape)}, along dimension {dim}")
        self.name, self.dim, self.parts = name, dim % original.dim(), mesh.size(mesh.ndim - 1)
        self.inner = (original.device_mesh, original.placements, original.shape) if isinstance(original, DTensor) else None
        self.length, *self.rest = local_of(original).detach().movedim(self.dim, 0).shape
        self.start, self.rows = chunk_extent(self.length, self.parts, mesh.get_local_rank(mesh.ndim - 1))
        # Shards are padded to the longest, which is the first.
        self.padded_rows = chunk_extent(self.length, self.parts, 0)[1]
        self.width = self.padded_rows * weft.Size(self.rest).numel()
        # Each table of parameters that holds it, with its name there. A tied parameter has several.
        self.places = []
        # The sum of whole gradients that are yet to be reduced.
        self.pending = None

    def cut(self, original: Parameter, mesh: DeviceMesh) -> DTensor:
        """The parameter that takes the place of `original`."""
        local = local_of(original).detach().narrow(self.dim, self.start, self.rows)
        device = "meta" if local.device.type == "meta" else mesh.device_type
        local = weft.nn.Parameter(local.to(device).clone(memory_format=weft.contiguous_format), original.requires_grad)
        shard, inner = Shard(self.dim), ()
        if self.inner is not None:
            inner_mesh, inner, _ = self.inner
            factor = weft.Size([inner_mesh.size(i) for i, placement in enumerate(inner) if placement == shard]).numel()
            shard = _StridedShard(self.dim, split_factor=factor) if factor > 1 else shard
            placements = (Replicate(),) * (mesh.ndim - 1) + (shard, *inner)
            return DTensor._wrap(local, DeviceMesh._concatenate([mesh, inner_mesh]), placements, original.shape)
        return DTensor._wrap(local, mesh, (Replicate(),) * (mesh.ndim - 1) + (shard,), original.shape)

    def current(self) -> Tensor:
        table, name = self.places[0]
        return table[name]

    def place(self, tensor: Tensor) -> None:
        for table, name in self.places:
            table[name] = tensor

    def for_forward(self, whole: Tensor) -> Tensor:
        return whole if self.inner is None else DTensor._wrap(whole, *self.inner)

    def to_block(self, tensor: Tensor, count: int) -> Tensor:
        """A shard (`count` is 1) or a whole (`count` is `parts`) as a matrix with a row for each shard."""
        tensor = self._turned(tensor, self.dim, 0)
        lacking = count * self.padded_rows - tensor.shape[0]
        if lacking:
            tensor = weft.cat([tensor, tensor.new_zeros(lacking, *self.rest)])
        return tensor.reshape(count, self.width)

    def from_block(self, block: Tensor, rows: int) -> Tensor:
        """The inverse of `to_block`, for a shard (`rows` is `self.rows`) or a whole (`rows` is `length`)."""
        tensor = block.reshape(block.shape[0] * self.padded_rows, *self.rest)
        return self._turned(tensor if rows == tensor.shape[0] else tensor[:rows], 0, self.dim).contiguous()

    @staticmethod
    def _turned(tensor: Tensor, source: int, destination: int) -> Tensor:
        return tensor if source == destination else tensor.movedim(source, destination)
