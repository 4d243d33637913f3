# Descriptors, hooks, reflected operators, and the attributes of classes, methods and exceptions.
# tolerance: 0


def outcome(fn):
    try:
        return repr(fn())
    except Exception as error:
        return type(error).__name__


def show(label, *cases):
    print(label, *[outcome(case) for case in cases], sep=" | ")


class Doubled:
    def __get__(self, instance, owner):
        return owner.__name__ if instance is None else instance.__dict__["stored"] * 2

    def __set__(self, instance, value):
        instance.__dict__["stored"] = value


class Base:
    """Has a description."""

    doubled = Doubled()

    def __new__(cls, *args):
        return super().__new__(cls)

    @property
    def broken(self):
        """Finds nothing."""
        return None.absent

    @broken.deleter
    def broken(self):
        print("deleting")

    def __getattr__(self, name):
        if name == "broken":
            return "fell back"
        raise AttributeError(name)

    def method(self):
        """Does little."""
        return "base"

    def __add__(self, other):
        return "add"

    def __radd__(self, other):
        return "radd"

    def __lt__(self, other):
        return "lt"

    def __gt__(self, other):
        return "gt"


class Child(Base):
    def __radd__(self, other):
        return "child radd"

    def __class_getitem__(cls, key):
        return cls.__name__, key


class Plain:
    pass


base, child, plain = Base(1), Child(), Plain()
child.doubled = 4
del child.broken
show(
    "descriptors",
    lambda: child.doubled,
    lambda: Child.doubled,
    lambda: child.broken,
    lambda: Base.broken.__doc__,
    lambda: vars(child),
)
show(
    "reflected",
    lambda: base + child,
    lambda: child + base,
    lambda: [] + base,
    lambda: base < child,
    lambda: 1 < base,
    lambda: base <= base,
)
show(
    "classes",
    lambda: Child.__doc__,
    lambda: Child.__mro__,
    lambda: Child.__bases__,
    lambda: Child[1],
    lambda: Plain[1],
    lambda: int.__module__,
)
show(
    "methods",
    lambda: base.method == base.method,
    lambda: base.method == child.method,
    lambda: base.method.__doc__,
    lambda: base.method.__name__,
)
show(
    "methods",
    lambda: base.method.__self__ is base,
    lambda: Base.method.__get__(1)(),
    lambda: len.__call__("ab"),
    lambda: dict.get.__qualname__,
)
show(
    "creating",
    lambda: Plain(1),
    lambda: object(1),
    lambda: object.__new__(dict),
    lambda: type(iter([]))(),
    lambda: object.__init__(plain, 1),
)
show(
    "receivers",
    lambda: list.append((), 1),
    lambda: dict.__len__([]),
    lambda: dict.__new__(list),
    lambda: super(Child, base),
    lambda: list.pop(),
)
show(
    "sealed",
    lambda: setattr(int, "x", 1),
    lambda: setattr(object(), "x", 1),
    lambda: setattr([], "append", 1),
    lambda: delattr(plain, "x"),
)
show(
    "unions",
    lambda: isinstance(None, int | str | None),
    lambda: issubclass(bool, (str, (int,))),
    lambda: isinstance(1, 1),
    lambda: list[int]("a"),
)

seen = []
for turn in range(20):
    setattr(Base, "member" + str(turn), turn)
    seen.append(child.method())
    if turn == 9:
        Child.method = lambda self: "child"
    if turn == 14:
        del Child.method, Base.member0
print("".join(word[0] for word in seen), hasattr(child, "member0"), child.member19)
plain.__dict__["live"] = 1
vars(plain).update(more=2)
print(
    plain.live, plain.more, object.__getattribute__(plain, "live"), "method" in dir(Child), "method" in Base.__dict__
)
plain.__dict__ = {"other": 3}
print(plain.other, hasattr(plain, "live"))

missing = OSError(2, "No such file", "name")
print(
    type(missing).__name__,
    missing.args,
    missing.errno,
    missing.strerror,
    missing.filename,
    missing,
    OSError("x").errno,
)
error = ValueError(1)
error.args, error.__cause__, error.extra = [2, 3], missing, 4
print(repr(error), error.__suppress_context__, error.__dict__, error.__context__, outcome(lambda: ValueError(x=1)))
print(
    StopIteration(5).value,
    StopIteration().value,
    SystemExit().code,
    SystemExit(1, 2).code,
    ImportError("m", name="n").name,
)
