# functools, itertools, operator, contextlib, inspect and warnings.
# tolerance: 0
import contextlib
import functools
import inspect
import itertools as it
import operator
import warnings
from dataclasses import dataclass, field
from functools import partial, reduce, wraps

from outcomes import show


def full(a, b=2, /, c=3, *rest, d, e=5, **named):
    """First line.

    Second line.
    """
    return a, b, c, rest, d, e, named


def logged(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


full.tag = 1
wrapped = logged(logged(full))
print(wrapped.__name__, wrapped.__qualname__, wrapped.__module__, wrapped.tag, wrapped.__wrapped__.__wrapped__ is full)
print(logged(len).__name__, logged(partial(full)).__name__, repr(inspect.getdoc(wrapped)))
bound = partial(partial(full, 1, d=4), 7, e=0)
show(
    "partial",
    bound,
    lambda: bound(8, 9, d=1, z=2),
    lambda: (bound.args, bound.keywords),
    lambda: partial(3),
    lambda: partial(max, 1),
)
show(
    "reduce",
    lambda: reduce(operator.mul, range(1, 6)),
    lambda: reduce(max, []),
    lambda: reduce(max, [], None),
    lambda: reduce(max, 3),
)
calls = []


@functools.lru_cache(maxsize=2)
def square(n):
    calls.append(n)
    return n * n


print([square(n) for n in (1, 2, 1, 3, 2, 1)], calls, square.__name__)


class Layer:
    def __init__(self, width, bias=True):
        pass

    def __call__(self, x, *, mask=None):
        pass

    @classmethod
    def build(cls, name):
        pass

    @staticmethod
    def helper(x):
        pass

    @functools.cached_property
    def table(self):
        calls.clear()
        return []


class Empty:
    pass


def captured(x, *, y=1):
    z = 2
    return lambda: x + y + z


layer = Layer(1)
for target in (
    full,
    wrapped,
    bound,
    partial(full, c=1),
    Layer,
    layer,
    Layer.build,
    layer.helper,
    Layer.__call__,
    Empty,
    captured,
    lambda: 0,
):
    print(inspect.signature(target))
parameters = inspect.signature(full).parameters
print(
    [(p.name, str(p.kind), p.default is p.empty) for p in parameters.values()],
    parameters["e"],
    repr(parameters["rest"]),
)
show(
    "inspect",
    lambda: inspect.signature(3),
    lambda: "key" in inspect.signature(sorted).parameters,
    lambda: layer.table is layer.table,
)
show(
    "inspect",
    lambda: inspect.isclass(Layer),
    lambda: inspect.ismethod(layer.build),
    lambda: inspect.isgeneratorfunction(full),
)


def bind(function, *args, **kwargs):
    arguments = inspect.signature(function).bind(*args, **kwargs)
    before = dict(arguments.arguments)
    arguments.apply_defaults()
    return before, arguments.arguments


show(
    "bind",
    lambda: bind(full, 1, d=2, a=3),
    lambda: bind(full, 1, 2, 3, 4, d=5),
    lambda: bind(full, 1),
    lambda: bind(full, 1, 2, 3, c=1, d=1),
)
show("bind", lambda: bind(captured, 1, 2), lambda: bind(captured, x=1, z=2))
print("full" in dir(), vars() is globals(), locals()["calls"] is calls)

source = iter(range(20))
show(
    "islice",
    *[
        lambda b=b: list(it.islice(source, *b))
        for b in [(2,), (1, 4), (3, 1), (0,), (1, 6, 3), (None, 2), (-1,), (0, 1, 0), (), (2, None)]
    ],
)
show(
    "chain",
    lambda: list(it.chain("ab", [], (1,))),
    lambda: list(it.chain.from_iterable(["ab", "c"])),
    lambda: list(it.chain([1], 2)),
)
show(
    "count",
    lambda: list(zip(it.count(), "ab")),
    lambda: list(it.islice(it.count(1.5, -1), 3)),
    lambda: it.count("a"),
    lambda: next(it.count(step=2)),
)
show("cycle", lambda: list(it.islice(it.cycle(x for x in "ab"), 5)), lambda: list(it.cycle([])), lambda: it.cycle(3))
show(
    "product",
    lambda: list(it.product("ab", range(2))),
    lambda: list(it.product()),
    lambda: list(it.product("a", [])),
    lambda: list(it.product([0, 1], repeat=2)),
)
show(
    "select",
    lambda: list(it.combinations(range(4), 3)),
    lambda: list(it.permutations("abc")),
    lambda: list(it.combinations("a", 2)),
)
show(
    "others",
    lambda: list(it.accumulate([1, 2, 3])),
    lambda: list(it.accumulate([1, 3], max, initial=2)),
    lambda: list(it.pairwise("abc")),
)
show(
    "others",
    lambda: list(it.batched("abcde", 2)),
    lambda: list(it.zip_longest("ab", "c")),
    lambda: list(it.repeat(0, 2)),
    lambda: list(it.starmap(pow, [(2, 3)])),
)
show(
    "operator",
    lambda: operator.itemgetter(1, 0)("ab"),
    lambda: operator.attrgetter("__class__.__name__")(1),
    lambda: operator.index(True),
    lambda: operator.index(1.0),
)


@contextlib.contextmanager
def guard(name, swallow=(), replace=False):
    print("enter", name)
    try:
        yield name
    except swallow as error:
        if replace:
            raise KeyError("replaced") from error
    finally:
        print("leave", name)


def inside(manager, error=None):
    with manager as value:
        if error:
            raise error
        return value
    return "swallowed"


@contextlib.contextmanager
def yields(count):
    for _ in range(count):
        yield


@guard("decorator")
def decorated():
    return 1


show(
    "with",
    lambda: inside(guard("a")),
    lambda: inside(guard("b"), ValueError()),
    lambda: inside(guard("c", ValueError), ValueError()),
)
show(
    "with",
    lambda: inside(guard("d", ValueError, True), ValueError()),
    lambda: inside(guard("e"), StopIteration()),
    decorated,
    decorated,
)
show(
    "with",
    lambda: inside(yields(0)),
    lambda: inside(yields(2)),
    lambda: inside(contextlib.nullcontext(4)),
    lambda: guard.__name__,
)
show(
    "with",
    lambda: inside(contextlib.suppress(LookupError), KeyError()),
    lambda: inside(contextlib.suppress(), KeyError()),
)
with contextlib.ExitStack() as stack:
    stack.enter_context(guard("outer", KeyError))
    stack.callback(print, "callback")
    stack.enter_context(guard("inner", ValueError, True))
    raise ValueError

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("default")
    warnings.filterwarnings("ignore", message="quiet.*please")
    warnings.simplefilter("error", RuntimeWarning)
    for text in ("once", "once", "Quiet now, please", "other"):
        warnings.warn(text)
    show("warn", lambda: warnings.warn("loud", RuntimeWarning), lambda: warnings.warn("x", int))
print([(str(entry.message), entry.category.__name__, entry.lineno) for entry in caught])
