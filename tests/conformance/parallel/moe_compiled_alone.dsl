# Sharded experts whose backward pass starts outside are traced once for all routings, also under checkpoint.
# ranks: 2
# native
import weft
from ranks import DEVICE, WORLD, close, match, mine, one_graph, say
from support import fill, init
from weft.collectives import all_reduce
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.experts import MoE, expert_parallel
from weft.utils.checkpoint import checkpoint

mesh = init_device_mesh(DEVICE, (WORLD,))
# Equal tokens all go to one rank.
BATCHES = [fill(12, 4)] + [fill(1, 4, seed=seed).repeat(12, 1) for seed in range(4)]

for name in ("plain", "checkpoint"):
    moe, single = expert_parallel(init(MoE(4, 6, 4, 1)), mesh), init(MoE(4, 6, 4, 1))
    run = weft.compile(moe if name == "plain" else lambda x: checkpoint(moe, x, use_reentrant=False), fullgraph=True)
    for batch in BATCHES:
        everything, x = batch.clone().requires_grad_(), mine(batch).requires_grad_()
        for module, called, tokens in ((moe, run, x), (single, single, everything)):
            module.zero_grad()
            called(tokens).square().sum().backward()
        moe.router.weight.grad = all_reduce(moe.router.weight.grad)
        match(moe, single)
        close(x.grad, mine(everything.grad), "token gradient")
        one_graph(run)
    say(name, weft.stats(run).compiles)
