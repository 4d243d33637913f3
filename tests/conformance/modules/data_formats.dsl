# json, struct and random, to the last digit.
# tolerance: 0
import copy
import json
import math
import random
import struct
from collections import Counter, OrderedDict

from outcomes import explain, show

data = {"a": [1, 2.5, None, True, (), {}], 3: 'é\n"😀\x7f\x01', 1.5: float("inf"), None: -0.0, False: 1e22}
for options in ({}, {"indent": 1}, {"indent": 0}, {"indent": "\t", "ensure_ascii": False}, {"separators": (",", ":")}):
    print(json.dumps(data, **options))
loop = []
loop.append(loop)
explain(
    lambda: json.dumps({1}),
    lambda: json.dumps(loop),
    lambda: json.dumps({(1,): 2}),
    lambda: json.dumps({(1,): 2}, skipkeys=True),
)
show(
    "dumps",
    lambda: json.dumps(math.nan, allow_nan=False),
    lambda: json.dumps({2}, default=list),
    lambda: json.dumps(data, sort_keys=True),
    lambda: json.dumps(b""),
)
show(
    "dumps",
    lambda: json.dumps(OrderedDict(b=1, a=2), sort_keys=True),
    lambda: json.dumps(Counter("aab")),
    lambda: json.dumps(1, default=lambda x: x),
)
for text in (
    "",
    " [1 ,2] ",
    "[1,]",
    '{"a":1,}',
    "{'a':1}",
    '{"a" 1}',
    "[1 2]",
    '"abc',
    '"a\nb"',
    '"\\x"',
    '"\\ud83d\\ude00\\u00e9"',
    "1 2",
    "01",
    "-",
    "1.",
    "1e5",
    "-0",
    "-0.0",
    "NaN",
    "-Infinity",
    "nul",
    '{"é":\n  tru}',
    "\ufeff1",
    '{"a":1,"a":2}',
    b'{"k": "\xc3\xa9"}',
    3,
):
    explain(lambda: json.loads(text))
show(
    "hooks",
    lambda: json.loads('{"a": {"b": 1.5}}', object_pairs_hook=list, parse_float=str),
    lambda: json.loads('[{"a": 1}]', object_hook=len),
)

for layout, values in [
    ("<bBhHiIqQ", (-1, 255, -2, 65535, -3, 2**32 - 1, -4, 2**62)),
    (">efd", (0.1, 0.1, 0.1)),
    ("bi", (1, 2)),
    ("=b2x?c", (1, 5, b"z")),
    ("!3s 0s 5s", (b"abcd", b"x", b"ab")),
    ("<2H", (1,)),
    ("<f", (1e40,)),
    ("<i", (1.0,)),
    ("<z", ()),
    ("<B", (-1,)),
    ("<d", (1,)),
]:
    show(
        layout,
        lambda: struct.pack(layout, *values),
        lambda: struct.unpack(layout, struct.pack(layout, *values)),
        lambda: struct.calcsize(layout),
    )
show(
    "struct",
    lambda: list(struct.iter_unpack("<H", b"abcd")),
    lambda: struct.Struct("<H").unpack_from(b"abcd", -2),
    lambda: struct.unpack_from("<H", b"a"),
)

for seed in (0, -5, 2**40, 1.5, -2.25, "text", b"bytes", True):
    random.seed(seed)
    print(
        random.random(),
        random.getrandbits(40),
        random.randrange(10),
        random.randrange(5, -20, -3),
        random.randint(-(2**61), 2**61),
    )
print(
    [random.sample(range(n), k) for n, k in [(5, 5), (21, 3), (22, 3), (85, 6), (86, 6), (0, 0)]],
    random.sample("ab", 3, counts=[2, 3]),
)
print(
    random.choices("abc", k=4),
    random.choices("abc", cum_weights=[0.1, 0.2, 1], k=4),
    random.choice(range(99)),
    random.choices([1], [2]),
)
print(
    [random.gauss() for _ in range(3)], random.normalvariate(1, 2), random.expovariate(2), random.lognormvariate(0, 1)
)
state = random.getstate()
first = random.gauss(), random.random()
random.setstate(state)
own = random.Random(3)
twin = copy.deepcopy(own)
print(first == (random.gauss(), random.random()), twin.random() == own.random(), len(state[1]))
explain(
    lambda: random.randrange(0),
    lambda: random.randint(3, 1),
    lambda: random.choice([]),
    lambda: random.sample([1], 2),
    lambda: random.choices("a", [0]),
)
show(
    "refused",
    lambda: random.randrange(1.0),
    lambda: random.sample({1}, 1),
    lambda: random.seed([]),
    lambda: random.shuffle((1, 2)),
    lambda: random.choices([]),
)
show(
    "sum",
    lambda: sum([0.1] * 10),
    lambda: sum([1e100, 1.0, -1e100]),
    lambda: sum([1, 0.1, 2, 0.2]),
    lambda: sum([math.inf, 1.0]),
)


class Three:
    def __index__(self):
        return 3


three = Three()
