# Stages may be replicated, fully sharded or tensor-parallel, and may hand each other DTensors.
# ranks: 4
# native
import weft
import weft.nn.functional as F
from ranks import DEVICE, MODES, match, mine, say, stack_of
from support import fill
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import fully_shard
from weft.distributed.pipelining import PipelineStage, Schedule1F1B, ScheduleGPipe, ScheduleInterleaved1F1B
from weft.distributed.tensor import Replicate, Shard
from weft.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from weft.nn.parallel import DistributedDataParallel

mesh = init_device_mesh(DEVICE, (2, 2), mesh_dim_names=("pp", "inner"))
INDEX, INNER = mesh["pp"].get_local_rank(), mesh["inner"]


def replicated(module):
    return DistributedDataParallel(module, process_group=INNER.get_group())


def sharded(module):
    fully_shard(module.up, mesh=INNER)
    return fully_shard(module, mesh=INNER)


def tensor_parallel(module):
    """Between the stages, three rows are sharded over two ranks."""
    down = RowwiseParallel(output_layouts=Shard(0), use_local_output=False) if INDEX == 0 else RowwiseParallel()
    return parallelize_module(module, INNER, {"up": ColwiseParallel(input_layouts=[Replicate(), Shard(0)][INDEX]), "down": down})


for spread in (replicated, sharded, tensor_parallel):
    for kind in (ScheduleGPipe, Schedule1F1B):
        for mode, prepare in MODES:
            module, single = stack_of(2, 4, 6)[INDEX], stack_of(2, 4, 6)
            stage = PipelineStage(prepare(spread(module)), INDEX, 2, DEVICE, group=mesh.get_group("pp"))
            schedule = kind(stage, 4, F.mse_loss)
            optimizers = [weft.optim.SGD(m.parameters(), lr=0.1) for m in (module, single)]
            for turn in range(3):
                batch = fill(24 if spread is not tensor_parallel else 12, 4, seed=turn)
                F.mse_loss(single(batch), batch.flip(1)).backward()
                x = batch if spread is tensor_parallel else mine(batch, INNER.get_local_rank(), 2)
                schedule.step(x, target=x.flip(1))
                with weft.no_grad():
                    schedule.eval(x)
                match(module, single[INDEX])
                # The first two steps share one update.
                for optimizer in optimizers if turn == 1 else ():
                    optimizer.step()
                    optimizer.zero_grad()
    say(spread.__name__)

# Two stages on each rank, whose layers were compiled before they were sharded.
model, single, held = stack_of(8, 4, 6), stack_of(8, 4, 6), [INDEX, INDEX + 2]
stages = []
for index in held:
    layers = model[2 * index : 2 * index + 2]
    for layer in layers:
        layer.compile(fullgraph=True)
        fully_shard(layer, mesh=INNER)
    stages.append(PipelineStage(fully_shard(layers, mesh=INNER), index, 4, DEVICE, group=mesh["pp"]))
schedule = ScheduleInterleaved1F1B(stages, 4, F.mse_loss)
for turn in range(2):
    batch = fill(16, 4, seed=turn)
    F.mse_loss(single(batch), batch).backward()
    x = mine(batch, INNER.get_local_rank(), 2)
    schedule.step(x, target=x)
    for stage, index in zip(stages, held):
        match(stage.submod, single[2 * index : 2 * index + 2])
say("interleaved")
