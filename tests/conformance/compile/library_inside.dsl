# The standard modules trace into one graph, and a break under a draining builtin resumes inside it.
import contextlib
import copy
import functools
import itertools
import math
import random
from collections import Counter, OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass, field, replace

import weft
from support import NATIVE, fill, show

Pair = namedtuple("Pair", "left right")
log = []


@dataclass(frozen=True)
class Settings:
    gain: float
    tags: list = field(default_factory=list)


@contextlib.contextmanager
def noted(name):
    log.append(name)
    yield 2.0
    log.append("done")


def whole(x):
    settings = replace(Settings(0.5), gain=0.25)
    groups = defaultdict(list)
    with noted("block") as factor:
        for a, b in itertools.islice(itertools.product([1, 2], itertools.chain("a", "b")), 3):
            groups[b].append(x * a * factor)
    ordered = OrderedDict((name, sum(part for part in parts)) for name, parts in groups.items())
    ordered.move_to_end("a")
    total = functools.reduce(functools.partial(weft.add, alpha=settings.gain), copy.copy(ordered).values())
    return Pair(total * Counter("aab")["a"], math.prod(n for n in x.shape)), settings == Settings(0.25)


def parts(x):
    for i in range(3):
        x = x.sin()
        weft.graph_break()
        yield x + i


def drained(x):
    first, *rest = map(weft.cos, parts(x))
    return sum(i * part for i, part in enumerate(parts(first))) + weft.stack(rest).sum(0)


def shuffled(x):
    order = [0, 1, 2, 3]
    random.shuffle(order)
    return x.exp()[order[0]]


random.seed(0)
for function, breaks in ((whole, 0), (drained, 6), (shuffled, 1)):
    compiled = weft.compile(function, fullgraph=breaks == 0)
    for seed in range(3):
        result = compiled(fill(4, seed=seed))
        show(function.__name__, (result[0].left, result[0].right, result[1]) if function is whole else result)
    if NATIVE:
        stats = weft.stats(compiled)
        assert len(stats.breaks) == breaks and (function is shuffled or stats.graphs == breaks + 1), stats
print(log)
