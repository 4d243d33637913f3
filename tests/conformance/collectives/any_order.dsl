# Each rank starts its calls in overlapping groups, and its messages, in an order of its own, and still none deadlocks.
# ranks: 4
# native
import random

import weft
import weft.distributed as dist
from ranks import RANK, WORLD, say
from weft.collectives import all_reduce

own = random.Random(RANK)
groups = [dist.new_group(ranks) for ranks in ([0, 1], [1, 2], [2, 3], [0, 3], [0, 1, 2], [0, 1, 2, 3], [0, 1, 2, 3])]
peers = [rank for rank in range(WORLD) if rank != RANK]


def start(kind, partner, x, turn):
    """Returns a check to make later."""
    if kind == "reduce":
        total = all_reduce(x, group=partner)
        return lambda: total.tolist() == [sum([10 * turn + rank for rank in partner.ranks])] * 3
    if kind == "send":
        return dist.isend(x, partner).wait
    room = weft.empty(3)
    work = dist.irecv(room, partner)
    return lambda: work.wait() and room.tolist() == [10 * turn + partner] * 3


for turn in range(25):
    calls = [("reduce", group) for group in groups if group.rank() >= 0]
    calls += [(kind, peer) for kind in ("send", "receive") for peer in peers]
    own.shuffle(calls)
    checks = [start(kind, partner, weft.full((3,), 10.0 * turn + RANK), turn) for kind, partner in calls]
    own.shuffle(checks)
    assert all([check() for check in checks]), turn
say("ok")
