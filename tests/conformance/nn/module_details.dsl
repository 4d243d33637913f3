# Printing modules, editing containers, and the rarer hooks and ways of registering.
import copy

import weft
from support import fill, init, raises, show
from weft import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.act = nn.RMSNorm(3), nn.GELU()
        self.mix = nn.Sequential(nn.Linear(3, 3, bias=False), nn.Dropout(0.1), nn.ReLU(inplace=True))


print(
    nn.ModuleDict(
        {"table": nn.Embedding(5, 3, padding_idx=-1), "blocks": nn.ModuleList([Block(), Block(), nn.Tanh()])}
    )
)
print(nn.LayerNorm(3), nn.Softmax(-1), nn.LeakyReLU(0.2), nn.Flatten(), nn.Softplus(), nn.CrossEntropyLoss())


def kinds(modules):
    return [(name, type(module).__name__) for name, module in modules.named_children()]


for container in (nn.ModuleList([nn.Tanh(), nn.ReLU(), nn.SiLU()]), nn.Sequential(nn.Tanh(), nn.ReLU(), nn.SiLU())):
    container.insert(1, nn.GELU())
    container[-1] = nn.Sigmoid()
    del container[0]
    show("edited", type(container.pop(1)).__name__, kinds(container), kinds(container[1:]), len(container + container))
    raises(TypeError, container.append, 3)
gains = nn.ParameterList([weft.ones(1), nn.Parameter(weft.zeros(2))])
show("ParameterList", list(gains.state_dict()), gains[-1], gains[0].requires_grad, len(gains[:1]))


class Forgetful(nn.Module):
    def __init__(self):
        self.inner = nn.Tanh()


raises(AttributeError, Forgetful)
block = Block()
block.slot = None
block.slot = nn.Parameter(weft.ones(1))
block.register_buffer("table", None)
block.table = weft.zeros(2)
show(
    "late",
    list(block.state_dict()),
    block.get_parameter("mix.0.weight") is block.mix[0].weight,
    block.get_buffer("table"),
)
block.slot, block.act = None, nn.Parameter(weft.ones(1))
show("changed kind", list(block.state_dict()), kinds(block), block.slot)
raises(TypeError, setattr, block, "norm", weft.ones(1))
raises(TypeError, setattr, block, "table", 3)
raises(KeyError, block.register_buffer, "norm", weft.ones(1))
raises(KeyError, block.register_buffer, "a.b", weft.ones(1))
raises(AttributeError, block.get_submodule, "mix.7")
raises(TypeError, block.to, weft.int64)
raises(ValueError, block.train, "yes")

layer, x, log = init(nn.Linear(3, 2)), fill(2, 3, grad=True), []
layer.register_forward_hook(lambda module, args, output: log.append("second"), always_call=True)
layer.register_forward_hook(lambda module, args, output: log.append("first"), prepend=True)
layer(x)
raises(RuntimeError, layer, x.t())
show("order, and after an error", log)

layer = init(nn.Linear(3, 2))
layer.register_full_backward_pre_hook(lambda module, outputs: (outputs[0] * 2,))
with layer.register_full_backward_hook(lambda module, inputs, outputs: (inputs[0] + outputs[0].sum(),)):
    for call in (layer, weft.compile(layer, fullgraph=True)):
        x.grad = layer.bias.grad = None
        call(x).sum().backward()
        show("backward hooks", x.grad, layer.bias.grad)
layer.register_full_backward_hook(lambda module, inputs, outputs: show("no input gradient", inputs, outputs))
layer(x.detach()).sum().backward()

layer = init(nn.Linear(3, 2))
layer.compile()
twin = copy.deepcopy(layer)
nn.init.zeros_(twin.weight)
show("a copy runs on its own weights", twin(x), layer(x))


class Counting(nn.Module):
    count = 0

    def get_extra_state(self):
        return {"count": self.count}

    def set_extra_state(self, state):
        self.count = state["count"]


outer = nn.Sequential(Counting(), nn.Linear(1, 1))
outer.register_load_state_dict_post_hook(lambda module, keys: keys.missing_keys.remove("1.bias"))
print(
    outer.load_state_dict({"0._extra_state": {"count": 4}, "1.weight": weft.ones(1, 1)}),
    outer.state_dict()["0._extra_state"],
)
missing, unexpected = outer.load_state_dict({"1.weight.extra": weft.ones(1), "2.bias": weft.ones(1)}, strict=False)
show("keys", missing, unexpected)

w = weft.empty(200, 200)
nn.init.trunc_normal_(w, std=0.02)
show(
    "trunc_normal_ with far bounds",
    abs(float(w.std()) - 0.02) < 0.001,
    abs(float((w.abs() < 0.02).float().mean()) - 0.683) < 0.01,
)
