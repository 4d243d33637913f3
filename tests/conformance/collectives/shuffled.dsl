# Many transfers in overlapping groups, which each rank waits for in its own order and at its own pace, or lets go.
# ranks: 4
# native
import random
import time

import weft
import weft.distributed as dist
from ranks import RANK, say
from weft.collectives import all_gather, all_reduce, all_to_all, broadcast, permute, reduce_scatter

shared, own = random.Random(0), random.Random(RANK + 1)
groups = [dist.new_group(ranks) for ranks in ([0, 1, 2, 3], [0, 1, 2], [1, 2, 3], [0, 3], [1, 2])]
# Each with what it should give, from all members' inputs and this rank's place among them.
KINDS = [
    (lambda x, g: all_reduce(x, group=g), lambda xs, i: xs.sum(0)),
    (lambda x, g: all_gather(x, 1, g), lambda xs, i: weft.cat(list(xs), 1)),
    (lambda x, g: reduce_scatter(x, group=g), lambda xs, i: xs.sum(0).chunk(len(xs))[i]),
    (lambda x, g: all_to_all(x, group=g), lambda xs, i: xs.chunk(len(xs), 1)[i].flatten(0, 1)),
    (lambda x, g: broadcast(x, 1, g), lambda xs, i: xs[1]),
    (lambda x, g: permute(x, [*range(1, g.size()), 0], g), lambda xs, i: xs[i - 1]),
]

started = []
for turn in range(300):
    group, (exchange, expect) = shared.choice(groups), shared.choice(KINDS)
    columns = shared.choice([0, 1, 1, 90, 90, 2000, 2000, 30_000])
    if group.rank() < 0:
        continue
    xs = weft.arange(12.0 * columns).view(12, columns) + weft.tensor(group.ranks).view(-1, 1, 1) * turn
    result = exchange(xs[group.rank()], group)
    if own.random() < 0.8:
        started.append((result, expect(xs, group.rank())))
    if own.random() < 0.05:
        time.sleep(0.005)
    while started and own.random() < 0.4:
        assert weft.equal(*started.pop(own.randrange(len(started)))), turn
assert all([weft.equal(*pair) for pair in started])
say("ok")
