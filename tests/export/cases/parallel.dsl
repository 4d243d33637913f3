# On two ranks.
import weft
import weft.distributed as dist
import weft.nn.functional as F
from agreement import check, data
from weft import collectives, nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import fully_shard
from weft.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

rank = dist.get_rank()
alone = [dist.new_group([r]) for r in range(2)][rank]
both = dist.new_group([0, 1])
mesh = init_device_mesh(weft.get_default_device().type, (2,))


def trainer(prepare):
    weft.manual_seed(0)
    model = prepare(nn.Sequential(nn.Linear(4, 6), nn.Tanh(), nn.Linear(6, 2)))
    optimizer = weft.optim.Adam(model.parameters(), lr=1e-2, eps=1e-4)

    def step(x):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x), x[:, :2])
        loss.backward()
        optimizer.step()
        return collectives.all_reduce(loss.detach(), "avg")

    step(data(5, 4))
    return step


def groups(x):
    return collectives.all_reduce(x, group=alone), collectives.all_gather(x, group=both), collectives.all_reduce(x, "max")


def pass_on(x):
    y = x * 2
    dist.send(y, 1) if rank == 0 else dist.recv(y, 0)
    return y


functions = {
    "replicated": trainer(nn.parallel.DistributedDataParallel),
    "sharded": trainer(lambda model: fully_shard(model, mesh=mesh)),
    "split": trainer(lambda model: parallelize_module(model, mesh, {"0": ColwiseParallel(), "2": RowwiseParallel()})),
    "groups": groups,
    "pass_on": pass_on,
}
check({name: (f, (data(5, 4),)) for name, f in functions.items()}, [(name, data(5, 4)) for _ in range(4) for name in functions])
