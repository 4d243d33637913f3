# Saving to open files, tied weights, map_location, and the random state as something to keep.
import copy

import weft
from support import fill, raises, show

w = fill(2, 3)
weft.save({"a": w, "b": w.detach(), "c": w.T, 7: (w[0], None, "é\n", -0.0, weft.inf, -(2**63))}, "tied.state")
state = weft.load("tied.state", weights_only=True)
show("loaded", list(state), list(state.values()))
show("storages", [x.untyped_storage().data_ptr() == w.untyped_storage().data_ptr() for x in (w[1, 1:], state["a"])])
state["a"].zero_()
show("tied weights stay tied", state["b"])

with open("opened.state", "wb") as file:
    weft.save([fill(3, grad=True), weft.nn.Parameter(w), weft.tensor([65535]).to(weft.uint16)], file)
with open("opened.state", "rb") as file:
    loaded = weft.load(file)
show("through open files", loaded, [x.requires_grad for x in loaded])
weft.save([w.cpu()], "placed.state")
for place in ("cpu", weft.device("meta"), {"cuda:0": "cpu"}, {"cpu": "meta"}, lambda storage, location: storage):
    show("map_location", weft.load("placed.state", map_location=place)[0].device.type)

weft.save(fill(600, 500), "large.state")
mapped = weft.load("large.state")
weft.save(weft.zeros(1), "large.state")
show("a mapped file outlives its name", mapped.add_(1))

generator = weft.Generator().manual_seed(5)
weft.save({"rng": generator.get_state()}, "rng.state")
drawn = weft.rand(4, generator=generator)
generator.set_state(weft.load("rng.state")["rng"])
show("generator", weft.equal(drawn, weft.rand(4, generator=generator)), generator.initial_seed(), generator.device.type)
twin = copy.deepcopy(generator)
show("copied generator", weft.equal(weft.rand(4, generator=twin), weft.rand(4, generator=generator)))
default = weft.manual_seed(5)
with weft.random.fork_rng(devices=[]):
    forked = weft.rand(4)
show("default generator", default is weft.default_generator, weft.equal(forked, weft.rand(4, generator=default)),
     weft.equal(forked, drawn), weft.equal(forked, weft.rand(4)), weft.seed() == weft.initial_seed())
raises(RuntimeError, weft.set_rng_state, weft.zeros(3, dtype=weft.uint8))
