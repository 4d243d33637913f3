# Whatever reads or writes a pending tensor waits for it, even where the other rank is late.
# ranks: 2
# native
import copy
import time

import weft
from ranks import RANK, say
from weft.collectives import all_gather, all_reduce, all_to_all, is_pending, reduce_scatter

x = weft.arange(6.0).view(2, 3)


def saved_and_loaded(t):
    weft.save({"t": t}, f"rank{RANK}.pt")
    return weft.load(f"rank{RANK}.pt")["t"]


def as_data(t):
    holder = weft.nn.Parameter(weft.zeros(2, 3))
    holder.data = t
    return holder.detach()


def overwritten(t):
    t.zero_()
    time.sleep(0.05)
    return t + x * 2


USES = [
    saved_and_loaded,
    as_data,
    overwritten,
    copy.deepcopy,
    lambda t: weft.tensor(t.tolist()),
    lambda t: t.view(weft.int32).view(weft.float32),
    lambda t: t.lerp_(x, 0.0),
    lambda t: weft.add(x, x, out=t),
    lambda t: all_reduce(t, "avg"),
    weft.compile(lambda t: t.mul_(1), fullgraph=True),
    weft.compile(lambda t: t[:], fullgraph=True),
]
for number, use in enumerate(USES):
    if RANK == 1:
        time.sleep(0.02)
    assert weft.equal(use(all_reduce(x)), x * 2), number

joined = all_gather(x + 10 * RANK, 1)
assert is_pending(joined) and joined.is_contiguous()
assert weft.equal(joined, weft.cat([x, x + 10], 1))

# On meta only the shapes are worked out, so the other rank need not take part.
if RANK == 0:
    ghost = weft.empty(4, 6, device="meta", requires_grad=True)
    results = [all_reduce(ghost), all_gather(ghost, 1), reduce_scatter(ghost, dim=1), all_to_all(ghost, [5, 2], [1, 3])]
    assert [tuple(t.shape) for t in results] == [(4, 6), (4, 12), (4, 3), (7, 6)]
    assert all([t.is_meta and not is_pending(t) for t in results])
    sum([t.sum() for t in results]).backward()
    assert ghost.grad.shape == (4, 6)
say("ok")
