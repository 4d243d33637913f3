# Dicts and sets under churn, their views, and keys that misbehave.
# tolerance: 0


def outcome(fn):
    try:
        return repr(fn())
    except Exception as error:
        return type(error).__name__


def show(label, *cases):
    print(label, *[outcome(case) for case in cases], sep=" | ")


table, model, state = {}, [], 7
for turn in range(6000):
    state = state * 48271 % 2147483647
    key = state % (12 if turn % 2000 < 700 else 150) * 4096
    if state % 5 < 2 and key in model:
        del table[key]
        model.remove(key)
    elif state % 31 == 0 and model:
        assert table.popitem()[0] == model.pop()
    elif state % 37 == 0 and model:
        del table[model.pop(0)]
    else:
        table[key] = turn
        model += [] if key in model else [key]
    assert len(table) == len(model) and (key in table) == (key in model)
    assert turn % 17 or list(table) == model
print("churn", len(table), sum(table.values()))

d = {"a": 1, "b": [2]}
show(
    "views",
    lambda: d.keys() == {"b", "a"},
    lambda: d.items() == dict(d).items(),
    lambda: {"a"} < d.keys(),
    lambda: [2] in d.values(),
)
show(
    "views",
    lambda: sorted({"a", "z"} - d.keys()),
    lambda: sorted(d.keys() ^ ["a", "q"]),
    lambda: list(reversed(d.items())),
)
show(
    "views",
    lambda: d.keys() != ["a", "b"],
    lambda: d.keys().isdisjoint("xy"),
    lambda: hash(d.keys()),
    lambda: bool({}.values()),
)
show(
    "making",
    lambda: dict([(1, 2, 3)]),
    lambda: dict([1]),
    lambda: dict(["ab"], self=1),
    lambda: dict(1, 2),
    lambda: d | [],
)
show("empty", lambda: {}.popitem(), lambda: set().pop(), lambda: {}.pop(1), lambda: {}.get([]), lambda: {} < {})
frozen = frozenset([1, 2])
show(
    "frozen",
    lambda: {frozen: 1}[frozenset([2, 1])],
    lambda: frozen | {3},
    lambda: {3} & frozen,
    lambda: {1, 2} in {frozen},
    lambda: frozen.add,
)
s = {1, 2, 3}
s ^= {3, 4}
s.intersection_update([1, 2, 4], (2, 4))
print(sorted(s), s.symmetric_difference([2, 2, 4]), s.issuperset([2]), s.difference(s), outcome(lambda: s | [1]))
s -= s
print(s)


class Meddler:
    def __init__(self, victim):
        self.victim = victim

    def __hash__(self):
        return 5

    def __eq__(self, other):
        self.victim.clear()
        return False


class LikeText:
    def __hash__(self):
        return hash("a")

    def __eq__(self, other):
        return other == "a"


class OnlyEqual:
    def __eq__(self, other):
        return True


class Keyed:
    def keys(self):
        return "xy"

    def __getitem__(self, key):
        return key * 2


victim = dict.fromkeys(range(40))
show("keys", lambda: Meddler(victim) in victim, lambda: victim, lambda: d[LikeText()], lambda: {LikeText(): 2}["a"])
show(
    "keys",
    lambda: {OnlyEqual()},
    lambda: dict(Keyed()),
    lambda: {(1, 2.0): 3}[1.0, 2],
    lambda: {slice(1): 4}[slice(1)],
)
