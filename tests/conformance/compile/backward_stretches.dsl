# A backward() outside runs the ops of each compiled call as one compiled stretch, under that function's backward option.
import weft
from weft import nn
from support import NATIVE, fill, init, raises, show

seen = []


class Probe(weft.autograd.Function):
    @staticmethod
    def forward(ctx, x, name):
        ctx.name = name
        return x * 2

    @staticmethod
    def backward(ctx, grad):
        seen.append((ctx.name, weft.is_compiling()))
        return grad * 3, None


layers = init(nn.ModuleList([nn.Linear(3, 3) for _ in range(12)]))
block = weft.compile(lambda layer, x: Probe.apply(layer(x), "inside").tanh() * 0.5, fullgraph=True)
for i in range(3):
    seen.clear()
    layers.zero_grad()
    h = x = fill(2, 3, seed=i, grad=True)
    for layer in layers:
        h = block(layer, h) + h
    Probe.apply(h, "outside").square().sum().backward()
    show(f"blocks {i}", x.grad, layers[0].weight.grad, layers[11].bias.grad)
    if NATIVE:
        assert seen == [("outside", False)] + [("inside", True)] * 12, seen


def noisy(x):
    y = x.sin()
    y.register_hook(lambda grad: print("in the hook"))
    return y * y


for options in ({}, {"fullgraph": True}, {"backward": {"fullgraph": False}}):
    x = fill(3, grad=True)
    weft.compile(noisy, **options)(x).sum().backward()
    show("lenient", x.grad)
if NATIVE:
    x = fill(3, grad=True)
    raises(weft.GraphBreakError, weft.compile(noisy, backward={"fullgraph": True})(x).sum().backward)
    assert x.grad is None and weft.is_grad_enabled()
