# Every method of str and bytes, and the three ways to format, on awkward input.
# tolerance: 0
from outcomes import explain, show

samples = [
    "",
    " a b\t\n",
    "Héllo wörld's 2nd",
    "ǆß İ ﬁ ΑΣ",
    "١٢",
    "²",
    "a\r\nb\x0bc\u2028",
    "-42",
    "_x1",
    "😀\x00\x7f\xa0\u200b'\"",
]
for name in """capitalize casefold lower upper swapcase title strip lstrip rstrip split rsplit splitlines expandtabs
        isalnum isalpha isascii isdecimal
        isdigit isidentifier islower isnumeric isprintable isspace istitle isupper encode __repr__ __len__""".split():
    show(name, *[getattr(text, name) for text in samples])
    if hasattr(b"", name):
        show(name, *[getattr(text.encode(), name) for text in samples[:3]])
text = "añb--añb--é"
for name in "find rfind index rindex count startswith endswith".split():
    show(
        name,
        *[
            lambda a=a: getattr(text, name)(*a)
            for a in [
                ("ñ",),
                ("ñ", 2),
                ("ñ", -5, -1),
                ("",),
                ("", 11),
                ("", 12),
                ("a", None, 1),
                (("é", "a"),),
                (1,),
                ("b", 5, 2),
            ]
        ],
    )
for (
    name
) in "split rsplit partition rpartition strip removeprefix removesuffix join replace center ljust rjust zfill".split():
    show(
        name,
        *[
            lambda a=a: getattr(text, name)(*a)
            for a in [
                ("--",),
                ("--", 1),
                ("",),
                ("aé",),
                (None, 0),
                ("", "."),
                ("ñ", "", 1),
                (14,),
                (14, "é"),
                (14, "ab"),
                ([1],),
            ]
        ],
    )
show(
    "more",
    lambda: " a  b c ".split(maxsplit=1),
    lambda: " a  b c ".rsplit(None, 1),
    lambda: "a\nb".splitlines(True),
    lambda: "-1".zfill(4),
    lambda: "ab".center(5, "*"),
)
show(
    "table",
    lambda: text.translate(str.maketrans("añ", "AN", "-")),
    lambda: text.translate({97: "xx", 98: None}),
    lambda: str.maketrans({"a": 1}),
    lambda: "{a}".format_map({"a": 1}),
)
show(
    "items",
    lambda: text[::-2],
    lambda: text[-1],
    lambda: text[11],
    lambda: text * -1,
    lambda: "é" > "z",
    lambda: max(text),
    lambda: ord("😀"),
    lambda: chr(0x110000),
    lambda: ord("ab"),
)
show(
    "bytes",
    lambda: bytes(2),
    lambda: bytes([1, 255]),
    lambda: bytes([256]),
    lambda: bytes("é"),
    lambda: bytes("é", "utf-8"),
    lambda: b"ab".hex(),
    lambda: bytes.fromhex("61 62"),
    lambda: bytes(-1),
)
show(
    "bytes",
    lambda: b"a,b".split(b","),
    lambda: b"a".split(","),
    lambda: b"-".join([b"a", b"b"]),
    lambda: b"abc".find(99),
    lambda: b"a" + "a",
    lambda: str(b"a"),
    lambda: str(b"a", "ascii"),
    lambda: b"%d %s" % (1, b"a"),
)
show(
    "integers",
    lambda: (258).to_bytes(2, "little"),
    lambda: int.from_bytes(b"\xff\xfe", "big", signed=True),
    lambda: (256).to_bytes(1),
    lambda: hex(-255),
    lambda: bin(5),
    lambda: oct(8),
    lambda: ascii("é"),
)
for raw in (b"\xff", b"a\xc3", b"\xe2\x82x", b"\xed\xa0\x80", b"\xf0\x9f\x98"):
    show(
        raw,
        *[lambda e=e: raw.decode("utf-8", e) for e in ("replace", "ignore", "backslashreplace")],
        lambda: raw.decode("latin1"),
    )
    explain(raw.decode)
explain(
    lambda: "aé".encode("ascii"), lambda: "aé".encode("ascii", "replace"), lambda: "\ud800".encode(), lambda: "\ud800"
)

values = [0, -1234567, 0.0, -0.0, 2.5, 1234567.891, 1e-5, 1e16, float("inf"), float("nan"), True, "añb", None, [1]]
SPECS = "|8|<8|^9|=+8|08|é>8|,|_|012,|+| |.0|.2|.0f|#.0f|,.2f|z.1f|10.3e|E|g|.3g|#g|G|.1%|n|d|x|#X|#010b|_b|o|c|s|"
for spec in (SPECS + ".2s|,x|,,|.|q|<08|0=8").split("|"):
    show(repr(spec), *[lambda v=v: format(v, spec) for v in values])
for spec in "%s|%r|%a|%5s|%-5s|%.2s|%d|%i|%+05d|% d|%.3d|%x|%#x|%#o|%f|%08.2f|%-9.1e|%g|%#.3g|%c|%%|%|%q|%ld".split(
    "|"
):
    show(spec, *[lambda v=v: spec % (v,) for v in values])
explain(
    lambda: "%(a)s %(b)03d" % {"a": 1, "b": 2},
    lambda: "%*.*f" % (7, 2, 1.0),
    lambda: "%s %s" % 1,
    lambda: "%s" % (1, 2),
    lambda: "%s" % {},
    lambda: "a" % [],
)
for template in (
    "{}{}",
    "{1}{0}",
    "{}{0}",
    "{k[0]}{k[a]}",
    "{0.real!r:>4}",
    "{:{}}",
    "{{{}}}",
    "{",
    "}",
    "{5}",
    "{z}",
    "{!x}",
    "{0[0]}",
    "{:{k[a]}}",
):
    show(template, lambda: template.format(1, 3, k={0: "zero", "a": 4}))
print(
    [1e15, 1e16, 1e-4, 1e-5, 0.1 + 0.2, 5e-324, 1.7976931348623157e308, 100.0, 123456789012345680.0],
    range(3),
    slice(1, None),
    {1: ()}.items(),
    set(),
    frozenset("a"),
)
print(
    int,
    len,
    type(None),
    [].append.__name__,
    NotImplemented,
    ValueError("a", 1),
    repr(KeyError("k")),
    KeyError("k"),
    OSError(2, "x"),
    type(len),
    enumerate,
)
