# Where a size from data decides whether `reshape` or `contiguous` copies, a write shows what the interpreter would have done.
import weft


def write_to_result(x, count):
    x[:, : count.item()].reshape(-1).add_(10)
    return x.sum()


def write_to_source(x, count):
    flat = x[: count.item(), :2].contiguous()
    x.add_(10)
    return flat.sum()


def write_after_break(x, count):
    flat = x[:, : count.item()].reshape(-1)
    weft.graph_break()
    flat.add_(10)
    return x.sum()


def hand_out(x, count):
    return x[:, : count.item()].reshape(-1)


for function in (write_to_result, write_to_source, write_after_break, hand_out):
    compiled = weft.compile(function)
    for count in (2, 1, 0, 3, 2):
        x = weft.arange(6.0).view(2, 3)
        result = compiled(x, weft.tensor(count)).neg_()
        print(function.__name__, count, result.tolist(), x.tolist())


# An empty result is a view too, so a write to it counts as one to the source.
def write_to_nothing(x, count):
    x[:, : count.item()].reshape(-1).add_(10)
    x[:, : count.item()].contiguous().add_(10)


def write_to_no_rows(x):
    x.T.reshape(-1).add_(10)
    x.T.contiguous().add_(10)


compiled = weft.compile(write_to_nothing, fullgraph=True)
for count in (2, 0, 2):
    x = weft.ones(2, 3)
    compiled(x, weft.tensor(count))
    print(count, x._version)

for order in ((2, 0, 3), (0, 2, 0)):
    compiled = weft.compile(write_to_no_rows, fullgraph=True, dynamic=True)
    for rows in order:
        x = weft.ones(rows, 3)
        compiled(x)
        print(rows, x._version)
