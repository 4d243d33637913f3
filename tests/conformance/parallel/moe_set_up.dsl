# MoE can be built on meta, sharded further, and run under autocast; wrong arguments are named.
# ranks: 4
# native
import weft
from ranks import DEVICE, MODES, RANK, WORLD, close, match, mine, one_graph, say
from support import fill, init, raises
from weft import nn
from weft.collectives import all_reduce
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.experts import MoE, expert_parallel
from weft.distributed.fsdp import fully_shard

mesh = init_device_mesh(DEVICE, (2, 2), mesh_dim_names=("dp", "ep"))
x = fill(12, 4)

weft.manual_seed(1)
single = MoE(4, 6, 6, 2)
with weft.device("meta"):
    moe = expert_parallel(MoE(4, 6, 6, 2), mesh["ep"])
    assert MoE(4, 6, 6, 2)(weft.empty(3, 4)).shape == (3, 4)
moe.to_empty(device=DEVICE)
weft.manual_seed(1)
moe.router.reset_parameters()
moe.reset_parameters()
match(moe, single)
close(moe(mine(x)), mine(single(x)), "built on meta")
say(repr(moe))


def lowered(moe, x):
    with weft.autocast(DEVICE, dtype=weft.bfloat16):
        return moe(x)


def step(moe, x):
    moe(x).square().sum().backward()


for mode, prepare in MODES:
    moe, single, run = expert_parallel(init(MoE(4, 6, 6, 6)), mesh["ep"]), init(MoE(4, 6, 6, 6)), prepare(step)
    y = prepare(lowered)(moe, mine(x))
    # On a GPU, autocast takes the router's softmax in float32.
    assert y.dtype == (weft.float32 if y.is_cuda else weft.bfloat16) and (y - mine(single(x))).abs().max() < 0.01

    fully_shard(moe, mesh=mesh["dp"])
    run(moe, mine(x))
    one_graph(run, mode)
    (single(x).square().sum() / 2).backward()
    with weft.no_grad():
        router = moe.router.weight.grad.to_local()
        router.copy_(all_reduce(router, group=mesh["ep"]))
    match(moe, single)
    say(mode, list(moe.gate.to_local().shape))

for kind, mistake in [
    (ValueError, lambda: MoE(4, 6, 2, 3)),
    (ValueError, lambda: MoE(4, 6, 0, 0)),
    (TypeError, lambda: MoE(4, 6.0, 2, 1)),
    (RuntimeError, lambda: single(fill(4, 2))),
    (TypeError, lambda: expert_parallel(nn.Linear(2, 2), mesh["ep"])),
    (ValueError, lambda: expert_parallel(single, mesh)),
    (ValueError, lambda: expert_parallel(moe, mesh["ep"])),
]:
    say(raises(kind, mistake))
