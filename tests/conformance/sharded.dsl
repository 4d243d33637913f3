# Helpers that compare a function of DTensors with the same function of whole tensors.
import itertools
import random

import weft
from ranks import RANK, close, one_graph
from support import fill
from weft.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from weft.distributed.tensor.placement_types import _StridedShard, local_extents

CHOICE = random.Random(7)


def layouts(mesh, x):
    """Every way in which x can lie on the mesh."""
    each = [Replicate()] + [Shard(dim) for dim in range(x.ndim)] + ([Partial(), Partial("avg")] if x.is_floating_point() else [])
    found = list(itertools.product(each, repeat=mesh.ndim))
    if mesh.ndim == 2:
        found += [(_StridedShard(dim, split_factor=mesh.size(1)), Shard(dim)) for dim in range(x.ndim)] * 2
    return found


def spread(x, mesh, placements):
    """A leaf DTensor with x's values, made with no help from redistribute. Its partial terms differ between ranks."""
    sizes, offsets = local_extents(x.shape, mesh, placements)
    local = x.detach()[tuple([slice(offset, offset + size) for size, offset in zip(sizes, offsets)])].clone()
    for axis, placement in enumerate(placements):
        if placement.is_partial():
            count = mesh.size(axis)
            local = (local / count if placement.is_partial("sum") else local) + (mesh.get_local_rank(axis) - (count - 1) / 2)
    return DTensor.from_local(local, mesh, placements, shape=x.shape).requires_grad_(x.requires_grad)


def outcome(fn, inputs):
    """fn's results in full, and then the gradients of its inputs."""
    results = fn(*inputs)
    results = list(results) if isinstance(results, (tuple, list)) else [results]
    for result in results:
        if isinstance(result, DTensor):
            sizes = local_extents(result.shape, result.device_mesh, result.placements)[0]
            assert list(result.to_local().shape) == sizes and result.to_local().dtype == result.dtype
    results = [result.full_tensor() if isinstance(result, DTensor) else result for result in results]
    live = [y for y in results if y.requires_grad]
    if live:
        sum([(y * (weft.arange(y.numel()).view(y.shape) + i + 1.0).sin()).sum() for i, y in enumerate(live)]).backward()
    return results + [x.grad for x in inputs]


def compare(name, fn, inputs, mesh, tries, compiled_tries):
    """Draws `tries` placements for the inputs. The first `compiled_tries` of them also run as one graph."""
    wanted = outcome(fn, [x.detach().clone().requires_grad_(x.requires_grad) for x in inputs])

    def interpreted(*given):
        return outcome(fn, given)

    for turn in range(tries):
        placements = [CHOICE.choice(layouts(mesh, x)) for x in inputs]
        for compiles in (False, True)[: 1 + (turn < compiled_tries)]:
            what = f"{name} on {placements}{' compiled' * compiles}"
            run = weft.compile(lambda *given: outcome(fn, given), fullgraph=True) if compiles else interpreted
            try:
                found = run(*[spread(x, mesh, each) for x, each in zip(inputs, placements)])
            except Exception as error:
                raise AssertionError(f"{what} on rank {RANK}") from error
            one_graph(run, "compiled" if compiles else "interpreted")
            assert len(found) == len(wanted), what
            for i, (got, want) in enumerate(zip(found, wanted)):
                assert (got is None) == (want is None), f"{what}: only one run has gradient {i}"
                if want is not None:
                    close(got, want, f"result {i} of {what}", 1e-8)


def values(*shape, seed=0):
    return fill(*shape, seed=seed + len(shape), dtype=weft.float64, grad=True)
