# Sizes and dtypes may change between steps and micro-batches, and a step scales only its own gradients.
# ranks: 2
# native
import weft
import weft.nn.functional as F
from ranks import MODES, RANK, WORLD, close, match, say, stack_of
from support import fill
from weft import nn
from weft.distributed.pipelining import PipelineStage, Schedule1F1B, ScheduleGPipe, ScheduleInterleaved1F1B

MICROBATCHES, DEVICE = 3, weft.get_default_device()


def schedule_of(kind, modules, loss_fn=F.mse_loss):
    stages = [PipelineStage(module, RANK + i * WORLD, len(modules) * WORLD, DEVICE) for i, module in enumerate(modules)]
    return kind(stages if kind is ScheduleInterleaved1F1B else stages[0], MICROBATCHES, loss_fn)


def mean_loss(model, x, target):
    pairs = zip(x.tensor_split(MICROBATCHES), target.tensor_split(MICROBATCHES))
    return sum([F.mse_loss(model(part), goal) for part, goal in pairs]) / MICROBATCHES


for kind, held in [(ScheduleGPipe, 1), (Schedule1F1B, 1), (ScheduleInterleaved1F1B, 2)]:
    for mode, prepare in MODES:
        model, single = stack_of(held * WORLD, 4, 6), stack_of(held * WORLD, 4, 6)
        schedule = schedule_of(kind, [prepare(module) for module in model[RANK::WORLD]])
        # No gradient is cleared, so each step adds to those before it.
        for turn, shape in enumerate([(6, 2, 4), (8, 5, 4), (3, 4)]):
            x, target = fill(*shape, seed=turn), fill(*shape, seed=10 + turn)
            mean_loss(single, x, target).backward()
            output = schedule.step(x, target=target)
            match(model[RANK::WORLD], single[RANK::WORLD])
            if RANK == WORLD - 1:
                close(output, single(x), "output")
    say(kind.__name__)


class Filter(nn.Linear):
    """How many rows go on depends on the data, and may be none. Nobody uses the second result."""

    def forward(self, x):
        y = super().forward(x)
        return y[x[:, 0] > 0].to(weft.float32 if len(x) == 1 else weft.float64), y * 2, None, len(x)


class Total(nn.Module):
    def forward(self, rows, unused, nothing, count):
        return (rows.float().sum(0, keepdim=True) / count).expand(count, -1)


weft.manual_seed(0)
first = Filter(2, 2)
schedule = schedule_of(Schedule1F1B, [[first, Total()][RANK]])
x, target = weft.tensor([[1.0, 2.0], [-1.0, 0.0], [-2.0, 1.0], [-3.0, 1.0], [0.5, 1.0]]), fill(5, 2)
want = weft.autograd.grad(mean_loss(lambda part: Total()(*first(part)), x, target), first.weight)[0]
schedule.step(x, target=target)
if RANK == 0:
    close(first.weight.grad, want, "gradient through a filter")
say("rows chosen by the data")

model, single = stack_of(WORLD, 4, 6), stack_of(WORLD, 4, 6)
for frozen in (model[0], single[0]):
    frozen.requires_grad_(False)
x, target = fill(6, 4), fill(6, 4, seed=1)
mean_loss(single, x, target).backward()
schedule_of(Schedule1F1B, [model[RANK]]).step(x, target=target)
match(model[RANK], single[RANK])
say("a frozen first stage")

output = schedule_of(ScheduleGPipe, [model[RANK]], loss_fn=None).step(x)
match(model[RANK], single[RANK])
if RANK == WORLD - 1:
    close(output, single(x), "output without a loss")
say("no loss function")
