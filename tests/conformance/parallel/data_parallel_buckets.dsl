# DistributedDataParallel averages bucket by bucket during the backward pass, whichever parameters each rank uses.
# ranks: 2
# native
import copy

import weft
import weft.distributed as dist
from ranks import MODES, RANK, WORLD, close, match, mine, one_graph, say, stack_of
from support import fill, init, raises
from weft import nn

DistributedDataParallel = nn.parallel.DistributedDataParallel
x = fill(6, 4)


def step(model, *args):
    model(*args).square().mean().backward()


model = DistributedDataParallel(stack_of(3, 4, 5), bucket_cap_mb=1e-4)
single, run = stack_of(3, 4, 5), weft.compile(step)
run(model, mine(x))
step(single, x)
match(model.module, single)
ops = weft.stats(run).ops
assert ops.count("all_reduce") == 4 and "matmul" in ops[ops.index("all_reduce") : ops.index("wait")], ops

twin = copy.deepcopy(model)
step(twin, mine(x))
match(twin.module, single)

# Two calls before their two passes, and a pass that accumulates nothing.
model.zero_grad()
leaf = mine(x).requires_grad_()
losses = [model(leaf).square().mean() / 2 for _ in range(2)]
if RANK == 0:
    weft.autograd.grad(losses[0], leaf, retain_graph=True)
for loss in losses:
    loss.backward()
match(model.module, single)


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = nn.Linear(4, 4).requires_grad_(False)
        self.heads = nn.ModuleList([nn.Linear(4, 2), nn.Linear(4, 2).double(), nn.Linear(4, 2)])
        self.register_buffer("calls", weft.tensor(10 * RANK))

    def forward(self, x, head):
        self.calls += 1 + RANK
        return self.heads[head](self.trunk(x).type_as(self.heads[head].bias)).float()


for prepare in (lambda fn: fn, weft.compile):
    model, single = DistributedDataParallel(init(Heads(), RANK), bucket_cap_mb=0), init(Heads())
    prepare(step)(model, mine(x), RANK)
    (sum([single(mine(x, rank), rank).square().mean() for rank in range(WORLD)]) / WORLD).backward()
    match(model.module, single)

for mode, prepare in MODES:
    model, single, run = DistributedDataParallel(init(Heads()), find_unused_parameters=True), init(Heads()), prepare(step)
    for turn in range(3):
        run(model, mine(x), 0)
        step(single, x, 0)
        one_graph(run, mode)
    match(model.module, single)
    # Each call starts from rank 0's buffers.
    close(model.module.calls, weft.tensor(3 + RANK))

assert "differ" in raises(RuntimeError, DistributedDataParallel, nn.Linear(2 + RANK, 3 - RANK, bias=False))
assert "gradient" in raises(RuntimeError, DistributedDataParallel, nn.ReLU())
assert "GPU" in raises(ValueError, lambda: DistributedDataParallel(nn.Linear(2, 2), device_ids=["cpu"]))

# One graph cannot make `grad` depend on data, so it fails where it would drop another rank's gradient.
model = DistributedDataParallel(init(Heads()))
message = raises(dist.DistError, weft.compile(step, fullgraph=True), model, mine(x), 2 * RANK)
assert "fullgraph" in message and "data_parallel_buckets.dsl:17" in message, message
say("ok")
