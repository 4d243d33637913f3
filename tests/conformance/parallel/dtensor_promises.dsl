# What Weft promises of DTensors beyond PyTorch: right numbers, writes through views, few collectives, and no needless traces.
# ranks: 4
# native
import weft
import weft.nn.functional as F
from ranks import DEVICE, MODES, RANK, Attention, FeedForward, close, match, say, scheduled
from support import fill, init, ints, raises
from weft import nn
from weft.distributed.device_mesh import DeviceMesh, init_device_mesh
from weft.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from weft.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

mesh = init_device_mesh(DEVICE, (2, 2), mesh_dim_names=("dp", "tp"))
line, pair = init_device_mesh(DEVICE, (4,)), mesh["tp"]

# Reading a number completes a reduction.
total = DTensor.from_local(weft.tensor(RANK + 1.0), line, [Partial()])
assert (total.item(), float(total), int(total), total.tolist(), f"{total:.1f}") == (10, 10, 10, 10, "10.0")
assert total > 9 and not total - 10 and "Partial(sum)" in repr(total)
assert len(fill(12)[: total.long()]) == 10
plain = weft.zeros(())
plain += total
assert type(plain) is weft.Tensor and plain.item() == 10

# Every initializer gives the numbers that one process draws, and a write to one row reaches its shard.
for name in ("normal_", "trunc_normal_", "kaiming_uniform_", "xavier_normal_", "orthogonal_", "eye_"):
    filled = [nn.Parameter(distribute_tensor(weft.zeros(5, 3), mesh, [Shard(0), Shard(0)])), nn.Parameter(weft.zeros(5, 3))]
    for parameter in filled:
        weft.manual_seed(1)
        getattr(nn.init, name)(parameter)
        parameter.data[4].zero_()
        with weft.no_grad():
            parameter[1].detach().fill_(7)
    close(*filled, name)

# Gradients on several meshes, and plain ones, are clipped together, with one collective for each axis.
wholes = [fill(5, 3, seed=seed) for seed in range(6)]
homes = [(mesh, [Shard(0), Shard(1)]), (mesh, [Shard(0), Replicate()]), (mesh, [Replicate(), Replicate()])]
homes += [(line, [Shard(1)]), (line, [Shard(0)])]
for order in (2, 1, float("inf")):
    ours = [distribute_tensor(x.clone(), *home) for x, home in zip(wholes, homes)] + [wholes[-1].clone()]
    theirs = [x.clone() for x in wholes]
    for x in ours + theirs:
        x.grad = x.clone()
    clip = weft.compile(lambda tensors: nn.utils.clip_grad_norm_(tensors, 0.5, order), fullgraph=True)
    close(clip(ours), nn.utils.clip_grad_norm_(theirs, 0.5, order), "norm")
    assert len(scheduled(clip)) == 3
    for got, want in zip(ours, theirs):
        close(got.grad, want.grad, "clipped gradient")

# An optimizer sends nothing, and one graph serves its later steps.
sharded = [nn.Parameter(distribute_tensor(x.clone(), *home)) for x, home in zip(wholes, homes)]
optimizer = weft.optim.AdamW(sharded, amsgrad=True)
update = weft.compile(optimizer.step, fullgraph=True)
for turn in range(5):
    for parameter in sharded:
        parameter.grad = parameter.detach().sin()
    update()
    assert scheduled(update) == []
assert weft.stats(update).compiles == 2


# Sequence shards come to a column-wise layer by all_gather, and their gradient goes back by reduce_scatter.
def train(model, x):
    loss = model(x).square().sum()
    loss.backward()
    return loss.detach()


plan = {"up": ColwiseParallel(input_layouts=Shard(0)), "down": RowwiseParallel(output_layouts=Shard(0))}
run = weft.compile(train, fullgraph=True)
run(parallelize_module(init(FeedForward(4, 6)), pair, plan), fill(3, 4, grad=True))
assert scheduled(run) == ["all_gather", "reduce_scatter", "all_gather", "reduce_scatter"], scheduled(run)


# Layers that take one input send its gradient once, and see what changes between them.
class Changing(Attention):
    def forward(self, x):
        x = x * 1
        with weft.no_grad():
            first = self.q(x)
        return self.out(first * self.k(x).detach().clone() * self.v(x.add_(1)))


for kind, count in ((Attention, 2), (Changing, 2)):
    for mode, prepare in MODES:
        plan = {"[qkv]": ColwiseParallel(), "out": RowwiseParallel()}
        model, single, run = parallelize_module(init(kind(4)), pair, plan), init(kind(4)), prepare(train)
        for turn in range(3):
            model.zero_grad(), single.zero_grad()
            x, alone = fill(2, 3, 4, seed=turn, grad=True), fill(2, 3, 4, seed=turn, grad=True)
            close(run(model, x), train(single, alone), "loss")
            close(x.grad, alone.grad, "input gradient")
            match(model, single)
    assert scheduled(run) == ["all_reduce"] * count and weft.stats(run).compiles == 1


# Autocast reaches the local products, and a model built on meta is filled shard by shard.
def mixed(model, x):
    with weft.autocast(DEVICE, dtype=weft.bfloat16):
        return train(model, x)


with weft.device("meta"):
    model = parallelize_module(FeedForward(4, 6), pair, {"up": ColwiseParallel(), "down": RowwiseParallel()})
single = FeedForward(4, 6)
for each in (model.to_empty(device=DEVICE), single):
    weft.manual_seed(2)
    each.up.reset_parameters(), each.down.reset_parameters()
close(weft.compile(mixed, fullgraph=True)(model, fill(3, 4)), mixed(single, fill(3, 4)), "loss", 0.05)
match(model, single, 0.1)

# Hidden features need not divide evenly, and a batch that changes its size is traced once more at most.
for dynamic, most in ((None, 2), (True, 1)):
    model, single = init(FeedForward(4, 7)), init(FeedForward(4, 7))
    parallelize_module(model, line, {"up": ColwiseParallel(), "down": RowwiseParallel()})
    run = weft.compile(train, fullgraph=True, dynamic=dynamic)
    for batch in (3, 5, 8, 2, 9):
        model.zero_grad(), single.zero_grad()
        close(run(model, fill(batch, 4)), train(single, fill(batch, 4)), "loss")
        match(model, single)
    assert weft.stats(run).compiles <= most, weft.stats(run).compiles


# So is a sharded size, whether its shards are even, uneven or empty.
def summaries(x):
    return x.mean(0), x.softmax(0), x.redistribute(placements=[Shard(1)]) * 2, x.detach().amax(0)


run = weft.compile(summaries, fullgraph=True)
for count in (9, 8, 11, 16, 13, 5, 3):
    x = distribute_tensor(fill(count, 6), line, [Shard(0)])
    weft.mark_dynamic(x, 0)
    whole = fill(count, 6)
    for got, want in zip(run(x), (whole.mean(0), whole.softmax(0), whole * 2, whole.amax(0))):
        close(got, want, f"{count} rows")
assert weft.stats(run).compiles == 1, weft.stats(run).compiles


# DTensors live through graph breaks, and a compiled forward has a backward.
def broken(a, b):
    product = a @ b
    row = product[0]
    weft.graph_break()
    return (product.tanh() * row).sum() if product.sum() < 100 else None


run = weft.compile(broken)
for turn in range(3):
    a, b = fill(3, 5, seed=turn, grad=True), fill(5, 2, seed=9, grad=True)
    da, db = distribute_tensor(a, mesh, [Shard(0), Shard(1)]), distribute_tensor(b, mesh, [Replicate(), Shard(0)])
    run(da, db).backward()
    broken(a, b).backward()
    close(da.grad, a.grad), close(db.grad, b.grad)
assert weft.stats(run).compiles == 1

# Logits that are sharded by class are never gathered.
loss = weft.compile(F.cross_entropy, fullgraph=True)
loss(distribute_tensor(fill(3, 9), line, [Shard(1)]), distribute_tensor(ints(3, high=9), line))
assert set(scheduled(loss)) == {"all_reduce"}

# What cannot work is an error on every rank.
d, table = distribute_tensor(fill(4, 4), line, [Shard(0)]), distribute_tensor(fill(5, 2), line, [Shard(0)])
assert "different meshes" in raises(RuntimeError, lambda: d + distribute_tensor(fill(4, 4), pair))
assert "to_local" in raises(TypeError, weft.collectives.all_reduce, d)
assert weft.collectives.wait(d) is d and not weft.collectives.is_pending(d)
assert "t_" in raises(NotImplementedError, d.t_)
assert "DTensor" in raises(RuntimeError, weft.save, {"d": d}, "unwritten.safetensors")
raises(RuntimeError, setattr, fill(4, 4), "data", d)
raises(RuntimeError, setattr, d, "grad", fill(4, 4))
raises(RuntimeError, lambda: DTensor.from_local(fill(2, 4), line, [Shard(0)], shape=(4, 4)))
raises(IndexError, F.embedding, distribute_tensor(weft.tensor([5]), line), table)
raises(ValueError, lambda: d.redistribute(placements=[Partial("mean")]))
assert d != None

# A mesh may order its ranks freely, leave some out, or be flattened.
backwards, some = DeviceMesh(DEVICE, [3, 2, 1, 0]), DeviceMesh(DEVICE, [1, 2])
assert distribute_tensor(weft.arange(4), backwards, [Shard(0)]).to_local().item() == 3 - RANK
assert some.get_coordinate() == ((RANK - 1,) if RANK in (1, 2) else None)
assert mesh._flatten("all").get_local_rank() == RANK and mesh["all"].size() == 4
with DeviceMesh.from_group(mesh.get_group("tp"), DEVICE, mesh_dim_names=("tp",)):
    assert distribute_tensor(fill(2)).device_mesh == pair
raises(RuntimeError, distribute_tensor, fill(2))
say("all kept")
