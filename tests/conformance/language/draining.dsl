# Builtins that drain an iterator written in the language: results, errors, and the order of effects.
# tolerance: 0
import math

from outcomes import explain

log = []


def items(*values):
    for value in values:
        log.append(value)
        yield value
    log.append("end")


def noted(value):
    log.append(("saw", value))
    return -value


def stops(value):
    raise StopIteration


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left == 0:
            raise StopIteration("done")
        self.left -= 1
        return self.left


class Broken:
    def __iter__(self):
        return 3


class Other:
    def __new__(cls, result, returns=None):
        return object.__new__(cls) if result is None else result

    def __init__(self, result, returns=None):
        log.append("initialized")
        return returns


def pair(source):
    a, b = source
    return a, b


def starred(source):
    a, *b, c = source
    return a, b, c


def grown():
    target = [1]
    target.extend(len(target) for _ in range(3))
    table = {"a": 1}
    table.update(((len(table), n) for n in range(2)), z=0)
    return target, table


for case in (
    lambda: (sum(items(1, 0.5, True)), sum(items([1], [2]), []), sum(items(), 5)),
    lambda: sum(items(1, "a", 2)),
    lambda: (min(items(2, 1, 1.0)), max(items(1, 3, 2), key=noted), min(items(), default=None), max(Countdown(3))),
    lambda: max(items()),
    lambda: (any(items(0, 2, 3)), all(items(1, 0, 3)), any(items()), all(items())),
    lambda: (
        sorted(items(1, 3, 2), key=noted, reverse=True),
        "-".join(items("a", "b")),
        math.prod(items(2, 3), start=2),
    ),
    lambda: (
        tuple(Countdown(2)),
        set(items(1)),
        frozenset(items(2)),
        dict(items((1, 2)), k=3),
        [0, *items(1), *Countdown(1)],
    ),
    lambda: (pair(items(1, 2)), starred(Countdown(4)), dict(*items([(1, 2)]), k=1), max(*items(1, 2), key=noted)),
    lambda: pair(items(1, 2, 3, 4)),
    lambda: pair(items(1)),
    lambda: starred(items(1)),
    lambda: [row for row in enumerate(zip(items(1, 2), Countdown(1), "ab"), 5)],
    lambda: (
        list(map(noted, filter(None, items(0, 1)))),
        list(filter(noted, [0, 2])),
        list(map(pow, items(2), [3, 4])),
    ),
    lambda: (
        list(map(stops, items(1))),
        list(filter(stops, [1])),
        next(Countdown(0), "none"),
        next(map(noted, []), 7),
    ),
    lambda: list(zip(items(1), "ab", strict=True)),
    lambda: next(enumerate(items())),
    lambda: next(Countdown(0)),
    lambda: list(Broken()),
    lambda: (Other(4), type(Other(None)).__name__),
    lambda: Other(None, 1),
    grown,
):
    explain(case)
    print("  ", log)
    log.clear()
