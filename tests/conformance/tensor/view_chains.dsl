# Random chains of views, subscripts and writes through them, with their gradients. An argument asks for more chains.
import random
import sys

import weft
from probing import counting, probe


def bound(size):
    return random.choice([None, random.randint(-size - 1, size + 1), random.randint(0, size)])


def subscript(shape, arrays):
    key, length = [], random.randint(1, 2)
    for size in shape[: random.randint(0, len(shape))]:
        kind = random.randint(0, 9) if size > 0 else 9
        if kind < 2:
            key.append(random.randint(-size, size - 1))
        elif kind < 5 and arrays and length <= size:
            key.append(random.sample(range(size), length))
        else:
            key.append(slice(bound(size), random.choice([None, None, bound(size)]), random.choice([None, None, 2])))
        if random.random() < 0.1:
            key.append(None)
    return tuple(key)


def view_step(shape):
    rank = len(shape)
    if rank == 0:
        return lambda y: y.unsqueeze(0)
    first, second, key = random.randrange(rank), random.randrange(rank), subscript(shape, False)
    return random.choice([
        lambda y: y[key], lambda y: y[key], lambda y: y.transpose(first, second), lambda y: y.unsqueeze(first),
        lambda y: y.flatten(min(first, second), max(first, second)), lambda y: y.squeeze(first), lambda y: y.contiguous(),
        lambda y: y.narrow(first, y.size(first) // 2, y.size(first) - y.size(first) // 2), lambda y: y.movedim(first, 0),
        lambda y: y.diagonal(0, 0, -1) if rank > 1 else y, lambda y: y.reshape(y.shape[::-1]),
    ])


def write(y, key):
    y[key] = y[key] * 2 + 1
    return y.flip(0) if y.dim() else y.clone()


def chain(x):
    steps = []
    for _ in range(random.randint(1, 4)):
        steps.append(view_step(x.shape))
        x = steps[-1](x)
    key = subscript(x.shape, True)
    steps.append(random.choice([lambda y: y[key].contiguous(), lambda y: write(y, key), lambda y: y.mul_(3), lambda y: y]))

    def run(base):
        y = base
        for step in steps:
            y = step(y)
        # Strides of copies are PyTorch's own affair.
        return y.flatten().clone(), base * 1

    return run


random.seed(1)
for number in range(int(sys.argv[1]) if len(sys.argv) > 1 else 40):
    start = counting(*[random.choice([1, 2, 3, 4, 4, 5]) for _ in range(random.randint(1, 4))])
    probe(f"chain {number}", [start], chain(start))
