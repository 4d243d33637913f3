# A pipeline that could not finish is refused with a reason, before any rank waits.
# ranks: 2
# native
import weft
from ranks import RANK, WORLD, say
from support import fill, raises
from weft import nn
from weft.distributed import pipelining
from weft.distributed.pipelining import PipelineStage, Schedule1F1B, ScheduleGPipe, ScheduleInterleaved1F1B
from weft.nn.functional import mse_loss


def stage(index=RANK, count=WORLD, module=nn.Linear(2, 2), group=None):
    return PipelineStage(module, index, count, "cpu", group=group)


class Names(nn.Module):
    def forward(self, x):
        return {"x": x}


alone = weft.distributed.new_group([RANK])
x, lone = fill(4, 2), ScheduleGPipe(stage(0, 1, group=alone), 2, mse_loss)
for kind, mistake in [
    (TypeError, lambda: stage(module=lambda x: x)),
    (ValueError, lambda: stage(2)),
    (RuntimeError, lambda: stage(0, 1)),
    (ValueError, lambda: ScheduleGPipe(stage(1 - RANK), 2)),
    (ValueError, lambda: ScheduleGPipe(stage(count=4), 4)),
    (TypeError, lambda: ScheduleGPipe([stage()], 2)),
    (ValueError, lambda: ScheduleGPipe(stage(), 0)),
    (ValueError, lambda: Schedule1F1B(stage(), 1)),
    (TypeError, lambda: ScheduleInterleaved1F1B(stage(), 2)),
    (ValueError, lambda: ScheduleInterleaved1F1B([stage(2 * RANK, 4), stage(2 * RANK + 1, 4)], 2)),
    (ValueError, lambda: ScheduleInterleaved1F1B([stage(RANK, 4), stage(RANK + 2, 4)], 5)),
    (TypeError, lambda: lone.step(x)),
    (TypeError, lambda: lone.step(x, target=x, losses=())),
    (ValueError, lambda: lone.step(x[:1], target=x)),
    (RuntimeError, weft.no_grad()(lambda: lone.step(x, target=x))),
    (RuntimeError, lambda: ScheduleGPipe(stage(0, 1, group=alone), 2).step(x, target=x, losses=[])),
    (TypeError, lambda: ScheduleInterleaved1F1B([stage(i, 2, Names(), alone) for i in range(2)], 2).step(x)),
    (AttributeError, lambda: pipelining.ScheduleLoopedBFS),
]:
    say(raises(kind, mistake))
