# Once the optimizer has its state, steps of a sharded model reuse their graphs, whichever part is compiled.
# ranks: 2
# native
import weft
from ranks import DEVICE, WORLD, Block, match, mine, say
from support import fill, init
from weft import nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import fully_shard

mesh = init_device_mesh(DEVICE, (WORLD,))


def step(model, optimizer, x):
    model(x).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()


for part in ("step", "model", "layers in place", "twins of layers"):
    model, single = [init(nn.Sequential(Block(), Block())) for _ in range(2)]
    for i in range(2):
        if part == "layers in place":
            model[i].compile(fullgraph=True, backward={"fullgraph": True})
        elif part == "twins of layers":
            model[i] = weft.compile(model[i], fullgraph=True)
        fully_shard(model[i], mesh=mesh)
    fully_shard(model, mesh=mesh)
    called = weft.compile(model, fullgraph=True, backward={"fullgraph": True}) if part == "model" else model
    run = weft.compile(step, fullgraph=True) if part == "step" else step
    watched = {"step": run, "model": called}.get(part, model[1])
    optimizers, compiles = [weft.optim.AdamW(m.parameters(), lr=0.02, eps=1e-3) for m in (model, single)], []
    for turn in range(5):
        x = fill(4, 3, 8, seed=turn)
        run(called, optimizers[0], mine(x))
        step(single, optimizers[1], x)
        compiles.append(weft.stats(watched).compiles)
    match(model, single, 1e-3)
    assert compiles[1] == compiles[-1] <= 2, (part, compiles)
say("ok")
