# native
# float32 products round to TF32 only when asked, and random numbers are the CPU's.
import weft
from support import fill

a, b = fill(64, 256, seed=1).cuda(), fill(256, 64, seed=2).cuda()
exact = a.double() @ b.double()
compiled = weft.compile(lambda a, b: a @ b)
for precision in ("highest", "high", "highest"):
    weft.set_float32_matmul_precision(precision)
    print(precision, [((product - exact).abs().max() < 1e-4).item() for product in (a @ b, compiled(a, b))])


def draw(device):
    return weft.rand(1500, device=device), weft.randn(9, device=device), weft.randint(100, (9,), device=device)


for function in (draw, weft.compile(draw, fullgraph=True)):
    weft.manual_seed(3)
    expected = draw("cpu")
    weft.manual_seed(3)
    weft.testing.assert_close([tensor.cpu() for tensor in function("cuda")], list(expected))
