# Reads and writes of ordinary objects give what the interpreter gives, on the first call and on later ones.
import collections
import copy
import dataclasses

import weft
from weft import nn
from support import NATIVE, fill, init, raises, show


def twice(name, fn, make, calls=4):
    """Runs fn on one state interpreted and on another compiled."""
    for label, runner in [("", fn), (" compiled", weft.compile(fn))]:
        state = make()
        for i in range(calls):
            show(f"{name}{label} {i}", runner(state, fill(2, seed=i), i), str(state))


def reorder(table, x, i):
    table[f"k{i % 2}"] = table.pop("a", None)
    table["a"] = i
    table.setdefault(i, len(table))
    return x + len(table), list(table)


twice("reorder", reorder, lambda: {"a": 1, "b": 2})


def blind(table, x, i):
    table["maybe"] = i
    size = len(table)
    if i % 2:
        del table["maybe"]
    return x * size


twice("blind write", blind, lambda: {"other": 0})


def queue(items, x, i):
    items.append(i * 2)
    if len(items) > 2:
        x = x + items.pop(0)
    items[-1] += 1
    return x


twice("queue", queue, list, calls=7)


def growing(log, x, i):
    previous = log[-1] if log else x
    log.append(x * len(log))
    return previous + log[-1] / len(log), log[-2] if len(log) > 1 else None


log, grow = [], weft.compile(growing, fullgraph=True)
for i in range(12):
    show(f"growing {i}", *grow(log, fill(2, seed=i), 0))
log.clear()
show("emptied", *grow(log, fill(2), 0))
if NATIVE:
    assert weft.stats(grow).compiles == 2


def same_or_not(pair, x, i):
    pair[0].append(i)
    result = x * len(pair[1]), pair[0] is pair[1]
    pair[1] = pair[0] if i % 2 else []
    return result


twice("aliasing", same_or_not, lambda: [[], []])


@dataclasses.dataclass(frozen=True)
class Key:
    row: int
    name: str


def keyed(counts, x, i):
    counts[Key(i % 2, "k")] += 1
    counts[(i % 3, "t")] += 2
    return x * counts[Key(0, "k")], {Key(i, "new"): frozenset([i])}


twice("object keys", keyed, lambda: collections.defaultdict(int), calls=5)


def cleared(table, x, i):
    table.clear()
    table.update({i: i, "size": len(table)})
    return x


twice("cleared", cleared, lambda: {"old": 1})


def cyclic(state, x, i):
    ring = [x + i]
    ring.append(ring)
    node = {"ring": ring}
    node["self"] = node
    state[:] = [node["self"]["ring"][1] is ring]
    return ring[1][1][0]


twice("cycles", cyclic, list)


def identities(state, x, i):
    made = x * 2
    distinct = {id(item) for item in (state, state, made, x, made)}
    state[:] = [len(distinct), id(made) == id(x)]
    return x + len(distinct)


def identity_kept(x):
    kept = [x * 2]
    return kept, id(kept)


twice("identities", identities, list)
for i in range(2):
    kept, address = weft.compile(identity_kept)(fill(2))
    print("identity kept", id(kept) == address)


@weft.compile
def fails_late(x, log, divisor):
    log.append("before")
    x.add_(1)
    log.append(10 // divisor)
    return x


for divisor in (1, 2, 0, 5, 0):
    x, log = fill(2), []
    if divisor == 0:
        print(raises(ZeroDivisionError, fails_late, x, log, divisor))
    else:
        fails_late(x, log, divisor)
    show("fails late", x, log)


@weft.compile
def lazily(x):
    for k in range(2):
        yield x * k


@weft.compile
def local_class(x):
    class Box:
        def __init__(self, value):
            self.value = value

    return Box(x + 1)


for i in range(2):
    show("generator function", list(lazily(fill(2, seed=i))))
    show("local class", local_class(fill(2, seed=i)).value)


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(2, 2)

    @weft.compile(fullgraph=True)
    def forward(self, x, *, gain=2.0):
        return self.linear(x) * gain


model = init(Scaled())
fast = weft.compile(model)
twin = copy.deepcopy(fast)
init(model, seed=3)
show("method", model(fill(2)), fast(fill(2), gain=3.0), twin(x=fill(2)))
