# Rare but valid syntax, scopes, and the order in which things are evaluated and unwound.
# tolerance: 0
from outcomes import explain, show

log = []


def note(value):
    log.append(value)
    return value


def taken():
    result = log[:]
    log.clear()
    return result


print(0x_fF, 0o17, 0B11, 1_000.0_1e-1_0, 1., .5, 1E3, 00, 1if 1else 2, -9223372036854775808, -2**2,
      2**-1, ~-1, not not 2, - - +1)
print("a" 'b' f"{1}" r"\n" "\101\x41\u00e9\U0001F600\q\
continued", Rb"\x" b"\377\0", u"u", """a"b""c""", '\'', rf"\{1}", F"{{}}{{{1}}}")
width, name, table = 8, "é", {"k": [1, 2]}
print(f"{name!r:>{width}}|{name!a}|{width=}|{ width = :03}|{table["k"][0]}|{f"{f"{width}"}"}|"
      f"{3.14159:{width}.{2}f}|{(lambda: 1)()}|{(w := 2)}|{1,}")
print(f"{'\n'.join('ab')!r}|{width:=^5}|{1 != 2}|{name=}|{name=!s}|{ {1: 2}[1] }|{*table,}|"
      f"{None}|{True:d}|{True}|{width:}|{'a' if w else 'b':>3}", f"""{
    width  # a comment
    + 1}""", f"{w}", f"{w:{'<'}{4}}|", f"{w!r:}", f"")
match = case = type_ = _ = 3; print(match, case, [match][0]);
x = y = [0, 0]
i, x[i] = 1, 5
(a), [b, (c, *d)], *e = 1, (2, "xyz")
[] = () = []
for x[0], *table["rest"] in [(1, 2, 3)]: pass
for a in *"ab", 1: b += 1
print(x, y, a, b, c, d, e, table, (1,)[0:], x[::-1], {(1, 2): 3}[1, 2], {(1, 2): 3}[*(1, 2)], ...)
note(x)[note(0)] += note(10)
note(table)[note("v")] = note(1)
print(taken(), {note(1): note(2), **note({}), note(3): note(4)},
      taken(), note(1) < note(2) < note(0) < note(9), taken())
print(dict(a=note(1), *note([]), **note({"b": 2})),
      taken(), note(0) or note("") or note([]), note(1) and note(2), taken())
print([z := 1, z + 1], [last := n for n in range(3)], last, 1 in [1] in [[1]], 1 is not None,
      2 not in x, (yield_ := 4))
print([lambda: n for n in range(2)][0](), [[n * m for m in range(n)] for n in range(3) if n if n > 1],
      (lambda *a, k=1, **r: (a, k, r))(1, z=2))
del (a), [b, c], x[0], table["v"]
show("deleted", lambda: a, lambda: n, lambda: x)


class Scope:
    size = 2
    doubled = [n * 2 for n in range(size)]
    try:
        hidden = [size for _ in range(1)]
    except NameError as error:
        hidden = str(error)
    width = width + 1
    __secret = 5
    for step in range(2):
        pass
    del step

    class Inner:
        def method(self):
            return __class__.__qualname__, (lambda: 0).__qualname__

    def reveal(self, __given=1):
        self.__mine = __given
        return self.__secret, vars(self)


print(Scope.doubled, Scope.hidden, Scope.width, Scope._Scope__secret, Scope().reveal(),
      Scope.Inner().method(), hasattr(Scope, "step"))


def outer():
    value = 1

    class Local:
        seen = value
        def get(self): return value

    def bump():
        nonlocal value
        global made
        value += 1
        made = value

    bump()
    return Local.seen, Local().get(), made, Local.__qualname__


def unbound():
    try:
        1 / 0
    except ZeroDivisionError as error:
        pass
    return error


def generic[T, *Ts, **P](value: T, *rest: *Ts) -> T: return value


explain(outer, unbound, lambda: generic(1))


class Manager:
    def __init__(self, name, swallow=False):
        self.name, self.swallow = name, swallow

    def __enter__(self):
        return note(self.name), 0

    def __exit__(self, kind, error, traceback):
        note((self.name, kind and kind.__name__, error))
        return self.swallow


def unwinding(how):
    for turn in range(2):
        try:
            with (Manager("a", how == "swallow") as (first, _), Manager("b"),):
                try:
                    if how == "break": break
                    if how == "continue": continue
                    if how in ("return", "override"): return note("result")
                    if how in ("raise", "swallow", "discard"): raise KeyError(turn)
                finally:
                    note("inner")
                    if how == "override": return "overridden"
                    if how == "discard": break
        except (ValueError, KeyError):
            note("caught")
        else:
            note("else")
        finally:
            note("outer")
    else:
        return "ended"


for how in ("break", "continue", "return", "override", "raise", "swallow", "discard"):
    print(how, unwinding(how), taken())


def chained(cause):
    try:
        try:
            raise KeyError(1)
        except KeyError:
            try:
                raise IndexError
            except IndexError:
                pass
            if cause == "again": raise
            raise ValueError(2) from cause
    except Exception as error:
        return error, error.__cause__, error.__context__, error.__suppress_context__


def fails(message):
    assert not message, note(message)


explain(lambda: chained(None), lambda: chained(TypeError), lambda: chained("again"),
        lambda: chained(3), lambda: fails(""), lambda: fails(("t",)))


def worker():
    try:
        received = yield 1
        while True:
            try:
                received = yield received * 2
            except KeyError:
                return "stopped"
    finally:
        note("cleanup")


def delegate():
    note((yield from worker()))
    yield from [7]
    x = yield
    return (yield x, 1), 2


g = delegate()
show("generator", lambda: g.send(1), g.__next__, lambda: g.send(4),
     lambda: g.throw(KeyError), g.__next__, lambda: g.send(0), g.__next__, g.__next__, taken)
g = delegate()
next(g)
del g
print(taken())


def leaks():
    yield next(iter([]))


def selfish():
    yield next(me)


me = selfish()
explain(lambda: list(leaks()), me.__next__, lambda: (n for n in 3))
decorators = [lambda f: (note("applied"), f)[1]]


@decorators[note(0)]
@(lambda f: f.__name__)
def decorated(a=note("default")): ...


print(decorated, taken())
while True:
    if not 1: pass
    elif (
        2
    ) \
            > 1: break
else:
    print("never")


def takes(a, b, /, c, *, d): ...


explain(takes, lambda: takes(1, 2, 3), lambda: takes(1, 2, 3, 4), lambda: takes(1, b=2, c=3, d=4),
        lambda: takes(1, 2, 3, c=1), lambda: takes(1, 2, 3, e=1))
show("unpacked", lambda: takes(*1), lambda: takes(**1), lambda: takes(**{1: 2}),
     lambda: takes(d=1, **{"d": 2}), lambda: [*None], lambda: {**[]})
