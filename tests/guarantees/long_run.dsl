"""Trains for many steps, and fails if memory grows after the first quarter: long_run.dsl compiled|interpreted STEPS."""

import sys

import weft
from weft import nn
from weft.distributed import checkpoint as sharded
from weft.distributed.fsdp import fully_shard
from weft.utils.checkpoint import checkpoint

mode, steps = sys.argv[1], int(sys.argv[2])
ALLOWED_KIB = 256


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner, self.head = nn.Sequential(nn.Linear(8, 8), nn.GELU(), nn.Dropout(0.1)), nn.Linear(8, 1, bias=False)

    def forward(self, x):
        hidden = checkpoint(self.inner, x, use_reentrant=False)
        hidden.register_hook(lambda gradient: gradient.clamp(-1, 1))
        return self.head(hidden)


def resident_kibibytes():
    with open("/proc/self/status") as file:
        return int(file.read().partition("RssAnon:")[2].split()[0])


model = fully_shard(Model())
optimizer = weft.optim.AdamW(model.parameters())
schedule = weft.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)


def step(x):
    loss = model(x).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return weft.collectives.all_reduce(loss.detach())


step = weft.compile(step, fullgraph=True) if mode == "compiled" else step
readings = []
for number in range(steps):
    loss = step(weft.randn(2 + number % 7, 8)).item()
    schedule.step()
    if number % 200 == 0:
        state = {"model": model.state_dict()}
        sharded.save(state, checkpoint_id="run")
        sharded.load(state, checkpoint_id="run")
        readings.append(resident_kibibytes())
early, late = max(readings[: len(readings) // 4]), max(readings)
print(f"{early} KiB in the first quarter, {late} KiB at most")
assert late - early <= ALLOWED_KIB, readings
