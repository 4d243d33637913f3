"""Collectives and DTensors for generated programs, each beside what one process does in its place.

A plain tensor is the same on all ranks, and so is its gradient. A *spread* tensor differs from rank to rank, and one process
holds it as a list. A *placed* tensor is a DTensor, and one process holds it whole.
"""

import os

import weft
from weft import collectives
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import DTensor, Partial, Replicate, Shard

RANKS = int(os.environ["WEFT_FUZZ_RANKS"])
me = weft.distributed.get_rank()
is_alone = weft.distributed.get_world_size() == 1
mesh = None if is_alone else init_device_mesh("cpu", (2, 2) if RANKS == 4 else (RANKS,))


class Enter(weft.autograd.Function):
    """Collectives differentiate the sum of all ranks' losses, and here those are copies of one loss."""

    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return collectives.all_reduce(grad, "avg")


def spread(x):
    return [x + rank for rank in range(RANKS)] if is_alone else Enter.apply(x) + me


def each(function, *operands):
    return [function(*local) for local in zip(*operands)] if is_alone else function(*operands)


def collect(x):
    return weft.stack(x) if is_alone else collectives.all_gather(x[None])


def widen(x, dim):
    """A part for each rank."""
    return each(lambda t: weft.cat([t.roll(rank, dim) for rank in range(RANKS)], dim), x)


def copies(x):
    return [x.clone() for _ in range(RANKS)]


def all_reduce(x, op):
    if not is_alone:
        return collectives.all_reduce(x, op)
    combine = {"sum": weft.sum, "avg": weft.mean, "max": weft.amax, "min": weft.amin}[op]
    return copies(combine(weft.stack(x), 0).to(x[0].dtype))


def all_gather(x, dim):
    return copies(weft.cat(x, dim)) if is_alone else collectives.all_gather(x, dim)


def part(x, dim, rank):
    size = x.shape[dim] // RANKS
    return x.narrow(dim, rank * size, size)


def reduce_scatter(x, dim):
    if not is_alone:
        return collectives.reduce_scatter(x, "sum", dim)
    return [part(total, dim, rank).clone() for rank, total in enumerate(all_reduce(x, "sum"))]


def all_to_all(x):
    return [weft.cat([part(t, 0, rank) for t in x]) for rank in range(RANKS)] if is_alone else collectives.all_to_all(x)


def broadcast(x, source):
    return copies(x[source]) if is_alone else collectives.broadcast(x, source)


def permute(x, targets):
    return [x[targets.index(rank)].clone() for rank in range(RANKS)] if is_alone else collectives.permute(x, targets)


def route(x):
    """Each rank sends each row to one rank, by splits that come from data. A rank adds up what it gets, row by row."""
    rows = weft.arange((x[0] if is_alone else x).shape[0])
    if is_alone:
        chosen = [[rows[(rows * rows + source) % RANKS == rank] for source in range(RANKS)] for rank in range(RANKS)]
        return [weft.zeros_like(x[0]).index_add(0, weft.cat(c), weft.cat([t[at] for t, at in zip(x, c)])) for c in chosen]
    targets = (rows * rows + me) % RANKS
    order, counts = targets.argsort(stable=True), weft.bincount(targets, minlength=RANKS)[:RANKS].view(RANKS)
    splits = (collectives.all_to_all(counts).tolist(), counts.tolist())
    return weft.zeros_like(x).index_add(0, collectives.all_to_all(order, *splits), collectives.all_to_all(x[order], *splits))


def redistribute(x, dims):
    return x if is_alone else x.redistribute(mesh, [Replicate() if dim is None else Shard(dim) for dim in dims])


def place(x, dims):
    return x.clone() if is_alone else redistribute(DTensor.from_local(x.clone(), mesh, [Replicate()] * mesh.ndim), dims)


def place_partial(x):
    """The sum of `x` over the ranks, still to be taken."""
    if is_alone:
        return x * RANKS
    return DTensor.from_local(Scaled.apply(x), mesh, [Partial()] * mesh.ndim)


class Scaled(weft.autograd.Function):
    """Each rank's term gets the whole gradient, and all the terms are one tensor."""

    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        return grad * RANKS


def whole(x):
    return (x if is_alone else x.full_tensor()).clone()
