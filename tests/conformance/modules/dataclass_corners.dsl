# dataclasses: every option, inheritance, and the wording of wrong calls.
# tolerance: 0
import copy
import inspect
from collections import OrderedDict
from dataclasses import KW_ONLY, MISSING, FrozenInstanceError, InitVar, asdict, astuple, dataclass, field, fields
from dataclasses import is_dataclass, replace
from typing import ClassVar

from outcomes import explain, show


@dataclass(order=True)
class Job:
    priority: int
    name: str = field(compare=False)
    seed: InitVar[int] = 0
    total: ClassVar[int] = 7
    _: KW_ONLY
    retries: int
    tags: list = field(default_factory=list, metadata={"help": "labels"})
    state: str = field(init=False, default="new")

    def __post_init__(self, seed):
        self.key = seed * 2


job = Job(1, "a", 4, retries=2)
print(
    job,
    vars(job)["key"],
    Job.total,
    [f.name for f in fields(Job)],
    fields(Job)[3].metadata["help"],
    list(inspect.signature(Job).parameters),
)
show(
    "order",
    lambda: job < Job(2, "", retries=0),
    lambda: job == Job(1, "b", retries=2),
    lambda: job < 3,
    lambda: job >= job,
    lambda: job != 1,
)
show(
    "fields",
    lambda: fields(Job)[0].default is MISSING,
    lambda: hasattr(Job, "name"),
    lambda: Job.state,
    lambda: hasattr(Job, "tags"),
    lambda: fields(3),
)
explain(
    Job,
    lambda: Job(1),
    lambda: Job(1, "a"),
    lambda: Job(1, "a", priority=1),
    lambda: Job(1, "a", retries=1, state="x"),
)
explain(
    lambda: replace(job, state="x"),
    lambda: replace(job, retries=5),
    lambda: replace(Job),
    lambda: asdict(Job),
    lambda: astuple(job),
)
job.tags.append(job)
print(job, is_dataclass(job), is_dataclass(Job), is_dataclass(3))


@dataclass(frozen=True)
class Point:
    x: float
    y: float = 0.0


@dataclass(frozen=True)
class Path(Point):
    parts: tuple = ()
    x: float = 1.0


class Plain(Point):
    pass


path = Path(parts=(Point(1), [Point(2)], OrderedDict(k=Point(3))))
print(
    path,
    asdict(path),
    asdict(Point(1), dict_factory=list),
    copy.deepcopy(path) == path,
    hash(Point(1, 2)) == hash((1, 2)),
)
explain(
    lambda: setattr(path, "z", 1),
    lambda: delattr(path, "x"),
    lambda: setattr(Plain(1), "z", 1),
    lambda: setattr(Plain(1), "x", 1),
)
print(issubclass(FrozenInstanceError, AttributeError), Plain(2), Plain(2) == Point(2))


def mutable_default():
    @dataclass
    class Bad:
        items: list = []


def wrong_order():
    @dataclass
    class Bad:
        a: int = 1
        b: int


def thawed():
    @dataclass
    class Bad(Point):
        pass


def unannotated():
    @dataclass
    class Bad:
        a = field()


explain(mutable_default, wrong_order, thawed, unannotated, lambda: field(default=1, default_factory=int))


@dataclass(eq=False, repr=False)
class Identity:
    a: int = 0


@dataclass(unsafe_hash=True, slots=True)
class Hashed:
    a: int = 0

    def __repr__(self):
        return "own"


@dataclass
class Custom:
    a: int

    def __init__(self):
        self.a = 5

    def __hash__(self):
        return 3


show(
    "options",
    lambda: Identity() == Identity(),
    lambda: len({Identity(), Identity()}),
    lambda: {Hashed(), Hashed()},
    lambda: setattr(Hashed(), "b", 1),
)
show("options", Custom, lambda: hash(Custom()), lambda: Custom() == Custom())
