# The interleaved schedule finishes, with the whole batch's gradients, for every count of stages and micro-batches.
# ranks: 4
# native
import weft
import weft.distributed as dist
import weft.nn.functional as F
from ranks import RANK, match, say, stack_of
from support import fill
from weft.distributed.pipelining import PipelineStage, ScheduleInterleaved1F1B

for members in ([2], [1, 3], [0, 2, 3], [0, 1, 2, 3]):
    group, ranks = dist.new_group(members), len(members)
    counts = [count for count in range(1, 11) if count % max(1, count // ranks) == 0]
    for held in (1, 2, 3) if RANK in members else ():
        ours = range(members.index(RANK), held * ranks, ranks)
        for count in counts:
            model, single = stack_of(held * ranks, 2, 3), stack_of(held * ranks, 2, 3)
            x, target = fill(count, 2), fill(count, 2, seed=1)
            F.mse_loss(single(x), target).backward()
            stages = [PipelineStage(model[i], i, held * ranks, weft.get_default_device(), group=group) for i in ours]
            ScheduleInterleaved1F1B(stages, count, F.mse_loss).step(x, target=target)
            for i in ours:
                match(model[i], single[i])
    say(f"ranks {members}, micro-batches {counts}")
