# Outside its calls a sharded module holds DTensors, also after an error, unless it is told to unshard. Misuse is refused.
# ranks: 2
# native
import copy

import weft
from ranks import DEVICE, WORLD, FeedForward, close, match, mine, say, stack_of
from support import fill, init, raises
from weft import nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import FSDPModule, FullyShardedDataParallel, fully_shard, register_fsdp_forward_method
from weft.distributed.tensor import DTensor

mesh = init_device_mesh(DEVICE, (WORLD,))
x = fill(6, 4)


class Model(FeedForward):
    def forward(self, x, hook=None):
        h = self.up(x)
        if hook is not None:
            h.register_hook(hook)
        return self.down(h)

    def encode(self, x):
        return self.up(x)


def is_sharded(model):
    return all([isinstance(p, DTensor) for p in model.parameters()])


model, single = init(Model(4, 5)), init(Model(4, 5))
assert fully_shard(model, mesh=mesh, reshard_after_forward=True) is model
assert isinstance(model, FSDPModule) and isinstance(model, (int, FSDPModule)) and not isinstance(single, FSDPModule)
assert isinstance(weft.compile(model), FSDPModule) and all([isinstance(p, nn.Parameter) for p in model.parameters()])

raises(RuntimeError, model, fill(6, 3))
assert is_sharded(model)
raises(ZeroDivisionError, model(x, lambda gradient: 1 / 0).sum().backward)
assert is_sharded(model)
model.zero_grad()

model.unshard()
assert not isinstance(model.up.weight, DTensor)
close(model.encode(x), single.encode(x))
model.reshard()
assert is_sharded(model)
model.unshard(async_op=True).wait()
assert all([isinstance(value, DTensor) for value in model.state_dict().values()])

register_fsdp_forward_method(model, "encode")
model.unshard()
(model(mine(x)).mean() + model.encode(mine(x)).mean()).backward()
(single(x).mean() + single.encode(x).mean()).backward()
assert is_sharded(model)
match(model, single)
for evaluating in (weft.no_grad, weft.inference_mode):
    with evaluating():
        close(model(x), single(x))

# What the backward pass would gather is no longer what the forward pass used.
loss = model(x).sum()
weft.optim.SGD(model.parameters(), lr=0.1).step()
assert "modified by an inplace operation" in raises(RuntimeError, loss.backward)
changed = x.clone()
loss = model(changed).sum()
changed.add_(1)
assert "modified by an inplace operation" in raises(RuntimeError, loss.backward)

with weft.device("meta"):
    hollow = fully_shard(Model(4, 5), mesh=mesh)
assert "to_empty" in raises(RuntimeError, hollow, x)
hollow.load_state_dict(model.state_dict(), assign=True)
close(hollow(x), model(x))

scalar = nn.Linear(2, 2)
scalar.gain = nn.Parameter(weft.tensor(1.0))
assert "'gain'" in raises(ValueError, fully_shard, scalar) and not isinstance(scalar.weight, DTensor)
assert "ModuleList" in raises(ValueError, fully_shard, nn.ModuleList([nn.Linear(2, 2)]))
assert "already" in raises(AssertionError, fully_shard, model)
assert "divisor" in raises(ValueError, lambda: fully_shard(stack_of(1, 2, 2), reshard_after_forward=3))
assert "copied" in raises(NotImplementedError, copy.deepcopy, model)
assert "fully_shard" in raises(NotImplementedError, FullyShardedDataParallel, single)
say("ok")
