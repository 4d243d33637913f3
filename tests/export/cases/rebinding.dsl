import weft
from agreement import check, data
from weft import nn


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 6)
        self.a = self.b = weft.zeros(2, 3)
        self.hidden = (weft.ones(2, 3), [weft.ones(2, 3)])
        self.register_buffer("mean", weft.zeros(3))
        self.scale = nn.Parameter(weft.ones(3))

    @weft.no_grad()
    def forward(self, x):
        old = self.a
        self.a, self.b = self.b + x, self.a
        h, c = self.linear(self.hidden[0] + self.hidden[1][0] + x).tanh().chunk(2, -1)
        self.hidden = (h, [c])
        self.mean = 0.9 * self.mean + 0.1 * x.mean(0)
        self.scale.data = self.scale.data * 0.5 + self.mean
        return old, self.a, h * self.scale, x


cell = Cell()
flat = data(12)
first, second, turned = flat[:6].view(2, 3), flat[6:].view(2, 3), data(3, 2).t()
repeated = data(1, 3).expand(2, 3)
previous = weft.zeros(2, 3)
w = data(3).requires_grad_()
running = weft.zeros(())


def views(x):
    global previous
    first.add_(x)
    turned.mul_(0.5).add_(second)
    difference, previous = x - previous, x
    return difference + repeated, turned.t(), first


def whole():
    return flat.mul_(0.9)


def edit(x, y):
    x.mul_(2).add_(y)
    return x.sum()


def descend(x):
    global w, running
    loss = (x @ w).square().mean()
    loss.backward()
    running = running + loss
    w = (w - 0.1 * w.grad).detach().requires_grad_()
    return running, w


x = data(2, 3)
entries = {"cell": (cell, (x,)), "views": (views, (x,)), "whole": (whole, ()), "edit": (edit, (x, x)), "descend": (descend, (x,))}
calls = []
for _ in range(4):
    calls += [("cell", data(2, 3)), ("views", data(3, 2).t()), ("whole",), ("edit", data(3, 2).t(), x), ("descend", data(2, 3))]
check(entries, calls)
