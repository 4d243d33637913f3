# Calls with async_op, isend and irecv may be waited for in any order, and two groups may be used in different orders.
# ranks: 3
import weft
import weft.distributed as dist
from ranks import MODES, RANK, WORLD, one_graph, say_all
from support import fill

first, second, ends = dist.new_group([0, 1, 2]), dist.new_group([2, 1, 0]), dist.new_group([0, 2])
say_all("ends", dist.get_rank(ends), dist.get_world_size(ends))
if RANK != 1:
    assert dist.get_process_group_ranks(ends) == [0, 2]
    assert dist.get_global_rank(ends, 1) == 2 and dist.get_group_rank(ends, 2) == 1


def crossed(x):
    a, b = x.clone(), x * 10
    calls = [(a, first), (b, second)]
    works = [dist.all_reduce(t, group=group, async_op=True) for t, group in (calls if RANK else calls[::-1])]
    for work in reversed(works):
        work.wait()
    return a, b


def ring(x):
    near, far = weft.empty(2, 2), weft.empty(4)
    works = [dist.irecv(t, (RANK - 1) % WORLD) for t in (near, far)]
    works += [dist.isend(t, (RANK + 1) % WORLD) for t in (x, x * 2)]
    for work in works:
        work.wait()
    return near, far


def scalars(x):
    pieces = [weft.empty(()) for _ in range(WORLD)]
    dist.all_gather(pieces, x.sum(), async_op=True).wait()
    dist.barrier(async_op=True).wait()
    return pieces


for name, fn in [("crossed", crossed), ("ring", ring), ("scalars", scalars)]:
    for mode, prepare in MODES:
        run = prepare(fn)
        results = run(fill(4, seed=RANK))
        one_graph(run, mode)
        say_all(f"{name} {mode}", *results)
