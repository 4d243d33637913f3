# collections, copy, typing and abc.
# tolerance: 0
import abc
import collections
import copy
import typing
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import *

from outcomes import explain, show

ordered = collections.OrderedDict(a=1, b=2, c=3)
ordered.move_to_end("c", last=False)
O = collections.OrderedDict
show("ordered", lambda: ordered, O, lambda: ordered == O(a=1, b=2, c=3), lambda: ordered != O(c=3, a=1, b=2))
show(
    "ordered",
    lambda: ordered | {"z": 0},
    lambda: ordered.copy().popitem(),
    O().popitem,
    lambda: ordered.move_to_end(1),
)
show(
    "ordered",
    lambda: O.fromkeys("ab"),
    lambda: list(reversed(ordered)),
    lambda: hash(ordered),
    lambda: {**ordered},
    lambda: type(ordered),
)
show(
    "ordered",
    lambda: list(ordered.items()),
    lambda: f"{ordered}",
    lambda: dict(a=1, b=2, c=3) == ordered,
    lambda: ordered.setdefault("a"),
)
show("ordered", ordered.keys, ordered.values, ordered.items, lambda: {"z": 1, "a": 0} | ordered, defaultdict(a=1).keys)
ordered["self"] = ordered
ordered.note = "kept"
twin = copy.deepcopy(ordered)
print(ordered, twin["self"] is twin, twin.note, copy.copy(ordered)["self"] is ordered)

nested = defaultdict(lambda: defaultdict(int))
nested["a"]["b"] += 2
show(
    "default",
    lambda: nested["a"],
    lambda: defaultdict()[1],
    lambda: defaultdict(3),
    lambda: defaultdict(list, {1: [2]}, k=[]),
)
show(
    "default",
    lambda: copy.deepcopy(nested)["z"],
    lambda: nested["a"].copy(),
    lambda: nested["a"] | {1: 1},
    lambda: len(nested),
)

C = collections.Counter
a, b = C("abracadabra"), C(a=1, b=5, z=-1)
show(
    "counter",
    lambda: a,
    C,
    lambda: a + b,
    lambda: a - b,
    lambda: a | b,
    lambda: a & b,
    lambda: +b,
    lambda: -b,
    a.total,
)
show(
    "counter",
    lambda: sorted(b.elements()),
    lambda: a.most_common(0),
    a.most_common,
    lambda: C(a=0) == C(),
    lambda: C("a") < a,
)
show(
    "counter",
    lambda: a + {},
    lambda: a == dict(a),
    lambda: a != dict(a),
    lambda: C(a),
    lambda: C([[1]]),
    lambda: C(3),
    lambda: copy.deepcopy(a),
)
show(
    "counter",
    lambda: C(x % 3 for x in range(8)),
    lambda: max(a, key=a.get),
    lambda: C({"k": 0.5}),
    lambda: type(a),
    lambda: hash(a),
)
same = a
a += b
a.subtract("aa")
del a["missing"]
print(same, a.pop("r"), a.copy())

queue = deque(range(5), maxlen=3)
queue.appendleft(9)
queue[-1] = 7
show(
    "deque",
    lambda: queue,
    lambda: sum(queue),
    lambda: queue[0],
    lambda: queue[3],
    lambda: 7 in queue,
    lambda: list(reversed(queue)),
)
show(
    "deque",
    queue.pop,
    queue.popleft,
    queue.popleft,
    queue.popleft,
    lambda: bool(queue),
    lambda: copy.deepcopy(deque([[1]])),
)

Pair = namedtuple("Pair", "left, right", defaults=[0])


class Span(NamedTuple):
    start: int
    stop: int = 10

    def length(self):
        return self.stop - self.start


pair = Pair(1, right=[2])
show(
    "named",
    lambda: pair,
    lambda: Pair(1) == (1, 0),
    pair._asdict,
    lambda: pair._replace(left=5),
    lambda: Pair._make("ab"),
    lambda: pair[:1],
)
show(
    "named",
    Pair,
    lambda: Pair(1, 2, 3),
    lambda: Pair(1, left=1),
    lambda: setattr(pair, "left", 1),
    lambda: copy.deepcopy(pair),
    lambda: "%s %s" % pair,
)
show(
    "named",
    lambda: Span(3),
    lambda: Span(3).length(),
    lambda: Span._fields,
    lambda: hash(Span(1, 2)) == hash((1, 2)),
    lambda: [*Span(stop=1, start=0)],
)

for kind in (Callable, Hashable, Iterable, Iterator, Mapping, Sequence, List, Tuple):
    print([isinstance(value, kind) for value in (len, [], (), "s", {}, iter([]), 3, (x for x in ()), int)])
T = TypeVar("T")
Batch = Tuple[List[int], Dict[str, Any]]


class Box(Generic[T]):
    pass


class Options(TypedDict, total=False):
    lr: float


show(
    "typing",
    lambda: Batch,
    lambda: Optional[int],
    lambda: cast(int, "x"),
    lambda: TYPE_CHECKING,
    lambda: type(Box[int]()),
    lambda: Options(lr=1),
)
show(
    "typing",
    lambda: isinstance(1, List[int]),
    lambda: typing.Nothing,
    lambda: Callable[[int], None] is None,
    lambda: NewType("Id", int)(3),
)


class Node:
    def __init__(self, *children):
        self.children = list(children)
        self.method = self.describe

    def describe(self):
        return len(self.children)


class Cached(Node):
    def __getstate__(self):
        return {"children": self.children}

    def __setstate__(self, state):
        self.__dict__.update(state, restored=True)


class Own:
    def __copy__(self):
        return "shallow"

    def __deepcopy__(self, memo):
        return ["deep", type(memo)]


class Reduced(Node):
    def __reduce__(self):
        return Node, ([1], 2), {"note": "reduced"}


print(copy.deepcopy(Reduced()).children, copy.copy(Reduced()).note)
leaf = Node()
tree = Node(leaf, leaf, {frozenset([1]): {2}}, (1, "a"), slice(1, [2]))
clone = copy.deepcopy(tree)
print(
    clone.children[0] is clone.children[1],
    clone.children[0] is leaf,
    clone.method.__self__ is clone,
    clone.children[2:],
)
print(clone.children[3] is tree.children[3], copy.copy(tree).children is tree.children, vars(copy.deepcopy(Cached(1))))
cycle = ([],)
cycle[0].append(cycle)
again = copy.deepcopy(cycle)
show(
    "copy",
    lambda: again[0][0] is again,
    lambda: copy.copy(Own()),
    lambda: copy.deepcopy([Own()]),
    lambda: copy.deepcopy(KeyError("k")),
)
show(
    "copy",
    lambda: copy.deepcopy(x for x in ()),
    lambda: copy.copy(abc),
    lambda: copy.deepcopy(Node) is Node,
    lambda: copy.deepcopy(leaf, {id(leaf): 5}),
)


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...

    @property
    @abc.abstractmethod
    def name(self): ...


class Half(Shape):
    name = "half"


class Whole(Half):
    def __init__(self, side):
        self.side = side

    def area(self):
        return self.side**2


explain(Shape, Half, lambda: Whole(3).area())
