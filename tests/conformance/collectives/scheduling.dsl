# A compiled graph bounds how far collectives run ahead, keeps their operands until the wait, and reports a late bad index.
# ranks: 2
# native
import weft
from ranks import RANK, close, scheduled
from support import fill
from weft.collectives import all_gather, all_reduce


def layers(x, shards):
    for shard in shards:
        x = (x @ all_gather(shard)).tanh()
    return x


shards = [fill(8, 16, seed=10 * i + RANK) for i in range(8)]
compiled = weft.compile(layers, fullgraph=True)
close(compiled(fill(4, 16), shards), layers(fill(4, 16), shards))
ahead, most = 0, 0
for op in scheduled(compiled, ("all_gather", "matmul")):
    ahead += 1 if op == "all_gather" else -1
    most = max(most, ahead)
assert 2 <= most <= 3, most


def gathers_twice(x, shard):
    h = (x @ all_gather(shard)).tanh()
    return (h @ h.t() @ h) @ all_gather(shard).t()


compiled = weft.compile(gathers_twice, fullgraph=True)
close(compiled(fill(4, 16), shards[0]), gathers_twice(fill(4, 16), shards[0]))
assert scheduled(compiled, ("all_gather", "matmul"))[:3] == ["all_gather", "matmul", "all_gather"]


@weft.compile(fullgraph=True)
def overwrites_its_operand(x):
    total = all_reduce(x)
    x.zero_()
    return total


x = weft.full((1 << 20,), RANK + 1.0)
assert (overwrites_its_operand(x) == 3).all() and (x == 0).all()


@weft.compile(fullgraph=True)
def looks_up(table, index):
    unused = all_gather(table)
    return all_reduce(table)[index], unused


table = weft.arange(4.0)
for attempt in range(2):
    assert looks_up(table, weft.tensor([3]))[0].item() == 6
    try:
        looks_up(table, weft.tensor([7]))
        raise AssertionError("no error")
    except IndexError as error:
        assert "index 7" in str(error) and "scheduling.dsl:50:" in str(error), str(error)


# A check that precedes every collective is still replayed, with the interpreter's own error.
@weft.compile(fullgraph=True)
def looks_up_first(table, index):
    return all_reduce(table[index])


try:
    looks_up_first(table, weft.tensor([7]))
    raise AssertionError("no error")
except IndexError as error:
    assert "communicated" not in str(error)
assert looks_up_first(table, weft.tensor([1])).item() == 2
if RANK == 0:
    print("done")
