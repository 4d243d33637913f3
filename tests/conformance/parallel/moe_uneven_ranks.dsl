# Ranks may hold different numbers of experts and tokens, or none of either, and the step is still one graph.
# ranks: 3
# native
import weft
from ranks import DEVICE, MODES, RANK, WORLD, close, match, one_graph, say
from support import fill, init
from weft.collectives import all_reduce
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.experts import MoE, expert_parallel

mesh = init_device_mesh(DEVICE, (WORLD,))


def step(moe, x, parallel):
    moe.zero_grad()
    y = moe(x)
    (y - 1).square().sum().backward()
    if parallel:
        moe.router.weight.grad = all_reduce(moe.router.weight.grad)
    return y.detach()


for experts, top_k in [(5, 2), (4, 4), (1, 1)]:
    for mode, prepare in MODES:
        moe, single, run = expert_parallel(init(MoE(4, 6, experts, top_k)), mesh), init(MoE(4, 6, experts, top_k)), prepare(step)
        for turn, shares in enumerate([[4, 3, 2], [0, 8, 1], [2, 0, 0], [0, 0, 0]]):
            everything = fill(sum(shares), 4, seed=turn, grad=True)
            x = everything.detach().split(shares)[RANK].clone().requires_grad_()
            close(run(moe, x, True), step(single, everything, False).split(shares)[RANK], "output")
            close(x.grad, everything.grad.split(shares)[RANK], "token gradient")
            match(moe, single)
            one_graph(run, mode)
    say(f"{experts} experts")
