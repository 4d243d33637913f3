# Classes made inside a compiled function are new in each call, and an operator method resumes right after its break.
import collections
import copy
import dataclasses

import weft
from support import NATIVE, fill, raises, show
from weft import nn


def one_graph(compiled):
    if NATIVE:
        stats = weft.stats(compiled)
        assert (stats.compiles, stats.graphs, stats.breaks) == (1, 1, []), stats


@weft.compile(fullgraph=True, backward={"fullgraph": True})
def local_function(x):
    factor = x.detach() + 2

    class Scale(weft.autograd.Function):
        @staticmethod
        def forward(ctx, value):
            return value * 2

        @staticmethod
        def backward(ctx, grad):
            return grad * factor

    return Scale.apply(x)


for i in range(10):
    x = fill(2, seed=i, grad=True)
    local_function(x).sum().backward()
    show("local Function", x.grad)
one_graph(local_function)


@weft.compile(fullgraph=True)
def local_classes(x):
    class Base:
        table = x * 2
        count = 0

        def read(self):
            Base.count += 1
            return self.table + Base.count

    class Child(Base):
        def read(self):
            return super().read() + self.offset

    class Problem(ValueError):
        pass

    child = Child()
    child.offset = x.sin()
    return child, Problem("text"), collections.namedtuple("Pair", "a b")(1, 2)


results = [local_classes(fill(2, seed=i)) for i in range(3)]
for child, problem, pair in results:
    show("local classes", child.read(), child.read(), type(child).__qualname__, problem, isinstance(problem, ValueError), pair.b)
print([len({type(result[k]) for result in results}) for k in range(3)])
one_graph(local_classes)


@weft.compile(fullgraph=True)
def local_dataclass(x):
    @dataclasses.dataclass
    class Output:
        total: object
        extra: object = x.sum().item()

    return Output(x * 2)


for i in range(3):
    output = local_dataclass(fill(1, seed=i))
    show("local dataclass", output.total, weft.tensor(type(output)(None).extra))
one_graph(local_dataclass)


class Value:
    def __init__(self, data):
        self.data = data

    def __add__(self, other):
        if not weft.is_tensor(other):
            return NotImplemented
        doubled = self.data * 2
        weft.graph_break()
        return Value(doubled + other)

    def __rmul__(self, other):
        return self + self.data * other

    def __neg__(self):
        return self + self.data * -3


@weft.compile
def operators(x):
    value = Value(x)
    value += x
    return (-(2 * value)).data


for i in range(3):
    show("operators", operators(fill(2, seed=i)))
if NATIVE:
    stats = weft.stats(operators)
    assert (stats.compiles, stats.graphs, len(stats.breaks)) == (1, 4, 3), stats
print(raises(TypeError, weft.compile(lambda x: Value(x) + 1), fill(2)))

state = {"shape": (2, 3), "pair": (fill(2), "name")}
copied = weft.compile(lambda: copy.deepcopy(state)["pair"][0].add_(1), fullgraph=True)
for i in range(3):
    show("deepcopy", copied(), state["pair"][0])
if NATIVE:
    assert weft.stats(copied).compiles <= 2 and weft.stats(copied).graphs == 1

twin = weft.compile(nn.Tanh())
inner = twin.forward
twin.forward = lambda x: inner(x) * 2
show("wrapped forward", twin(fill(2)))
