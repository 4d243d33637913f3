# Learning rates that are tensors, schedules that jump or resume, and optimizers that are copied or extended.
import copy

import weft
from support import NATIVE, fill, show
from weft import optim
from weft.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, LRScheduler


def descend(p, optimizer, schedule=None):
    (p.float() - 2).square().sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    if schedule is not None:
        schedule.step()


for kind in (optim.SGD, optim.Adam, optim.AdamW):
    for rate in (lambda: 0.1, lambda: weft.tensor(0.1)):
        for step in (descend, weft.compile(descend, fullgraph=True)):
            p = fill(3, grad=True)
            optimizer = kind([p], lr=rate(), weight_decay=0.1)
            kept, schedule = optimizer.param_groups[0]["lr"], CosineAnnealingLR(optimizer, 20, eta_min=0.01)
            for _ in range(12):
                step(p, optimizer, schedule)
            show(kind.__name__, p, kept, schedule.get_last_lr(), schedule.base_lrs)
        assert not NATIVE or weft.stats(step).compiles <= 3

for dtype in (weft.float64, weft.bfloat16):
    p = fill(3, dtype=dtype, grad=True)
    optimizer = optim.AdamW([p], lr=0.125)
    descend(p, optimizer)
    show("dtypes", p.round(decimals=1), [(name, value.dtype) for name, value in optimizer.state[p].items()])

p = fill(3, grad=True)
optimizer = optim.Adam([p], lr=0.1)
descend(p, optimizer)
twin = copy.deepcopy(optimizer)
other = twin.param_groups[0]["params"][0]
descend(other, twin)
show("a copy", p, other, twin.state[other]["step"], optimizer.state[p]["step"])


class Upgraded(optim.SGD):
    def __setstate__(self, state):
        super().__setstate__(state)
        for group in self.param_groups:
            group.setdefault("added_later", True)


optimizer = Upgraded([p])
optimizer.load_state_dict(optim.SGD([p], lr=0.5).state_dict())
show("upgraded", optimizer.param_groups[0]["added_later"], optimizer.param_groups[0]["lr"])


class Halving(LRScheduler):
    def get_lr(self):
        return [base * 0.5**self.last_epoch for base in self.base_lrs]


def two_groups():
    return optim.SGD([{"params": [p]}, {"params": [other], "lr": 0.5}], lr=1.0)


for make in (Halving, lambda o: CosineAnnealingLR(o, 7), lambda o: LambdaLR(o, [lambda t: t + 1, lambda t: 0.9**t])):
    schedule = make(two_groups())
    schedule.step(4)
    jumped = schedule.get_last_lr()
    weft.save([schedule.optimizer.state_dict(), schedule.state_dict()], "schedule.state")
    schedule = make(two_groups())
    for target, state in zip((schedule.optimizer, schedule), weft.load("schedule.state")):
        target.load_state_dict(state)
    schedule.step()
    show(
        "jumped, then resumed", jumped, schedule.last_epoch, [group["lr"] for group in schedule.optimizer.param_groups]
    )
show("from last_epoch", CosineAnnealingLR(schedule.optimizer, 8, last_epoch=3).get_last_lr())
