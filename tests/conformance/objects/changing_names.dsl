# One instruction runs again after what its name stands for has changed, and `+=` never changes a shared string.
# tolerance: 0
from outcomes import outcome


class Base:
    size = 1

    def method(self):
        return "base"


class Child(Base):
    pass


def read(thing):
    return [outcome(case) for case in (lambda: thing.size, lambda: thing.method(), lambda: len("ab"))]


def write(thing, value):
    thing.size = value
    return vars(thing)


thing = Child()
for change in (
    lambda: None,
    lambda: setattr(Base, "size", property(lambda self: "property", lambda self, value: None)),
    lambda: setattr(Child, "size", None),
    lambda: setattr(Base, "method", staticmethod(lambda: "static")),
    lambda: setattr(Child, "method", lambda self: "child"),
    lambda: setattr(thing, "method", lambda: "own"),
    lambda: setattr(thing, "__dict__", {"other": 0, "size": "moved"}),
    lambda: globals().update(len=lambda text: "shadowed"),
    lambda: globals().pop("len"),
    lambda: setattr(Base, "__setattr__", lambda self, name, value: None),
    lambda: delattr(Base, "__setattr__"),
    lambda: delattr(thing, "size"),
):
    change()
    print(read(thing), list(write(thing, 2)), read(Base()), write(Child(), 3))


def build():
    text, kept = "é" * 40, []
    for piece in "abc":
        table = {text: text[35]}
        text += piece
        kept.append(table)
        text += piece
        other = text + "!"
        print(len(text), text[-1], hash(text) == hash(other[:-1]), len(list(table)[0]))
        text += piece
    return text[40:]


whole = "a" * 3
alias = whole
whole += "b"
whole += whole
print(build(), whole, alias)
