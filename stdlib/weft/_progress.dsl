"""A progress bar for loops."""

import os
import sys
import time

_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.1


def progress(iterable: Iterable, desc: str | None = None) -> Iterable:
    """Gives the items of `iterable`, and draws a bar if standard error is a terminal and this is rank 0."""
    if os.getenv("RANK", "0") != "0" or not sys.stderr.isatty():
        return iterable
    return _with_bar(iterable, f"{desc} " if desc else "")


def _with_bar(iterable: Iterable, label: str) -> Iterator:
    try:
        total = len(iterable)
    except TypeError:
        total = None
    start = drawn = time.perf_counter()
    done = 0
    _draw(label + _describe(done, total, 0.0))
    try:
        for item in iterable:
            yield item
            done += 1
            now = time.perf_counter()
            if now - drawn >= _SECONDS_BETWEEN_DRAWINGS:
                drawn = now
                _draw(label + _describe(done, total, now - start))
    finally:
        _draw(label + _describe(done, total, time.perf_counter() - start), "\n")


def _describe(done: int, total: int | None, seconds: float) -> str:
    if not total:
        return f"{done} in {_clock(seconds)}"
    filled = min(_WIDTH, _WIDTH * done // total)
    text = f"[{'#' * filled}{'.' * (_WIDTH - filled)}] {done}/{total} in {_clock(seconds)}"
    return f"{text}, {_clock(seconds * (total - done) / done)} left" if 0 < done < total else text


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02d}"


def _draw(text: str, end: str = "") -> None:
    erase_rest_of_line = "\x1b[K"
    sys.stderr.write("\r" + text + erase_rest_of_line + end)
    sys.stderr.flush()
