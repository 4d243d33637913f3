"""A data-parallel step. With an argument, it prints the losses that pair.c must get."""

import sys

import weft
from weft import collectives

rank = weft.distributed.get_rank()
w = weft.ones(3, requires_grad=True)


def step(x):
    loss = ((x * w).sum() - 1).square()
    (gradient,) = weft.autograd.grad(loss, w)
    with weft.no_grad():
        w.sub_(0.01 * collectives.all_reduce(gradient, "avg"))
    return collectives.all_reduce(loss.detach())


weft.export(step, (weft.ones(3),))
for number in range(5 if len(sys.argv) > 1 else 0):
    print(rank, number, f"{step(weft.tensor([rank + 1.0, number, 0.5])).item():.3f}")
