# With WEFT_NCCL=always, each rank drives NCCL in a group of its own, so one GPU is enough to try the real library.
# ranks: 2
# native
import weft
import weft.distributed as dist
from ranks import MODES, RANK, say
from weft.collectives import all_gather, all_reduce, all_to_all, broadcast, permute, reduce_scatter

alone = dist.new_group([RANK])
DTYPES = [weft.bool, weft.uint8, weft.int8, weft.int32, weft.int64, weft.float16, weft.bfloat16, weft.float32, weft.float64]


def everything(x):
    ops = ["sum", "max", "min"] + (["avg"] if x.is_floating_point() else [])
    moved = [all_gather(x, 0, alone), all_to_all(x, group=alone), broadcast(x, 0, alone), permute(x, [0], alone)]
    return [all_reduce(x, op, alone) for op in ops] + [reduce_scatter(x, group=alone)] + moved


for dtype in DTYPES:
    x = (weft.arange(1001, device="cpu") % 7).to(dtype)
    assert all([weft.equal(result.cpu(), x) for result in everything(x.cuda())]), dtype

with open("/proc/self/maps") as libraries:
    assert "libnccl" in libraries.read(), "NCCL was not used: set WEFT_NCCL=always"


def chain(x):
    """Each transfer comes between two kernels, with no wait on the host."""
    for _ in range(4):
        x = all_reduce((x * 2 + 1) / 2 - 0.25, group=alone)
    return x


for mode, prepare in MODES:
    run, x = prepare(chain), weft.zeros(1 << 16, device="cuda")
    for _ in range(8):
        x = run(x)
    assert x.min().item() == x.max().item() == 8, mode

# Nobody waits for this one, and the end of the script does.
all_reduce(x, group=alone)
say("ok")
