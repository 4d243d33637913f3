# Strides that became run-time values keep their order, since it decides how results lie, and so whether `reshape` copies.
import weft


def step(x):
    y = x * 2
    y.reshape(-1).add_(1)
    return y


compiled = weft.compile(step, dynamic=True)
grid = weft.arange(48.0).view(6, 8)
for x in (grid[:2, :6:2], grid[:3, :4:2], grid[:2, :6:2].T, grid.T[:2, :3], grid[:1, ::3], grid[:2, :6:2]):
    y = compiled(x)
    print(y.is_contiguous(), y.tolist())
