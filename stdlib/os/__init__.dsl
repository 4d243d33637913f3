"""Files, folders and the environment."""

import _os
from _os import chdir, cpu_count, fsync, getcwd, getpid, isatty, listdir, mkdir, remove, replace, rmdir, urandom
from _support import one_step
from os import path
from os.path import fspath

name = "posix"
sep, pathsep, linesep, curdir, pardir, devnull = "/", ":", "\n", ".", "..", "/dev/null"
rename, unlink = replace, remove


class _Environ:
    """The process's environment, as a mapping. It keeps no copy, so native code sees the same values."""

    def get(self, key: str, default: object = None) -> object:
        value = _os.getenv(key)
        return default if value is None else value

    def __getitem__(self, key: str) -> str:
        value = _os.getenv(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: str) -> None:
        _os.putenv(key, value)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __contains__(self, key: str) -> bool:
        return _os.getenv(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(_os.variable_names())

    def __len__(self) -> int:
        return len(_os.variable_names())

    def __repr__(self) -> str:
        return f"environ({self.copy()})"

    @one_step
    def copy(self) -> dict[str, str]:
        return {key: self[key] for key in self}

    def keys(self) -> Iterable[str]:
        return self.copy().keys()

    def values(self) -> Iterable[str]:
        return self.copy().values()

    def items(self) -> Iterable[tuple[str, str]]:
        return self.copy().items()

    @one_step
    def pop(self, key: str, *default: object) -> object:
        value = self.get(key, *default) if default else self[key]
        _os.unsetenv(key)
        return value

    @one_step
    def setdefault(self, key: str, value: str) -> str:
        if key not in self:
            self[key] = value
        return self[key]

    @one_step
    def update(self, other: object = (), /, **named: str) -> None:
        for key, value in dict(other, **named).items():
            self[key] = value


environ = _Environ()


def getenv(key: str, default: object = None) -> object:
    return environ.get(key, default)


@one_step
def makedirs(name: str, mode: int = 0o777, exist_ok: bool = False) -> None:
    """Makes a folder, and those above it that are missing."""
    parent, last = path.split(fspath(name).rstrip("/"))
    if parent and not path.exists(parent):
        makedirs(parent, exist_ok=True)
        if last == ".":
            return
    try:
        mkdir(name, mode)
    except OSError:
        if not (exist_ok and path.isdir(name)):
            raise
