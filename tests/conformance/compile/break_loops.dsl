# A loop that breaks in every turn reuses its graphs, whatever it walks over and however long it is.
import weft
from weft import nn
from support import NATIVE, fill, init, show

TURNS = 14


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        h = self.linear(x)
        weft.graph_break()
        return x + h.tanh()


blocks = init(nn.ModuleList([Block() for _ in range(TURNS)]))
sequence = nn.Sequential(*blocks)
named = {f"block {i}": block for i, block in enumerate(blocks)}
gains = [1.0 - i / 50 for i in range(TURNS)]


def over_modules(x):
    for block in blocks:
        x = block(x)
    return x


def over_items(x):
    names = []
    for name, block in named.items():
        x = block(x)
        names.append(name)
    return x, names[-1], len(set(names))


def over_zip(x):
    for i, (block, gain) in enumerate(zip(list(blocks), gains)):
        x = block(x) * gain + i / 100
    return x


def over_reversed(x):
    outputs = [x]
    for block in reversed(list(blocks)):
        outputs.append(block(outputs[-1]) / len(outputs))
    return outputs[-1]


def over_chunks(x):
    total = 0
    for row in x.repeat(TURNS // 2, 1).cumsum(0).unbind():
        total = total + row.sin()
        weft.graph_break()
    return total


for name, fn in [
    ("modules", over_modules),
    ("sequential", lambda x: sequence(x)),
    ("items", over_items),
    ("zip", over_zip),
    ("reversed", over_reversed),
    ("chunks", over_chunks),
]:
    compiled = weft.compile(fn)
    for i in range(3):
        show(f"{name} {i}", compiled(fill(2, 4, seed=i)))
    if NATIVE:
        stats = weft.stats(compiled)
        assert len(stats.breaks) == TURNS and stats.graphs >= TURNS and stats.compiles <= 2, (name, stats)


@weft.compile
def hooked(x):
    h = x
    for _ in range(TURNS):
        h = h.sin() * 1.1
        h.register_hook(lambda grad: weft.graph_break())
    return weft.autograd.grad(h.sum(), x)[0]


for i in range(3):
    show(f"hooked {i}", hooked(fill(3, seed=i, grad=True)))
if NATIVE:
    stats = weft.stats(hooked)
    assert len(stats.breaks) == TURNS and stats.graphs == TURNS + 1 and stats.compiles <= 2, stats
