# Values that nest very deeply, or hold themselves, give an error and never a crash.
# tolerance: 0
# native
import copy
import json

from outcomes import show


def nested(wrap):
    value = ()
    for _ in range(30000):
        value = wrap(value)
    return value


for wrap in (lambda x: [x], lambda x: (x,), lambda x: {1: x}):
    a, b = nested(wrap), nested(wrap)
    show(type(a).__name__, lambda: repr(a), lambda: a == b, lambda: json.dumps(a), lambda: copy.deepcopy(a))
show("keys", lambda: hash(nested(lambda x: (x,))), lambda: isinstance(1, nested(lambda x: (x,))))
show("iterators", lambda: next(nested(lambda x: map(abs, x))), lambda: next(nested(lambda x: (y for y in x))))
show("text", lambda: json.loads("[" * 30000), lambda: str(nested(ValueError)))
a, b = [], []
a.append(a)
b.append(b)
show("cycles", lambda: a, lambda: a == b, lambda: a == a, lambda: json.dumps(a), lambda: copy.deepcopy(a))
