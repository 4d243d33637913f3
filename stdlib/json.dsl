"""Reading and writing JSON."""

from _json import parse as _parse, write as _write


class JSONDecodeError(ValueError):
    def __init__(self, msg: str, doc: str, pos: int) -> None:
        self.msg, self.doc, self.pos = msg, doc, pos
        self.lineno = doc.count("\n", 0, pos) + 1
        self.colno = pos - doc.rfind("\n", 0, pos)
        super().__init__(f"{msg}: line {self.lineno} column {self.colno} (char {pos})")


def loads(
    s: str | bytes,
    *,
    object_hook: Callable | None = None,
    object_pairs_hook: Callable | None = None,
    parse_float: Callable | None = None,
    parse_int: Callable | None = None,
    parse_constant: Callable | None = None,
    strict: bool = True,
) -> object:
    if isinstance(s, bytes):
        s = s.decode("utf-8-sig")
    if not isinstance(s, str):
        raise TypeError(f"the JSON object must be str, bytes or bytearray, not {type(s).__name__}")
    if s.startswith("\ufeff"):
        raise JSONDecodeError("Unexpected UTF-8 BOM (decode using utf-8-sig)", s, 0)
    return _parse(s, JSONDecodeError, strict, object_hook, object_pairs_hook, parse_float, parse_int, parse_constant)


def load(fp: IO, **options: object) -> object:
    return loads(fp.read(), **options)


def dumps(
    obj: object,
    *,
    skipkeys: bool = False,
    ensure_ascii: bool = True,
    allow_nan: bool = True,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    default: Callable | None = None,
    sort_keys: bool = False,
) -> str:
    if indent is not None and not isinstance(indent, str):
        indent = " " * indent
    between_items, after_key = separators or (", " if indent is None else ",", ": ")
    return _write(obj, indent, between_items, after_key, default, sort_keys, skipkeys, ensure_ascii, allow_nan)


def dump(obj: object, fp: IO, **options: object) -> None:
    fp.write(dumps(obj, **options))
