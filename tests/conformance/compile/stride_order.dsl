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


# A size that is a difference, and small in the traced call, still puts its dimension's neighbours in order.
def from_difference(x):
    columns = x.chunk(2, 1)[1].shape[1]
    y = weft.ones(2, columns, 3) + 1
    return y.is_contiguous(), (weft.ones(2, x.shape[1] - 2).T * 2).T.is_contiguous()


compiled = weft.compile(from_difference, dynamic=True)
for columns in (3, 8):
    print(compiled(weft.ones(2, columns)))


# Where a permuted tensor is also broadcast, a size of 1 changes the order of the other dimensions.
def broadcast_and_permuted(x):
    y = x.T.unsqueeze(1).expand(-1, 2, -1) * 2
    return y.is_contiguous()


compiled = weft.compile(broadcast_and_permuted, dynamic=True)
print([compiled(weft.ones(rows, 3)) == broadcast_and_permuted(weft.ones(rows, 3)) for rows in (4, 1, 5)])


# While a dimension has one element, its stride tells nothing of the order that it will have with more.
def stepped_and_transposed(x):
    return (x.T * 2).stride()


def stepped_inside(x):
    return (x[:, ::3] * 2).is_contiguous()


compiled = weft.compile(stepped_and_transposed, dynamic=True)
print([compiled(weft.ones(5, 2 * columns)[:, ::2]) for columns in (1, 3)][1])
compiled = weft.compile(stepped_inside, dynamic=True)
print([compiled(weft.ones(5, columns)) for columns in (2, 7, 1, 4)])


# The same where the size that is 1 comes from data.
def broadcast_over_data(x, y, count):
    z = weft.maximum(y[:count.item() % 4], x.T.unsqueeze(1))
    z.reshape(-1).add_(1)
    return z.is_contiguous(), z.sum().item()


compiled = weft.compile(broadcast_over_data, fullgraph=True)
for count in (2, 1, 3):
    arguments = weft.ones(3, 6), weft.zeros(6, 3), weft.tensor(count)
    print(compiled(*arguments) == broadcast_over_data(*arguments))
print(compiled(weft.ones(3, 6), weft.zeros(6, 3), weft.tensor(1)))
