# How tensors, dtypes, devices and the ops on the tape print, at the edges of each notation.
# tolerance: 0
import copy

import weft
import weft.nn.functional as F
from probing import counting


class Marked(weft.Tensor):
    pass


weft.set_default_device("cpu")  # others are printed by name
T = weft.tensor
for x in [
    T([1e-5, 1.0]), T([1e8, 1.0]), T([1000.0, 1.0]), T([1001.0, 1.0]), T([1e9]), T([0.0, -0.0]), T([0.5, 0.0, -100.25]), T(1e-4),
    T([weft.nan, 1.0]), T([weft.inf, -weft.inf, 0.25]), T([weft.nan]), T([1e-45]), T([99999.99]), T([1e300], dtype=weft.float64),
    T([[True], [False]]), T([-(2**63), 2**63 - 1]), T([0.1, 300]).bfloat16(), T(0.1).half(), T([1, 200]).to(weft.uint16),
    weft.zeros(0), weft.zeros(2, 0).long(), weft.zeros(0).bool(), weft.zeros(0, 1, requires_grad=True), weft.zeros(1, 1, 1, 1),
    weft.ones(2, device="meta"), weft.ones((), device="meta").long(), weft.ones(0, 2, device="meta", requires_grad=True),
    counting(30) / 8, counting(17).double().requires_grad_(), counting(2, 2, 2, 2).int(), counting(1001), counting(2, 501) / 3,
    counting(7, 1, 150) > 0, counting(2, 3).T, counting(1).expand(2000, 2), weft.nn.Parameter(counting(2)),
    weft.nn.Parameter(counting(1).half(), requires_grad=False), counting(3).sort(), [T(1), (T([2.0]),)],
    Marked([[1], [2]]),
]:
    print(x)

print(f"{T(2.5)} {T([2.5])} {T(3):03d} {T(0.1, requires_grad=True) * 2:.3e} {T(True)} {T(1.5)!r}", "%.2f %d" % (T(0.5), T(7)))
print(weft.device("cpu"), [weft.device("cuda:1"), weft.device("meta"), weft.device("cuda", 0)], weft.device(weft.device("cpu")))
print(weft.long, [weft.bool], weft.Size([]), weft.strided, weft.preserve_format, weft.Tensor, type(weft.float), weft.Size)
print(weft.finfo(weft.float32), weft.finfo(weft.half), weft.iinfo(weft.int8), sep="\n")
print(weft.device("cpu") == "cpu", weft.device("cpu") == T(1).device, {weft.device("cpu"): 1, weft.half: 2}[weft.float16])
described = [weft.half, weft.device("meta"), weft.Size([2]), weft.strided, T([2, 1]).sort()]
print(copy.deepcopy(described), [copy.copy(item) for item in described])

x, n = counting(2, 2).requires_grad_(), T([0, 1])
for y in [
    x.view(4), x.T.reshape(4), x.t(), x.T, x.mT, x.permute(1, 0), x.expand(1, 2, 2), x[None], x[0], x[:1], x[:, 0], x[0, :1],
    x[n], x[x > 0], x[...], x.squeeze(), x.squeeze(0), x.unsqueeze(0), x.narrow(0, 0, 1), x.split(1)[0], x.split([2])[0],
    x.chunk(2)[0], x.unbind()[0], weft.cat([x]), weft.stack([x]), x.repeat(1, 1), x.flip(0), x.roll(1, 0), x.tril(), x.triu(),
    x.clone(), x.double(), x.T.contiguous(), x.flatten(), x.gather(0, n[None]), x.index_select(0, n), x.scatter(0, n[None], x),
    x.scatter_add(0, n[None], x), x.index_add(0, n, x), x.index_copy(0, n, x), x.masked_select(x > 0), x.topk(1)[0],
    F.pad(x, (1, 0)), x.repeat_interleave(2, 0), x.clone().copy_(x), x.diagonal(), x.sort()[0],
]:
    print(repr(y).split("grad_fn=")[1])

for options in [{"precision": 1}, {"threshold": 5, "edgeitems": 1}, {"linewidth": 30}, {"sci_mode": True}, {"profile": "short"}]:
    weft.set_printoptions(**options)
    print(counting(2, 8) / 3)
    weft.set_printoptions(profile="default")
