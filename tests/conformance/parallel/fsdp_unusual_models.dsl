# Frozen layers, weights tied across layers, results in containers, losses on the side and skipped layers all shard.
# ranks: 3
# native
import weft
from ranks import DEVICE, MODES, RANK, WORLD, FeedForward, close, match, mine, one_graph, say, scheduled, stack_of
from support import fill, init
from weft import nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from weft.distributed.tensor import DTensor, Shard

mesh = init_device_mesh(DEVICE, (WORLD,))
x = fill(6, 4)


class Layer(FeedForward):
    def forward(self, x):
        y = super().forward(x)
        self.side_loss = self.up(y).square().mean()
        return {"hidden": [y], "input": x}


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.frozen, self.layer, self.last = nn.Linear(4, 4), FeedForward(4, 2), Layer(4, 5), nn.Linear(4, 4)
        self.gain = nn.Parameter(weft.ones(1, dtype=weft.float64))
        self.frozen.requires_grad_(False)
        self.last.weight = self.first.weight

    def forward(self, x, skip):
        x = self.frozen(self.first(x)).relu_()
        if skip:
            return self.last(x).square().mean()
        result = self.layer(x)
        return (self.last(result["hidden"][0] + result["input"]) * self.gain).square().mean() + self.layer.side_loss


def step(model, x, skip):
    model(x, skip).backward()


def along_the_longest(parameter):
    return Shard(list(parameter.shape).index(max(parameter.shape)))


for placement in (None, along_the_longest):
    for mode, prepare in MODES:
        model, single, run = init(Model()), init(Model()), prepare(step)
        for module in (model.first, [model.frozen, model.layer], model.last, model):
            fully_shard(module, mesh=mesh, shard_placement_fn=placement)
        assert model.last.weight is model.first.weight
        assert model.layer.down.weight.placements == (Shard(0 if placement is None else 1),)
        # The micro-batch that synchronizes does not run the layer at all.
        for skip in (False, True):
            model.set_requires_gradient_sync(skip)
            run(model, mine(x), skip)
            one_graph(run, mode)
            step(single, x, skip)
        match(model, single)


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList([nn.Linear(4, 2) for _ in range(WORLD + 1)])

    def forward(self, x, head):
        return self.heads[head](x).square().mean()


# Each rank uses another parameter of the same size, and none uses the last.
for prepare in (lambda fn: fn, weft.compile):
    model, single = fully_shard(init(Heads()), mesh=mesh), init(Heads())
    prepare(step)(model, mine(x), RANK)
    (sum([single(mine(x, rank), rank) for rank in range(WORLD)]) / WORLD).backward()
    match(model, single)

model, single = stack_of(1, 4, 5), stack_of(1, 4, 5)
policy = MixedPrecisionPolicy(param_dtype=weft.float64, output_dtype=weft.float32)
fully_shard(model, mp_policy=policy, ignored_params=set()).set_gradient_divide_factor(1.0)
y = model(mine(x))
close(y, mine(single(x)))
y.sum().backward()
single(x).sum().backward()
match(model, single)

model = stack_of(1, 4, 5)
fully_shard(model, mesh=mesh, ignored_params={model[0].up.bias})
model(x).sum().backward()
assert not isinstance(model[0].up.bias.grad, DTensor) and isinstance(model[0].up.weight.grad, DTensor)

# Large shards, even and uneven, travel alone.
for mode, prepare in MODES:
    model, single = fully_shard(stack_of(1, 400, 501), mesh=mesh), stack_of(1, 400, 501)
    run = prepare(lambda model, x: model(x).square().sum(1).mean().backward())
    run(model, mine(fill(6, 400)))
    single(fill(6, 400)).square().sum(1).mean().backward()
    match(model, single)
assert scheduled(run) == ["all_gather"] * 3 + ["reduce_scatter"] * 3
say("ok")
