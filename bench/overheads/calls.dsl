# What a compiled call costs beyond its kernels, in microseconds: the call itself, a graph break, and the guards of a large step.
import time

import weft
from weft import nn


def microseconds(call, repeats):
    """The best of several rounds, since noise only ever adds time."""
    for _ in range(5):
        call()
    rounds = []
    for _ in range(30):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        rounds.append((time.perf_counter() - start) / repeats * 1e6)
    return min(rounds)


x = weft.ones(8)
one_op = weft.compile(lambda x: x + 1)
print(f"a cached call of one op: {microseconds(lambda: one_op(x), 2000):.2f}")


@weft.compile
def broken(x, breaks):
    for _ in range(breaks):
        x = x + 1
        weft.graph_break()
    return x


per_break = (microseconds(lambda: broken(x, 110), 20) - microseconds(lambda: broken(x, 10), 20)) / 100
print(f"a break, with the one-op graph after it: {per_break:.2f}")

# On `meta` no kernel runs, which leaves the guards and the step's effects on version counters and gradients.
with weft.device("meta"):
    model = nn.Sequential(*[nn.Linear(2, 2) for _ in range(500)])
    batch = weft.ones(1, 2)
optimizer = weft.optim.AdamW(model.parameters())


@weft.compile(fullgraph=True)
def step(batch):
    model(batch).sum().backward()
    optimizer.step()
    optimizer.zero_grad()


print(f"the guards and effects of an AdamW step of 1,000 parameters: {microseconds(lambda: step(batch), 20):.0f}")
