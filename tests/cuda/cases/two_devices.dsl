# native
# Tensors on the host and on a GPU meet as in PyTorch, interpreted and in one graph.
import weft
from support import fill, raises

host = fill(4, 6).cpu()
gpu = host.cuda()
print(gpu.device, gpu.is_cuda, gpu.cpu().device, weft.equal(gpu.cpu(), host), gpu.cuda() is gpu)
assert "same device" in raises(RuntimeError, lambda: host + gpu)


def mixed(x, scale, rows, counter):
    counter.add_(1)
    y = (x.t().cuda() * scale)[rows]
    y[0] = x[:, 1]
    weights = x.expand(2, 4, 6).to("cuda", weft.float64)
    return y.to("cpu", weft.float16), (y.sum() + weights.sum()).cpu() + x, (y * counter).sum().item()


def call(function):
    x = host.clone().requires_grad_()
    counter = weft.zeros((), device="cpu")
    results = function(x, weft.tensor(2.0, device="cpu"), weft.tensor([5, 0, 2], device="cpu"), counter)
    results[1].sum().backward()
    return (*results, x.grad, counter)


compiled = weft.compile(mixed, fullgraph=True)
for _ in range(4):
    weft.testing.assert_close(call(compiled), call(mixed), rtol=1e-4, atol=1e-4)
print([result.device.type for result in call(compiled) if weft.is_tensor(result)], weft.stats(compiled).compiles)

# Larger than all the pinned buffers together.
long = weft.arange(5_000_001, dtype=weft.int32, device="cpu")
print(weft.equal(long.cuda().cpu(), long))

last = weft.cuda.device_count() - 1
with weft.cuda.device(last):
    assert weft.ones(1, device="cuda").device.index == last == weft.cuda.current_device()
across = weft.compile(lambda x: (x * 2).to(last).sum(1).to(0) + x[:, 0], fullgraph=True)
for _ in range(4):
    weft.testing.assert_close(across(gpu).cpu(), (host * 2).sum(1) + host[:, 0])
assert "the last GPU is" in raises(RuntimeError, lambda: weft.ones(1, device=last + 1))
print(weft.cuda.current_device())
