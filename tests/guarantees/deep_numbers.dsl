"""A loop in a trace can nest symbolic numbers to any depth, and share their parts without bound."""

import weft


def halving(x):
    value = x.item()
    for _ in range(100_000):
        value = value * 0.5 + 1
    return x * value


def mixing(x, y):
    size = (x + y).size(0)
    for i in range(40_000):
        size = (size * 7 + i) // 3 % 50 + 1
    return x.new_ones(size).sum()


def misfit(x):
    size = x.long().item()
    for _ in range(100):
        size = size % 7 + size // 2
    return x.new_ones(size, 2) + x.new_ones(size, 3)


def overflowing(x):
    a, b, c, d = [(x.new_ones(1 << 60) + i).cumsum(0) for i in range(4)]
    return (a * b * c * d).sum()


def error_of(function):
    try:
        function(weft.ones(1))
    except Exception as error:
        return type(error)


assert weft.compile(halving, fullgraph=True)(weft.ones(1)).item() == 2
compiled = weft.compile(mixing, dynamic=True, fullgraph=True)
for x in (weft.ones(5), weft.ones(6)):
    assert compiled(x, x.clone()).equal(mixing(x, x))
assert error_of(weft.compile(misfit)) is RuntimeError
assert error_of(weft.compile(overflowing)) is MemoryError
