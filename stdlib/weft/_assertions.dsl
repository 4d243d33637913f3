"""Assertions that a graph can hold."""

from weft._native import _expect


def _check(condition: bool, message: Callable[[], str] | None = None) -> None:
    """An assertion about sizes that does not break a graph."""
    if not _expect(condition):
        raise RuntimeError("Expected cond to be True, but got False." if message is None else message())
