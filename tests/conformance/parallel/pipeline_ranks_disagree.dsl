# A rank without the loss function would skip the backward passes that its neighbour waits for.
# ranks: 2
# native
# error: 14 DistError: the ranks of a pipeline disagree.*forward and backward.*forward only
import weft
from ranks import RANK, WORLD
from support import fill
from weft import nn
from weft.distributed.pipelining import PipelineStage, ScheduleGPipe

stage = PipelineStage(nn.Linear(2, 2), RANK, WORLD, weft.get_default_device())
schedule = ScheduleGPipe(stage, 2, loss_fn=nn.MSELoss() if stage.is_last else None)

schedule.step(fill(4, 2), target=fill(4, 2))
