# Changing a built model: through its registries, by path, while walking it, and from a subclass's own methods.
import copy

import weft
from support import fill, init, ints, raises, show
from weft import nn


class Cached(nn.Module):
    """Its helpers have names that a base class might also want."""

    def __init__(self):
        super().__init__()
        self.first, self.rest = nn.Linear(2, 2), nn.Sequential(nn.Tanh(), nn.Linear(2, 1))
        self.register_buffer("last", weft.zeros(2))

    def _store(self, x):
        self.last = x.detach()[0]
        return x

    _register = _find = _store

    def forward(self, x):
        return self.rest(self._store(self.first(x)))


def names(module):
    return [name for name, _ in module.named_modules()]


model, x = init(Cached()), fill(3, 2)
fast = weft.compile(model, fullgraph=True)
show("built", model(x), fast(x), model.last, "first" in vars(model), "first" in dir(model), "0" in dir(model.rest))
model._modules["first"] = nn.Identity()
show("child swapped", model(x), fast(x))
model.rest[1]._parameters["bias"] = weft.tensor([5.0])
model._buffers["last"] = None
show("tensors swapped", model.last, model(x), fast(x))
weight = model.rest[1].weight
del model.rest[1].weight
model.rest[1].weight = weight * 2
show("computed weight", list(model.state_dict()), model(x), fast(x))

model = init(Cached())
for name, module in model.named_modules():
    if isinstance(module, nn.Tanh):
        model.set_submodule(name, nn.Sequential(nn.ReLU(), nn.Sigmoid()))
model.set_submodule("rest.extra", nn.Identity())
show("by path", names(model), model(x))
raises(AttributeError, model.set_submodule, "rest.absent", nn.Tanh(), True)
raises(AttributeError, model.set_submodule, "last", nn.Tanh())
raises(ValueError, model.set_submodule, "", nn.Tanh())

tied = nn.Sequential(nn.Linear(2, 2), nn.Tanh()) * 2
show("repeated", names(tied), [name for name, _ in tied.named_parameters("top", remove_duplicate=False)])
show(
    "lazy",
    next(tied.parameters()) is tied[2].weight,
    next(tied.buffers(), None),
    tied.type(weft.float64)[0].bias.dtype,
)
shallow = copy.copy(tied)
show(
    "shallow copy",
    shallow[0] is tied[0],
    type(tied.state_dict()).__name__,
    tied.state_dict().keys() == {*tied.state_dict()},
)
tied._register_state_dict_hook(lambda module, state, prefix, metadata: {"only": state["0.bias"]})
show("replaced state", list(tied.state_dict()))
message = raises(RuntimeError, nn.Linear(1, 1).load_state_dict, {"weight": weft.ones(2), "{odd}": weft.ones(1)})
show(
    "message", [words in message for words in ("for Linear", 'Missing key(s) in state_dict: "bias"', "size mismatch")]
)

table = nn.ParameterDict({"b": weft.ones(1), "a": nn.Parameter(weft.zeros(2))})
table["c"] = weft.ones(3)
del table["b"]
show("ParameterDict", list(table), table.c.requires_grad, "a" in table, table.pop("a"), list(table.state_dict()))
layers = nn.ModuleDict([("b", nn.Tanh())])
layers.update({"z": nn.ReLU(), "a": nn.SiLU()})
del layers["z"]
show("ModuleDict", list(layers.keys()), len(layers), hasattr(layers, "z"))
raises(KeyError, layers.__setitem__, "training", nn.Tanh())
print(nn.ParameterList([weft.ones(2, 3), weft.ones(1)]))

layers.kept, layers.passing = nn.Buffer(weft.ones(1)), nn.Buffer(weft.ones(2), persistent=False)
layers.passing = layers.passing * 2
show("Buffer", list(layers.state_dict()), list(layers.double().buffers()))
gradient = table.c.grad = weft.ones(3)
table.zero_grad(set_to_none=False)
show("zeroed in place", table.c.grad is gradient, gradient)

words = nn.Embedding.from_pretrained(fill(5, 3) * 2, False, 1, max_norm=1.0, norm_type=1.0, scale_grad_by_freq=True)
words(ints(9, high=4)).square().sum().backward()
show(repr(words), words.weight, words.weight.grad, words.sparse)
