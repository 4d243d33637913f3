# Every function of nn.init, by the properties of what it draws.
import weft
from support import raises, show
from weft import nn
from weft.nn import init


def spread(fill, *args, **named):
    """The standard deviation, and the largest value in units of it, both rounded coarsely."""
    w = nn.Parameter(weft.empty(300, 100, 3))
    assert fill(w, *args, **named) is w and w.grad_fn is None
    seeded = [fill(weft.empty(4, 4), *args, **named, generator=weft.Generator().manual_seed(1)) for _ in range(2)]
    assert weft.equal(*seeded)
    return f"{w.std().item():.1g}", bool((w - w.mean()).abs().max() < 1.8 * w.std())


show("uniform_", spread(init.uniform_, -1, 6), spread(init.normal_, std=3))
show("xavier", spread(init.xavier_uniform_), spread(init.xavier_normal_, gain=2.0))
show(
    "kaiming", spread(init.kaiming_uniform_, a=1), spread(init.kaiming_normal_, mode="FAN_OUT", nonlinearity="linear")
)
show("trunc_normal_", spread(init.trunc_normal_, std=0.02), spread(init.trunc_normal_, 1.0, 9.0, 0.0, 1.0))
show("gains", [init.calculate_gain(name) for name in ("conv2d", "tanh", "relu", "leaky_relu", "selu")])

for shape in [(3, 7), (7, 3), (40, 40), (2, 2, 3)]:
    w = init.orthogonal_(weft.empty(shape), gain=2).flatten(1)
    gram = w @ w.t() if len(w) <= w.size(1) else w.t() @ w
    show(f"orthogonal_ {shape}", weft.allclose(gram, 4 * weft.eye(len(gram)), atol=1e-5))
show("sparse_", (init.sparse_(weft.empty(10, 4), 0.25) == 0).sum(0))
show("dirac_", init.dirac_(weft.ones(4, 3, 3), groups=2).nonzero(), init.dirac_(weft.ones(3, 1, 2, 2)))
show(
    "constants",
    init.eye_(weft.ones(2, 3)),
    init.constant_(weft.ones(2), 0.5),
    init.zeros_(weft.ones(1, dtype=weft.int64)),
)

with weft.device("meta"):
    for fill in (init.trunc_normal_, init.orthogonal_, init.kaiming_normal_, init.eye_, init.ones_):
        assert fill(weft.empty(5, 4)).is_meta
for fill in (init.xavier_uniform_, init.kaiming_normal_, init.orthogonal_, init.eye_, init.dirac_):
    raises(ValueError, fill, weft.empty(3))
raises(ValueError, init.calculate_gain, "gelu")
