# Sharded and replicated models give the right gradients however their calls and backward passes are ordered and compiled.
# ranks: 2
# native
import weft
from ranks import MODES, close, match, mine, say, stack_of
from support import fill
from weft.distributed.fsdp import fully_shard
from weft.nn.parallel import DistributedDataParallel

x = fill(6, 4)


def build():
    model = stack_of(2, 4, 5)
    for module in [*model, model]:
        fully_shard(module)
    return model, stack_of(2, 4, 5)


def loss_of(model, x):
    return model(x).square().mean()


def step(model, x):
    loss_of(model, x).backward()


def descend(parameter):
    parameter.data.sub_(0.1 * parameter.grad)
    parameter.grad = None


for mode, prepare in MODES:
    # Several calls, whose backward passes come in another order.
    model, single = build()
    called = prepare(model)
    losses = [loss_of(called, mine(x) * k) for k in (1, 2, 3)]
    losses[1].backward()
    (losses[0] + losses[2]).backward()
    sum([loss_of(single, x * k) for k in (1, 2, 3)]).backward()
    match(model, single)

    # Only the backward pass is compiled.
    prepare(lambda loss: loss.backward())(loss_of(model, mine(x)))
    step(single, x)
    match(model, single)

    # The optimizer runs inside the backward pass.
    (model, single), run = build(), prepare(step)
    for parameter in [*model.parameters(), *single.parameters()]:
        parameter.register_post_accumulate_grad_hook(descend)
    for turn in range(2):
        run(model, mine(x))
        step(single, x)
    match(model, single)

model, single = build()
gradients = [weft.autograd.grad(loss_of(m, batch), list(m.parameters())) for m, batch in ((model, mine(x)), (single, x))]
for got, want in zip(*gradients):
    close(got, want)
match(model, single)

# The batch grows, and a layer is frozen along the way.
run = weft.compile(step, fullgraph=True, dynamic=True)
for turn in range(5):
    for each in (model, single):
        each[0].requires_grad_(turn < 3)
        each.zero_grad()
    run(model, mine(fill(4 + 2 * turn, 4)))
    step(single, fill(4 + 2 * turn, 4))
    match(model, single)
assert weft.stats(run).compiles == 2

for wrap in (lambda m: weft.compile(DistributedDataParallel(m)), lambda m: DistributedDataParallel(weft.compile(m))):
    inner, single = stack_of(2, 4, 5), stack_of(2, 4, 5)
    model = wrap(inner)
    for turn in range(2):
        with model.no_sync():
            step(model, mine(x))
        step(model, mine(x))
        (2 * loss_of(single, x)).backward()
        match(inner, single)
say("ok")
