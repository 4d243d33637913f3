# The meta device carries shapes through every family of ops, and a missing GPU is an error that names it.
import weft
import weft.nn.functional as F
from support import NATIVE, raises

weft.set_default_device("cpu")
with weft.device("meta"):
    x = weft.randn(10**6, 10**6, requires_grad=True)
    n = weft.arange(4)
    with weft.device("cpu"):
        print(weft.ones(1).device, weft.ones_like(n).device)
    print(weft.get_default_device(), weft.tensor([1]).device, weft.eye(2).device, weft.randperm(3).device)
print(weft.get_default_device())
for y in [x[n], x[:, [1]], x.gather(0, n[None]), weft.cat([x, x]), x.flip(0), x.roll(1), x.tril(), x.repeat(2, 1),
          x.topk(3).indices, x.index_add(0, n, x[:4]), x.T.reshape(-1), F.pad(x, (1, 1)), x.half(), x.repeat_interleave(2, 0),
          weft.multinomial(x, 2), weft.empty_like(x).uniform_(), weft.empty_like(x).normal_(), x.detach().bernoulli_(0.5)]:
    print(y.device, y.dtype, y.shape, y.requires_grad)
x[n].sum().backward()
print(x.grad.device, x.grad.shape, weft.empty_like(n, device="cpu").device)
raises((IndexError, RuntimeError), lambda: x[10**6])

weft.set_default_dtype(weft.float64)
print(weft.ones(1), weft.ones(1).float(), weft.tensor(1.5).dtype, weft.arange(2.0).dtype, weft.rand(1).dtype)
weft.set_default_dtype(weft.float32)
raises(TypeError, weft.set_default_dtype, weft.int32)
for text in ("", "gpu", "cuda:", "cuda:-1", "CPU"):
    raises(RuntimeError, weft.device, text)

if NATIVE and not weft.cuda.is_available():
    one = weft.ones(1)
    for use in [one.cuda, lambda: one.to("cuda:0"), lambda: one.to(0), lambda: weft.rand(1, device="cuda"),
                lambda: weft.tensor(1, device="cuda"), lambda: weft.nn.Linear(1, 1).to("cuda")]:
        assert "cuda" in raises(RuntimeError, use)
