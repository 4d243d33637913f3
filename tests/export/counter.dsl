import weft

table = weft.arange(4.0)
total = weft.zeros(3)
calls = 0


def add(x):
    global calls
    calls += 1
    total.add_(x.sum(0))
    return total


def look_up(x, index):
    global calls
    calls += 1
    total.add_(x.sum(0))
    return table[(total[:1].long() * 0 + index)] + calls


def pair(x, y):
    return x * y


def double(x, y):
    return x.mul_(2) + y


def rows(count=2):
    x = weft.ones(count, 3)
    weft.mark_dynamic(x, 0)
    return x


weft.export(add, (rows(),))
weft.export(look_up, (rows(), weft.tensor([1])))
weft.export(pair, (rows(), rows()))
weft.export(double, (weft.ones(2, 3), weft.ones(2, 3)))
weft.export(lambda: weft.rand(2) * 0 + calls, (), name="calls")
