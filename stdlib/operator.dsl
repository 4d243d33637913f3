"""Operators as functions."""

import builtins

abs = builtins.abs


def add(a: object, b: object, /) -> object:
    return a + b


def sub(a: object, b: object, /) -> object:
    return a - b


def mul(a: object, b: object, /) -> object:
    return a * b


def matmul(a: object, b: object, /) -> object:
    return a @ b


def truediv(a: object, b: object, /) -> object:
    return a / b


def floordiv(a: object, b: object, /) -> object:
    return a // b


def mod(a: object, b: object, /) -> object:
    return a % b


def pow(a: object, b: object, /) -> object:
    return a ** b


def and_(a: object, b: object, /) -> object:
    return a & b


def or_(a: object, b: object, /) -> object:
    return a | b


def xor(a: object, b: object, /) -> object:
    return a ^ b


def lshift(a: object, b: object, /) -> object:
    return a << b


def rshift(a: object, b: object, /) -> object:
    return a >> b


def eq(a: object, b: object, /) -> object:
    return a == b


def ne(a: object, b: object, /) -> object:
    return a != b


def lt(a: object, b: object, /) -> object:
    return a < b


def le(a: object, b: object, /) -> object:
    return a <= b


def gt(a: object, b: object, /) -> object:
    return a > b


def ge(a: object, b: object, /) -> object:
    return a >= b


def neg(a: object, /) -> object:
    return -a


def invert(a: object, /) -> object:
    return ~a


def not_(a: object, /) -> bool:
    return not a


def getitem(a: object, b: object, /) -> object:
    return a[b]


def contains(a: object, b: object, /) -> bool:
    return b in a


def index(a: object, /) -> int:
    return range(a).stop


def itemgetter(first: object, /, *others: object) -> Callable:
    if not others:
        return lambda source: source[first]
    return lambda source: tuple([source[key] for key in (first, *others)])


def attrgetter(first: str, /, *others: str) -> Callable:
    def follow(source: object, path: str) -> object:
        for name in path.split("."):
            source = getattr(source, name)
        return source

    if not others:
        return lambda source: follow(source, first)
    return lambda source: tuple([follow(source, path) for path in (first, *others)])


def methodcaller(name: str, /, *args: object, **kwargs: object) -> Callable:
    return lambda source: getattr(source, name)(*args, **kwargs)
