# native
# An int that overflows raises in a reused graph too, though nothing uses the result.
import weft


def square(n, x):
    n * n
    return x + 1


def cancel(n, x):
    return x + (n + 2**62 - n) // 2**62


def square_data(n, x):
    count = weft.tensor(n).item()
    count * count
    return x + 1


for function in (square, cancel, square_data):
    compiled = weft.compile(function)
    for n in (1, 2, 3, 2**62, 4):
        try:
            print(function.__name__, n, compiled(n, weft.ones(())).item())
        except OverflowError:
            print(function.__name__, n, "overflows")
