# Each of these asks whether a dynamic size is 1.
import weft
from agreement import check, data, dynamic


def flatten(x):
    return x.transpose(0, 1).reshape(-1, 3) * 2


def squeeze(x):
    return x.squeeze().sum(-1).reshape(-1)


def shifted(x):
    return x[:, 1:].flatten()


def broadcast(x, y):
    return x + y


def marked(x):
    weft.mark_dynamic(x, 0)
    return x.mean(0) * x.shape[0]


entries = {
    "flatten": (flatten, (dynamic(data(4, 2, 3), 0, 1),)),
    "from_one": (flatten, (dynamic(data(1, 2, 3), 0),)),
    "shifted": (shifted, (dynamic(data(4, 9), 0, 1),)),
    "squeeze": (squeeze, (dynamic(data(4, 2, 3), 0),)),
    "broadcast": (broadcast, (dynamic(data(1, 3), 0), dynamic(data(1, 3), 0))),
    "marked": (marked, (data(4, 3),)),
}
calls = [("flatten", data(2, 1, 3)), ("flatten", data(1, 1, 3)), ("shifted", data(3, 2)), ("shifted", data(1, 5))]
for rows in (1, 2, 7):
    calls += [(name, data(rows, 2, 3)) for name in ("flatten", "from_one", "squeeze")]
    calls += [("broadcast", data(rows, 3), data(rows, 3)), ("marked", data(rows, 3))]
check(entries, calls + [(name, data(0, 2, 3)) for name in ("flatten", "from_one")])
