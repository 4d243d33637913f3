# Activation checkpoints around or inside sharded modules, and backward passes that repeat or nest, give the right gradients.
# ranks: 2
# native
import weft
from ranks import DEVICE, MODES, WORLD, FeedForward, match, mine, one_graph, say, scheduled
from support import fill, init
from weft import nn
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.fsdp import fully_shard
from weft.utils.checkpoint import checkpoint

mesh = init_device_mesh(DEVICE, (WORLD,))


class Again(weft.autograd.Function):
    """The older kind of checkpoint, which starts a backward pass of its own."""

    @staticmethod
    def forward(ctx, module, x):
        ctx.module = module
        ctx.save_for_backward(x)
        return module(x)

    @staticmethod
    def backward(ctx, gradient):
        x = ctx.saved_tensors[0].detach().requires_grad_()
        with weft.enable_grad():
            ctx.module(x).backward(gradient)
        return None, x.grad


def call(module, x, how):
    return module(x) if how is None else Again.apply(module, x) if how == "reentrant" else checkpoint(module, x)


class Layer(nn.Module):
    def __init__(self, inside):
        super().__init__()
        self.norm, self.mlp, self.inside = nn.LayerNorm(4), FeedForward(4, 5), inside

    def forward(self, x):
        return x + call(self.mlp, self.norm(x), self.inside)


class Model(nn.Module):
    def __init__(self, around, inside):
        super().__init__()
        self.first, self.around = nn.Linear(4, 4), around
        self.layers = nn.ModuleList([Layer(inside), Layer(inside)])

    def forward(self, x):
        x = self.first(x)
        for layer in self.layers:
            x = call(layer, x, self.around)
        return x


def build(around=None, inside=None, reshard=True):
    model, single = init(Model(around, inside)), init(Model(None, None))
    for module in [*model.layers, model]:
        fully_shard(module, mesh=mesh, reshard_after_forward=reshard)
    return model, single


def once(model, x):
    model(x).square().mean().backward()


def twice(model, x):
    y = model(x)
    y.square().mean().backward(retain_graph=True)
    y.mean().backward()


def with_penalty(model, x):
    x = x.clone().requires_grad_()
    y = model(x)
    (slope,) = weft.autograd.grad(y.sum(), x, create_graph=True)
    (y.square().mean() + slope.square().mean()).backward()


x, gathers = fill(6, 4), {}
cases = [(once, None, None), (once, "plain", None), (once, None, "plain"), (once, "reentrant", None), (once, None, "reentrant")]
for step, around, inside in cases + [(twice, None, None), (with_penalty, None, None)]:
    for reshard in (True, False):
        for mode, prepare in MODES:
            (model, single), run = build(around, inside, reshard), prepare(step)
            run(model, mine(x))
            step(single, x)
            one_graph(run, mode)
            match(model, single)
        gathers[step, around, inside, reshard] = len(scheduled(run, ("all_gather",)))

# Computing again uses the parameters that the backward pass has gathered anyway.
assert gathers[once, None, None, True] == gathers[once, "plain", None, True] == gathers[once, None, "plain", True] == 6
assert gathers[once, None, None, False] == 3
say("ok")
