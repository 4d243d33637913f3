# fully_shard over tensor- and sequence-parallel blocks, with uneven shards and recomputation, resumes under another layout.
# ranks: 4
# native
import weft
import weft.distributed.checkpoint as checkpoint
from ranks import DEVICE, MODES, RANK, WORLD, Block, match, mine, one_graph, say
from support import fill, init
from weft import nn
from weft.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from weft.distributed.tensor import Replicate, Shard, distribute_tensor
from weft.distributed.tensor.parallel import (
    ColwiseParallel,
    PrepareModuleInput,
    RowwiseParallel,
    SequenceParallel,
    parallelize_module,
)
from weft.utils.checkpoint import checkpoint as recomputed

mesh = init_device_mesh(DEVICE, (1, 2, 2), mesh_dim_names=("replicate", "shard", "tp"))
replica = mesh["shard"].get_local_rank()


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks, self.head = nn.ModuleList([Block(8, 10), Block(8, 10)]), nn.Linear(8, 3)

    def forward(self, x):
        x = recomputed(self.blocks[1], self.blocks[0](x))
        return self.head(x.full_tensor() if hasattr(x, "full_tensor") else x)


def plan():
    def gathered():
        return PrepareModuleInput(input_layouts=Shard(1), desired_input_layouts=Replicate())

    styles = {"norm1": SequenceParallel(), "norm2": SequenceParallel(), "attention": gathered(), "mlp": gathered()}
    styles.update({name: ColwiseParallel() for name in ("attention.q", "attention.k", "attention.v", "mlp.up")})
    for name in ("attention.out", "mlp.down"):
        styles[name] = RowwiseParallel(output_layouts=Shard(1), use_local_output=False)
    return styles


def with_optimizer(model):
    return model, weft.optim.AdamW(model.parameters(), lr=0.02, eps=1e-3)


def step(model, optimizer, x):
    optimizer.zero_grad()
    model(x).square().mean().backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    optimizer.step()


def state_of(model, optimizer):
    return dict(zip(("model_state_dict", "optim_state_dict"), get_state_dict(model, optimizer)))


x = fill(4, 4, 8)
for (mode, prepare), data in zip(MODES, (mesh["shard"], mesh["replicate", "shard"])):
    model, single, run = init(Model()), with_optimizer(init(Model())), prepare(step)
    for block in model.blocks:
        fully_shard(parallelize_module(block, mesh["tp"], plan()), mesh=data, mp_policy=MixedPrecisionPolicy(weft.float32))
    sharded = with_optimizer(fully_shard(model, mesh=data))
    for turn in range(2):
        run(*sharded, distribute_tensor(mine(x, replica, 2), mesh["tp"], [Shard(1)]))
        step(*single, x)
        one_graph(run, mode)
        match(model, single[0])

    checkpoint.save(state_of(*sharded), checkpoint_id=mode)
    resumed = with_optimizer(fully_shard(Model()))
    state = state_of(*resumed)
    checkpoint.load(state, checkpoint_id=mode)
    set_state_dict(*resumed, **state)
    step(*resumed, mine(x, RANK, WORLD))
    step(*single, x)
    match(resumed[0], single[0])
say("ok")
