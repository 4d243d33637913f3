# A DTensor serves wherever a tensor does: as a parameter, in autograd's calls, in copies, conversions and modules.
# ranks: 2
import copy

import weft
import weft.distributed.tensor as dtensor
import weft.nn.functional as F
from ranks import DEVICE, RANK, WORLD, FeedForward, close, match, say, say_all
from support import fill, init, ints, raises
from weft import nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_module, distribute_tensor
from weft.distributed.tensor.parallel import (
    ColwiseParallel,
    PrepareModuleOutput,
    RowwiseParallel,
    loss_parallel,
    parallelize_module,
)

mesh = init_device_mesh(DEVICE, (WORLD,))
whole = fill(4, 6, seed=1)


def rows(x=whole):
    return distribute_tensor(x.clone(), mesh, [Shard(0)])


say("placements", Shard(1), Replicate(), Partial(), str(Shard(0)), Shard(0) == Shard(dim=0), Shard(0) == Shard(1))
say("questions", Shard(1).is_shard(1), Shard(1).is_shard(0), Replicate().is_replicate(), Partial("max").is_partial())
d = rows()
say("about", list(d.shape), d.size(1), d.dim(), len(d), d.dtype, d.device.type == DEVICE)
say("strides", d.stride(), d.t().stride(), d.t().is_contiguous())
say("kinds", isinstance(d, weft.Tensor), isinstance(d, nn.Parameter), weft.is_tensor(d), type(d).__name__)
say("a negative dimension", distribute_tensor(whole, mesh, [Shard(-1)]).placements, d.mean().placements, d.amax(0).placements)

p = nn.Parameter(d)
say("parameter", isinstance(p, nn.Parameter), isinstance(p, DTensor), p.requires_grad, p.is_leaf)
say("its result", isinstance(p * 2, nn.Parameter))
seen = []
p.register_hook(lambda gradient: gradient * 2)
p.register_post_accumulate_grad_hook(lambda leaf: seen.append(leaf is p))
middle = p.sin()
middle.retain_grad()
(middle * middle).sum().backward()
say("backward", p.grad, p.grad.placements, middle.grad, seen)
say("grad", *weft.autograd.grad(p.cos(), p, rows(whole * 3)))
p.grad = None
p.data.mul_(2)
twin = copy.deepcopy(p)
with weft.no_grad():
    twin.add_(1)
say("copies", p, twin, isinstance(twin, nn.Parameter), twin.device_mesh == mesh, p.detach().requires_grad)
say("conversions", d.double(), d.to(weft.bfloat16).dtype, d.type_as(d.half()).dtype, d.float() is d, d.contiguous() is d)

out = weft.empty_like(d)
weft.add(d, d, out=out)
say("out", out)
made = dtensor.ones(4, 2, device_mesh=mesh, placements=[Shard(0)]), dtensor.full((2, 3), 2.5, device_mesh=mesh)
say("factories", *made, list(made[0].to_local().shape))
say_all("run_check", DTensor.from_local(weft.tensor([RANK + 1.0]), mesh, [Replicate()], run_check=True).to_local())
say("uneven from_local", DTensor.from_local(whole[:3].chunk(2)[RANK], mesh, [Shard(0)], shape=(3, 6), stride=(6, 1)))
raises(RuntimeError, lambda: fill(4, 6).copy_(d))
raises(ValueError, lambda: distribute_tensor(whole, mesh, [Shard(0), Shard(1)]))
raises(RuntimeError, lambda: d @ d)

model, single = [init(nn.Sequential(FeedForward(4, 6), FeedForward(4, 6))) for _ in range(2)]
parallelize_module(model, mesh, {"*.up": ColwiseParallel(), "[01].down": RowwiseParallel()})
for each in (model, single):
    each(fill(3, 4)).square().sum().backward()
norms = [nn.utils.clip_grad_norm_(each.parameters(), 0.1) for each in (model, single)]
close(*norms)
match(model, single)
say("clipped", norms[0], model[0].up.weight.grad)
other = copy.deepcopy(model).double()
other.load_state_dict({name: value * 2 for name, value in model.state_dict().items()})
say("loaded", other[1].down.weight, other[1].down.weight.placements, isinstance(other[1].down.weight, nn.Parameter))

layer = distribute_module(init(nn.Linear(6, 2)), mesh)
parallelize_module(layer, mesh, PrepareModuleOutput(output_layouts=Shard(0), desired_output_layouts=Replicate()))
say("distribute_module", layer.weight.placements, layer(d))

head = parallelize_module(init(nn.Linear(6, 8)), mesh, ColwiseParallel(use_local_output=False))
with loss_parallel():
    loss = F.cross_entropy(head(whole), ints(4, high=8))
    loss.backward()
say("loss_parallel", loss, head.weight.grad)
