"""Moving a local tensor from one set of placements to another. `axis` numbers the mesh's dimensions, `dim` the tensor's."""

import weft
from weft import collectives
from weft._native import _known
from weft.autograd import Function
from weft.distributed.tensor.placement_types import chunk_extent, chunk_size, cutting_order


def _padded(x: Tensor, dim: int, size: int) -> Tensor:
    """Collectives take equal pieces, so uneven ones travel with zeros at their end."""
    if _known(x.shape[dim] == size):
        return x
    sizes = list(x.shape)
    sizes[dim] = size - sizes[dim]
    return weft.cat([x, x.new_zeros(sizes)], dim)


def _trimmed(x: Tensor, dim: int, size: int) -> Tensor:
    return x if _known(x.shape[dim] == size) else x.narrow(dim, 0, size)


def _copy(x: Tensor) -> Tensor:
    return x.clone(memory_format=weft.contiguous_format)


def _cuts(placements: tuple, ndim: int) -> list[list[int]]:
    """For each dimension, the axes that cut it, in order."""
    cuts = [[] for _ in range(ndim)]
    for axis in cutting_order(placements):
        cuts[placements[axis].dim].append(axis)
    return cuts


class _Move:
    """A local tensor on its way. Only the latest cut of a dimension can be undone, and cuts are made in the target's order."""

    def __init__(self, x: Tensor, shape: tuple, mesh: DeviceMesh, source: tuple, target: tuple) -> None:
        self.x, self.shape, self.mesh, self.target = x, shape, mesh, target
        self.cuts, self.wanted = _cuts(source, len(shape)), _cuts(target, len(shape))
        self.pending = [placement.reduce_op for placement in source]

    def run(self) -> Tensor:
        # What shrinks the tensor comes first, and what grows it last.
        self.cut_what_is_due()
        for axis, placement in enumerate(self.target):
            if self.pending[axis] not in (None, placement.reduce_op) and placement.dim is None:
                self.settle(axis, placement.reduce_op)
        for dim, cuts in enumerate(self.cuts):
            while cuts != self.wanted[dim][: len(cuts)]:
                self.undo(cuts.pop(), dim)
        self.cut_what_is_due()
        for axis, placement in enumerate(self.target):
            if placement.reduce_op == "sum" and self.pending[axis] is None and self.mesh.get_local_rank(axis) != 0:
                self.x = weft.zeros_like(self.x)
        return self.x

    def size(self, dim: int) -> int:
        """What the cuts so far leave of a dimension."""
        size = self.shape[dim]
        for axis in self.cuts[dim]:
            size = self.piece(size, axis)[1]
        return size

    def piece(self, size: int, axis: int) -> tuple[int, int]:
        return chunk_extent(size, self.mesh.shape[axis], self.mesh.get_local_rank(axis))

    def travels(self, axis: int) -> bool:
        return self.mesh.shape[axis] > 1

    def is_due(self, axis: int) -> bool:
        dim = self.target[axis].dim
        if dim is None or any([axis in cuts for cuts in self.cuts]):
            return False
        return self.cuts[dim] + [axis] == self.wanted[dim][: len(self.cuts[dim]) + 1]

    def settle(self, axis: int, wanted: str | None) -> None:
        op, parts = self.pending[axis], self.mesh.shape[axis]
        if (op, wanted) in (("sum", "avg"), ("avg", "sum")):
            self.x = self.x * parts if wanted == "avg" else self.x / parts
            self.pending[axis] = wanted
            return
        if self.travels(axis):
            self.x = collectives.all_reduce(self.x, op, self.mesh.get_group(axis))
        self.pending[axis] = None

    def cut_what_is_due(self) -> None:
        for axis in cutting_order(self.target):
            if self.is_due(axis):
                self.cut(axis, self.target[axis].dim)

    def cut(self, axis: int, dim: int) -> None:
        size, parts = self.size(dim), self.mesh.shape[axis]
        offset, length = self.piece(size, axis)
        if self.pending[axis] in ("sum", "avg") and self.travels(axis):
            even = _padded(self.x, dim, chunk_size(size, parts) * parts)
            self.x = _trimmed(collectives.reduce_scatter(even, self.pending[axis], dim, self.mesh.get_group(axis)), dim, length)
            self.pending[axis] = None
        else:
            if self.pending[axis]:
                self.settle(axis, None)
            self.x = _copy(self.x.narrow(dim, offset, length))
        self.cuts[dim].append(axis)

    def undo(self, axis: int, dim: int) -> None:
        if not self.travels(axis):
            return
        size, group = self.size(dim), self.mesh.get_group(axis)
        x = _padded(self.x, dim, chunk_size(size, self.mesh.shape[axis]))
        if self.is_due(axis) and self.target[axis].dim != dim:
            x = self.exchange(x, axis, dim, self.target[axis].dim)
        else:
            x = collectives.all_gather(x, dim, group)
        self.x = _trimmed(x, dim, size)

    def exchange(self, x: Tensor, axis: int, joined: int, cut: int) -> Tensor:
        """Joins one dimension and cuts another, with one all_to_all."""
        size, parts = self.size(cut), self.mesh.shape[axis]
        step = chunk_size(size, parts)
        sent = _padded(x, cut, step * parts).unflatten(cut, (parts, step)).movedim(cut, 0)
        received = collectives.all_to_all(sent, group=self.mesh.get_group(axis))
        self.cuts[cut].append(axis)
        return _trimmed(received.movedim(0, joined).flatten(joined, joined + 1), cut, self.piece(size, axis)[1])


def _moved(x: Tensor, shape: tuple, mesh: DeviceMesh, source: tuple, target: tuple) -> Tensor:
    if source == target:
        return x
    result = _Move(x, shape, mesh, source, target).run()
    return _copy(x) if result is x else result.contiguous()


class Redistribute(Function):
    """The collectives' own gradients would count a replicated loss once for each rank. So the way back is a second move."""

    @staticmethod
    def forward(ctx: object, x: Tensor, shape: tuple, mesh: DeviceMesh, there: tuple, back: tuple) -> Tensor:
        ctx.reverse = (shape, mesh, back, there)
        return _moved(x, shape, mesh, *there)

    @staticmethod
    def backward(ctx: object, gradient: Tensor) -> tuple:
        return move(gradient, *ctx.reverse), None, None, None, None


def move(x: Tensor, shape: tuple, mesh: DeviceMesh, there: tuple[tuple, tuple], back: tuple[tuple, tuple]) -> Tensor:
    """Moves `x` between the placements in `there`, and its gradient between those in `back`.

    The result has memory of its own unless the placements in `there` are equal.
    """
    if not (x.requires_grad and weft.is_grad_enabled()):
        return _moved(x, shape, mesh, *there)
    if there[0] == there[1] and back[0] == back[1]:
        return x
    return Redistribute.apply(x, shape, mesh, there, back)


def from_first_rank(x: Tensor, mesh: DeviceMesh, axes: Sequence[int], source: int = 0) -> Tensor:
    """What the rank at `source` along each of `axes` holds."""
    for axis in axes:
        if mesh.shape[axis] > 1 and not x.is_meta:
            x = collectives.broadcast(x, source, mesh.get_group(axis))
    return x
