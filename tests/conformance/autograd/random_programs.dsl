# Random programs of views, in-place writes and arithmetic give PyTorch's values, gradients and errors, compiled too.
import random
import sys

import weft
from support import fill

VIEWS = [
    lambda t: t.transpose(0, -1),
    lambda t: t[1:] if t.dim() > 0 else t[None],
    lambda t: t[..., ::2] if t.dim() > 0 else t[...],
    lambda t: t[-1] if t.numel() > 1 else t.view(1),
    lambda t: t.unsqueeze(-1),
    lambda t: t.view(-1) if t.is_contiguous() else t[...],
    lambda t: t.diagonal() if t.dim() > 1 else t.squeeze(),
    lambda t: t[:1].expand(t.shape) if t.dim() > 0 else t.expand(2),
    lambda t: t.detach(),
]
FUNCTIONS = [
    lambda t, u: t + u,
    lambda t, u: t * u,
    lambda t, u: t.clone(),
    lambda t, u: t.sin() - u,
    lambda t, u: t.tanh(),
    lambda t, u: weft.stack([t, u]).sum(0),
]
WRITES = [
    lambda t, u: t.add_(u),
    lambda t, u: t.sub_(u, alpha=0.5),
    lambda t, u: t.mul_(u),
    lambda t, u: t.mul_(1.5),
    lambda t, u: t.copy_(u),
    lambda t, u: t.fill_(0.25),
    lambda t, u: t.sin_(),
    lambda t, u: t.sigmoid_(),
    lambda t, u: t.relu_(),
    lambda t, u: t.clamp_(-0.4, 0.6),
    lambda t, u: t.masked_fill_(u > 0, 0.5),
    lambda t, u: t.addcmul_(u, u),
    lambda t, u: t.__setitem__(..., u) or t,
]


def make_steps(count):
    kinds = random.choices([VIEWS, FUNCTIONS, WRITES], [4, 2, 3], k=count)
    return [(kind, random.choice(kind), random.randrange(99), random.randrange(99)) for kind in kinds]


def weighted(tensor, seed):
    return (tensor * fill(*tensor.shape, seed=seed, dtype=tensor.dtype)).sum()


def run(steps, x, y):
    pool = [x + 0, (y + 0).t(), weft.ones(3, 4, dtype=x.dtype)]
    for i, (kind, op, first, second) in enumerate(steps):
        target = pool[-1 - first % 4 % len(pool)]
        if kind is VIEWS:
            pool.append(op(target))
        elif kind is FUNCTIONS or 0 not in target.stride():
            other = fill(*target.shape, seed=i, dtype=x.dtype) + weighted(pool[second % len(pool)], i) * 0.1
            pool.append(op(target, other))
    loss = sum([weighted(tensor, i) for i, tensor in enumerate(pool)]).square()
    first = weft.autograd.grad(loss, (x, y), create_graph=True, materialize_grads=True)
    second = weft.autograd.grad(weighted(first[0], 1) + weighted(first[1], 2) + loss, (x, y), materialize_grads=True)
    return weft.stack([weighted(part.detach(), 3) for part in (loss, *first, *second)])


for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 50):
    random.seed(seed)
    steps = make_steps(4 + seed % 9)
    leaves = [fill(3, 4, seed=i, dtype=weft.float64, grad=True) for i in range(2)]
    for call in (run, weft.compile(run, fullgraph=True)):
        try:
            print(seed, *[f"{n:.5e}" for n in call(steps, *leaves).tolist()])
        except RuntimeError as error:
            print(seed, "changed" if "modified by an inplace" in str(error) else str(error))
