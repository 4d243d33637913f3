# Slices, ranges, sorting and searching, at their edges and while they change.
# tolerance: 0


def outcome(fn):
    try:
        return repr(fn())
    except Exception as error:
        return type(error).__name__


def show(label, *cases):
    print(label, *[outcome(case) for case in cases], sep=" | ")


bounds = (None, -9, -2, 0, 1, 4, 9)
for step in (None, 2, -1, -3):
    for start in bounds:
        row = []
        for stop in bounds:
            cut, written, short = list(range(5)), list(range(5)), list(range(5))
            del cut[start:stop:step]
            written[start:stop:step] = [9] * len(written[start:stop:step])
            failed = outcome(lambda: short.__setitem__(slice(start, stop, step), "xy"))
            digits = ["".join(map(str, items)) for items in (cut, written, short, range(5)[start:stop:step])]
            row.append(":".join(["aéb€c"[start:stop:step], *digits, failed[0]]))
        print(*row)

big = 9223372036854775807
text = "é" * 40 + "x" + "€" * 40
show(
    "text",
    lambda: text[40],
    lambda: text[38:43],
    lambda: text[-1],
    lambda: text[81],
    lambda: len(list(text)),
    lambda: text["a"],
)
show(
    "bytes",
    lambda: b"ab\xff"[2],
    lambda: b"abc"[::-1],
    lambda: 98 in b"ab",
    lambda: 256 in b"",
    lambda: b"a" + "b",
    lambda: b"\xff" > b"a",
)
show(
    "huge steps",
    lambda: [1, 2][::big],
    lambda: [1, 2][:: -big - 1],
    lambda: (1, 2)[-big - 1 : big],
    lambda: [1][-big - 1],
)
show(
    "range ends",
    lambda: list(range(big - 2, big, 5)),
    lambda: list(reversed(range(-big - 1, -big + 1))),
    lambda: len(range(-big, big)),
)
show(
    "range",
    lambda: range(9)[::-2],
    lambda: 2.0 in range(3),
    lambda: range(1, 9, 2).index(5),
    lambda: {range(0): 1}[range(3, 3)],
)
show(
    "repeat", lambda: [1] * -1, lambda: (0,) * 10**17, lambda: list(range(10**17)), lambda: "a" * 1.0, lambda: [] * big
)
show(
    "search",
    lambda: [1, 2, 1].index(1, 1),
    lambda: (1, 2).index(2, 0, 1),
    lambda: [1, 2].index(2, -1),
    lambda: [1.0, True].count(1),
)
same = [1, 2]
same += same
same[1:2] = same
same.extend(same)
print(same)

state, pairs = 1, []
for i in range(300):
    state = state * 48271 % 2147483647
    pairs.append((state % 7, i))
print(
    [i for _, i in sorted(pairs, key=lambda p: p[0])][::23],
    [i for _, i in sorted(pairs, key=lambda p: p[0], reverse=True)][::23],
)
print(sorted(pairs) == sorted(pairs, key=lambda p: float(p[0])) == sorted(pairs, key=lambda p: str(p[0])))


class Fickle:
    def __lt__(self, other):
        return True


class Clears:
    def __init__(self, victim):
        self.victim = victim

    def __eq__(self, other):
        self.victim.clear()
        return False

    def __index__(self):
        self.victim.clear()
        return 1


def against(action):
    victim = [[n] for n in range(50)]
    return lambda: action(victim, Clears(victim))


show(
    "inconsistent",
    lambda: len(sorted([Fickle() for _ in range(100)])),
    lambda: same.sort(key=lambda x: same.append(x) or 0),
)
show("cleared", against(lambda v, c: c in v), against(lambda v, c: v.count(c)), against(lambda v, c: v.remove(c)))
show(
    "cleared",
    against(lambda v, c: v[c]),
    against(lambda v, c: v[c:]),
    against(lambda v, c: v.pop(c)),
    against(lambda v, c: v == [c] * 50),
)

first, second, deep = [], [], ()
first.append(first)
second.append(second)
for _ in range(200000):
    deep = [deep]
show("recursion", lambda: first == second, lambda: first == first, lambda: deep == [deep], lambda: first < second)
del deep

growing = [1]
walker = iter(growing)
print(
    list(walker),
    growing.append(2),
    list(walker),
    list(iter([3, 2, 1].pop, 3)),
    list(map(next, [iter("a"), iter(""), iter("b")])),
)
show(
    "strict",
    lambda: list(zip("a", "ab", strict=True)),
    lambda: list(zip("ab", "cd", strict=True)),
    lambda: reversed({1}),
)
show(
    "extremes",
    lambda: max(),
    lambda: max(1),
    lambda: min(1, 2, default=0),
    lambda: min("ab", "c", key=len),
    lambda: max(3, 9, 4, 9.0),
)
