"""Warnings go to standard error, once for each place and text unless a filter says otherwise."""

import sys
from _support import one_step, user_location

_ACTIONS = ("default", "always", "once", "module", "ignore", "error")

filters = []
_shown = set()
_log = None


class WarningMessage:
    """What `catch_warnings(record=True)` collects."""

    def __init__(self, message: Warning, filename: str, lineno: int) -> None:
        self.message = message
        self.category = type(message)
        self.filename = filename
        self.lineno = lineno


@one_step
def warn(message: str | Warning, category: type | None = None, stacklevel: int = 1) -> None:
    """`stacklevel` counts only frames outside the standard library."""
    if category is not None and not issubclass(category, Warning):
        raise TypeError(f"category must be a Warning subclass, not '{category.__name__}'")
    warning = message if isinstance(message, Warning) else (category or UserWarning)(message)
    text = str(warning)
    fitting = [action for action, pieces, kind in filters if isinstance(warning, kind) and _matches(pieces, text)]
    action = fitting[0] if fitting else "default"
    if action == "error":
        raise warning
    file, line = user_location(stacklevel)
    key = (text, type(warning), action == "once" or file, action == "default" and line)
    if action == "ignore" or (action != "always" and key in _shown):
        return
    _shown.add(key)
    if _log is None:
        print(f"{file}:{line}: {type(warning).__name__}: {text}", file=sys.stderr)
    else:
        _log.append(WarningMessage(warning, file, line))


def _matches(pieces: list[str], text: str) -> bool:
    rest = text.lower()
    if not rest.startswith(pieces[0]):
        return False
    for piece in pieces:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return True


def filterwarnings(action: str, message: str = "", category: type = Warning, *, append: bool = False) -> None:
    """`message` is how the text starts. Of regular expressions, it may use only `.*`."""
    if action not in _ACTIONS:
        raise ValueError(f"invalid action: {action!r}")
    pieces = message.lower().split(".*")
    if any([character in "\\^$*+?{}[]|()" for character in "".join(pieces)]):
        raise NotImplementedError("Weft lacks regular expressions other than .* in filterwarnings")
    filters.insert(len(filters) if append else 0, (action, pieces, category))
    _shown.clear()


def simplefilter(action: str, category: type = Warning, *, append: bool = False) -> None:
    filterwarnings(action, "", category, append=append)


def resetwarnings() -> None:
    filters.clear()


class catch_warnings:
    """Restores the filters at its end. With `record`, it gives a list that collects the warnings."""

    def __init__(self, *, record: bool = False) -> None:
        self._record = record

    def __enter__(self) -> list[WarningMessage] | None:
        global _log
        self._outer = list(filters), _log
        _shown.clear()
        if self._record:
            _log = []
        return _log if self._record else None

    def __exit__(self, *details: object) -> None:
        global _log
        filters[:], _log = self._outer
