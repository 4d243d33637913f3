import math

import weft
from agreement import check, data

count = 0
total = 0
flag = True
window = [1.0, 2.0, 3.0]
pair = (1, 2.5)
stats = {"calls": 0, "fixed": 4}
cache = weft.zeros(2, 16, 3)
own_generator = weft.Generator().manual_seed(5)


class Counter:
    shared = 10

    def __init__(self):
        self.position = 0
        self.label = None


def make_ticker():
    ticks = 0

    def tick():
        nonlocal ticks
        ticks += 2
        return ticks

    return tick


counter, tick = Counter(), make_ticker()


def step(x):
    global count, total, flag, pair
    count += 1
    total += x.sum().item()
    flag = not flag
    window.append(window.pop(0) + 1)
    pair = (pair[0] * 2, pair[1] + pair[0])
    stats["calls"] += stats["fixed"]
    Counter.shared -= 1
    counter.label = "read by no entry"
    rate = min(1, count / 4) * math.cos(count / 10) + 2**count + 2**-count
    return x * rate + total + flag + window[0] + pair[1] + stats["calls"] + Counter.shared + tick()


def decode(x):
    cache[:, counter.position] = x
    counter.position += 1
    return cache[:, : counter.position] * 2


def reset():
    global count
    count = counter.position = 0
    return (weft.tensor(total),)


def noise(x):
    return x + weft.rand(2, 3), weft.randn(2, generator=own_generator)


x = data(2, 3)
entries = {"step": (step, (x,)), "decode": (decode, (x,)), "reset": (reset, ()), "noise": (noise, (x,))}
round = [("step", data(2, 3)), ("decode", data(2, 3)), ("noise", data(2, 3))]
check(entries, round * 3 + [("reset",)] + round * 2)
