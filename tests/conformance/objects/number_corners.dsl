# Corners of int and float: division, rounding, parsing and hashing.
# tolerance: 0


def outcome(fn):
    try:
        return repr(fn())
    except Exception as error:
        return type(error).__name__


def show(label, *cases):
    print(label, *[outcome(case) for case in cases], sep=" | ")


big = 9223372036854775807
inf, nan = float("inf"), float("nan")
for a in (0, 1, -7, 2**53 + 1, big, -big, True, 2.5, -0.0, 1e308, inf):
    for b in (0, 3, -3, 2**53 + 3, big, 0.5, -1e-300, -inf):
        show(
            (a, b), lambda: a / b, lambda: a // b, lambda: a % b, lambda: divmod(a, b), lambda: (a < b, a == b, a >= b)
        )
for x in (0.5, 2.675, -1.5, 25.0, 35.0, 50.0, 50.000001, 499.99, 999.5, 1e22, 5e-324, 1.7e308, inf, nan):
    show(x, *[lambda n=n: round(x, n) for n in (0, 1, 2, 400, -1, -2, -3, -308, -400)])
show(
    "round",
    lambda: round(True),
    lambda: round(25, -1),
    lambda: round(-25, -1),
    lambda: round(big, -30),
    lambda: round(nan),
)
show(
    "power",
    lambda: 2.0**2000,
    lambda: 0.0**-1,
    lambda: (-8) ** 3.0,
    lambda: (-1) ** big,
    lambda: inf**-1,
    lambda: True**True,
)
show(
    "modular",
    lambda: pow(3, -1, 7),
    lambda: pow(2, -1, 4),
    lambda: pow(-3, 5, -7),
    lambda: pow(5, 0, 1),
    lambda: pow(2.0, 1, 3),
)
show(
    "shift", lambda: 0 << 100, lambda: -3 << 4, lambda: big >> 64, lambda: True << 1, lambda: True ^ True, lambda: ~1.0
)
for text in (
    " 1_0 ",
    "_1",
    "1_",
    "+-1",
    "--1",
    "- 1",
    "0x_f",
    "0X1f",
    "0b1",
    "010",
    "0_0",
    "0x",
    "1e3",
    "1_0.0_1e1_0",
    "1._5",
    ".",
    "1e",
):
    show(text, lambda: int(text), lambda: int(text, 0), lambda: int(text, 16), lambda: float(text))
for text in ("1e999", "-1e-999", "iNf", "+nan", "nan(1)", "infinit", "4.9e-324", "1\0", b"12"):
    show(repr(text), lambda: float(text), lambda: int(text))
show(
    "base",
    lambda: int("1", 1),
    lambda: int(1, 10),
    lambda: int("11", base=2),
    lambda: int(),
    lambda: float(),
    lambda: bool(),
)
print([hash(x) for x in (0, -1, 2**61 - 1, 2**61, -big, 0.5, -1.0, 1e300, 1e-300, inf, True, (), (1, 2.5, (3,)))])
show(
    "members", lambda: (0.75).as_integer_ratio(), lambda: (-5).bit_count(), lambda: True.real, lambda: inf.is_integer()
)
show("by name", lambda: (1).__add__(2.0), lambda: (2.0).__rsub__(5), lambda: (1).__lt__(2), lambda: float.__int__(2.7))
show(
    "index",
    lambda: int(three),
    lambda: float(three),
    lambda: "ab" * three,
    lambda: three * [0],
    lambda: "abcd"[three],
    lambda: range(three),
)
show(
    "hex",
    *[x.hex for x in (0.0, -1.5, 0.1, 5e-324, inf)],
    *[lambda t=t: float.fromhex(t) for t in (" -0x1.8p1", "a.8", "inf", "", "0x", "1p9999")],
)
