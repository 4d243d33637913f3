"""A small network that learns sin(x0) + x1 * x2, with its training step and its forward pass exported.

    weft build examples/embed/model.dsl -o libmodel.so    writes libmodel.so and model.h
    weft run examples/embed/model.dsl STEPS               takes the steps that train.c takes, here
"""

import math
import sys

import weft
import weft.nn.functional as F
from weft import nn

FEATURES = 4
ROWS = 32

weft.manual_seed(0)
model = nn.Sequential(nn.Linear(FEATURES, 64), nn.GELU(), nn.Dropout(0.05), nn.Linear(64, 1))
optimizer = weft.optim.AdamW(model.parameters(), lr=2e-2)
schedule = weft.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.995**step)


@weft.compile(fullgraph=True)
def step(x: Tensor, y: Tensor) -> Tensor:
    model.train()
    loss = F.mse_loss(model(x), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    schedule.step()
    return loss.detach()


@weft.no_grad()
def predict(x: Tensor) -> Tensor:
    model.eval()
    return model(x)


def batch(number: int) -> tuple[Tensor, Tensor]:
    """The same numbers as in train.c."""
    first = number * ROWS
    rows = [[2 * math.sin((first + row) * (column + 1.37)) for column in range(FEATURES)] for row in range(ROWS)]
    return weft.tensor(rows), weft.tensor([[math.sin(row[0]) + row[1] * row[2]] for row in rows])


x, y = batch(0)
step(x, y)  # The optimizer creates its state in its first step.

weft.mark_dynamic(x, 0)
weft.mark_dynamic(y, 0)
weft.export(step, (x, y))
weft.export(predict, (x,))

for number in range(1, 1 + (int(sys.argv[1]) if len(sys.argv) > 1 else 0)):
    print(f"step {number} loss {step(*batch(number)).item():.6f}")
