# Three compiled AdamW steps on a 24-layer model of 200M parameters, sharded from meta where there are several ranks.
# Prints the largest peak resident memory of any rank, in MiB, and the last loss. bench/memory/compare runs it.
import weft
import weft.distributed as dist
from models import Decoder
from training import language_step
from weft import nn
from weft.collectives import all_reduce
from weft.distributed.fsdp import fully_shard

VOCAB, DIM, LAYERS, LENGTH = 10400, 768, 24, 32


def peak_mebibytes():
    with open("/proc/self/status") as status:
        return [int(line.split()[1]) for line in status if line.startswith("VmHWM")][0] // 1024


with weft.device("meta"):
    model = Decoder(VOCAB, DIM, LAYERS, LENGTH)
if dist.get_world_size() > 1:
    for module in [*model.blocks, model]:
        fully_shard(module)
model.to_empty(device="cpu")

weft.manual_seed(0)
for parameter in model.parameters():
    nn.init.normal_(parameter, std=0.02) if parameter.dim() > 1 else nn.init.ones_(parameter)
rotations = Decoder(1, 1, 0, LENGTH)
model.cos, model.sin = rotations.cos, rotations.sin

# Every rank takes the same batch, so that the loss is the unsharded run's.
step = language_step(model, VOCAB, 1, LENGTH)
losses = [step(i).item() for i in range(3)]
peak = all_reduce(weft.tensor(peak_mebibytes()), "max").item()
if dist.get_rank() == 0:
    print(peak, losses[-1])
