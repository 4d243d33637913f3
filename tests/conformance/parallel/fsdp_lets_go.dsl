# However it is compiled, a step on a sharded model never holds all the whole parameters, or all the whole gradients.
# ranks: 4
# native
import weft
from ranks import DEVICE, say
from weft import nn
from weft.distributed.fsdp import fully_shard

LAYERS, LAYER_KIB = 64, 4096


def peak_kib():
    if DEVICE == "cuda":
        return weft.cuda.max_memory_allocated() // 1024
    with open("/proc/self/status") as status:
        return [int(line.split()[1]) for line in status if line.startswith("VmHWM")][0]


def step(model):
    model(weft.ones(2, 1024, requires_grad=True)).sum().backward()


with weft.device("meta"):
    model = nn.Sequential(*[nn.Linear(1024, 1024, bias=False) for _ in range(LAYERS)])
for module in [*model, model]:
    fully_shard(module)
for parameter in model.to_empty(device=DEVICE).parameters():
    nn.init.constant_(parameter, 1 / 1024)

# The gradients' shards take a quarter of the model's size.
before = peak_kib()
for run, called in ((step, model), (step, weft.compile(model)), (weft.compile(step), model)):
    model.zero_grad()
    run(called)
    assert peak_kib() - before < LAYERS * LAYER_KIB, peak_kib() - before
say("ok")
