# Stages pass several values on, take keywords and specs, and evaluate without gradients, under both one-stage schedules.
# ranks: 3
import weft
import weft.nn.functional as F
from ranks import MODES, RANK, WORLD, close, match, say_all
from support import fill, init, ints
from weft import nn
from weft.distributed.pipelining import PipelineStage, Schedule1F1B, ScheduleGPipe
from weft.distributed.pipelining.microbatch import TensorChunkSpec, _Replicate

MICROBATCHES = 3
SPECS = {"mask": TensorChunkSpec(1), "offset": _Replicate(), "gain": _Replicate()}


class Stage(nn.Module):
    """Beside its activations it passes on a skip connection, and integers, which have no gradient."""

    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(4, 4)

    def forward(self, x, skip, ids, mask, offset, gain):
        return self.mix(x * mask.T + offset).tanh() * gain + skip * ids.unsqueeze(1), skip + x / 2, ids + 1


def loss_of(outputs, target, weight):
    return weight * F.mse_loss(outputs[0] + outputs[1], target, reduction="sum")


def build():
    return init(nn.ModuleList([Stage() for _ in range(WORLD)]))


inputs, target = (fill(6, 4, seed=1), fill(6, 4, seed=2), ints(6, high=2)), fill(6, 4, seed=3)
keywords = {"mask": fill(4, 6, seed=4) > -0.5, "offset": fill(4, seed=5), "gain": 1.5}
single, want = build(), inputs
for layer in single:
    want = layer(*want, **keywords)
loss_of(want, target, 0.25).backward()

for kind in (ScheduleGPipe, Schedule1F1B):
    for mode, prepare in MODES:
        module, losses, later = build()[RANK], [], ["replaced"]
        stage = PipelineStage(prepare(module), RANK, WORLD, weft.get_default_device())
        schedule = kind(stage, MICROBATCHES, loss_of, kwargs_chunk_spec=SPECS, scale_grads=False)
        args = inputs if stage.is_first else ()
        given = {**keywords, "loss_kwargs": {"weight": 0.25}, "target": target if stage.is_last else None}
        outputs = schedule.step(*args, losses=losses, **given)
        with weft.no_grad():
            evaluated = schedule.eval(*args, losses=later, **given)
            assert schedule.eval(*args, return_outputs=False, **given) is None
        match(module, single[RANK])
        if stage.is_last:
            for got, again, expected in zip(outputs, evaluated, want):
                close(got, expected, "output")
                close(again, expected, "evaluated output")
        else:
            assert outputs is None and evaluated is None
        say_all(f"{kind.__name__} {mode}", losses, later, module.mix.bias.grad)
