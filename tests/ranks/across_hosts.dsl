# For `on_two_hosts 3`: ranks 0 and 1 share a host, and rank 2's data comes through the cable.
import os

import weft
import weft.distributed as dist
from weft.collectives import all_gather, all_reduce, all_to_all


def bytes_received():
    with open("/proc/self/net/dev") as table:
        return [int(line.split()[1]) for line in table if "cable:" in line][0]


def step(x):
    all_to_all(all_reduce(x) * (rank + 1)).sum().backward()
    return x.grad


rank = dist.get_rank()
assert all_gather(weft.tensor([int(os.environ["LOCAL_RANK"])])).tolist() == [0, 1, 0]
for run in (step, weft.compile(step, fullgraph=True)):
    before = bytes_received()
    x = weft.ones(3, 500_000, requires_grad=True)
    assert weft.equal(run(x), weft.full_like(x, 6.0))
    assert bytes_received() - before > x.numel() * 4
