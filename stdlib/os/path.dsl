"""The names of files."""

import _os
from _support import one_step

sep = "/"

# The bits of a file's mode that give its kind, and their values.
_KIND, _FOLDER, _FILE, _LINK = 0o170000, 0o040000, 0o100000, 0o120000


def fspath(path: object) -> str:
    if isinstance(path, str):
        return path
    if not hasattr(path, "__fspath__"):
        raise TypeError(f"expected str or os.PathLike object, not {type(path).__name__}")
    return path.__fspath__()


def isabs(s: str) -> bool:
    return fspath(s).startswith("/")


def join(a: str, *p: str) -> str:
    result = fspath(a)
    for part in p:
        part = fspath(part)
        if part.startswith("/"):
            result = part
        else:
            result += part if not result or result.endswith("/") else "/" + part
    return result


def split(p: str) -> tuple[str, str]:
    folder, slash, last = fspath(p).rpartition("/")
    return folder.rstrip("/") or folder + slash, last


def dirname(p: str) -> str:
    return split(p)[0]


def basename(p: str) -> str:
    return split(p)[1]


def splitext(p: str) -> tuple[str, str]:
    """Leading dots belong to the name."""
    p = fspath(p)
    if "." not in basename(p).lstrip("."):
        return p, ""
    dot = p.rindex(".")
    return p[:dot], p[dot:]


def normpath(path: str) -> str:
    path = fspath(path)
    slashes = len(path) - len(path.lstrip("/"))
    # POSIX leaves the meaning of exactly two leading slashes open, so they stay.
    root = "/" * (slashes if slashes <= 2 else 1)
    parts = []
    for part in path.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", ".") and not (part == ".." and root):
            parts.append(part)
    return root + "/".join(parts) or "."


def abspath(path: str) -> str:
    return normpath(path if isabs(path) else join(_os.getcwd(), path))


@one_step
def realpath(filename: str) -> str:
    """Follows links as far as the path exists."""
    try:
        return _os.resolve(fspath(filename) or ".")
    except OSError:
        folder, last = split(fspath(filename).rstrip("/"))
        if not last:
            raise
        return normpath(join(realpath(folder), last))


@one_step
def relpath(path: str, start: str | None = None) -> str:
    if not fspath(path):
        raise ValueError("no path specified")
    target, origin = [[part for part in abspath(each).split("/") if part] for each in (path, start or ".")]
    while target and origin and target[0] == origin[0]:
        del target[0], origin[0]
    return "/".join([".."] * len(origin) + target) or "."


def expanduser(path: str) -> str:
    first, slash, rest = fspath(path).partition("/")
    home = _os.getenv("HOME") if first == "~" else None
    return fspath(path) if home is None else home.rstrip("/") + slash + rest or "/"


@one_step
def _kind(path: str, follow_links: bool = True) -> int | None:
    try:
        return _os.status(path, follow_links)[0] & _KIND
    except (OSError, ValueError):
        return None


def exists(path: str) -> bool:
    return _kind(path) is not None


def isdir(s: str) -> bool:
    return _kind(s) == _FOLDER


def isfile(path: str) -> bool:
    return _kind(path) == _FILE


def islink(path: str) -> bool:
    return _kind(path, False) == _LINK


def getsize(filename: str) -> int:
    return _os.status(filename)[1]


def getmtime(filename: str) -> float:
    return _os.status(filename)[2]
