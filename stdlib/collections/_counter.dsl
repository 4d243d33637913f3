"""A dict that counts."""


class Counter(dict):
    """Maps each item to its count. An item that it has not seen counts zero."""

    def __init__(self, iterable: Iterable | None = None, /, **counts: int) -> None:
        self.update(iterable, **counts)

    def __missing__(self, key: object) -> int:
        return 0

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def update(self, iterable: Iterable | None = None, /, **counts: int) -> None:
        self._add(iterable, 1)
        self._add(counts, 1)

    def subtract(self, iterable: Iterable | None = None, /, **counts: int) -> None:
        self._add(iterable, -1)
        self._add(counts, -1)

    def _add(self, source: Iterable | None, sign: int) -> None:
        if isinstance(source, dict) and not self and sign == 1:
            dict.update(self, source)
        elif isinstance(source, dict):
            for key, count in list(source.items()):
                self[key] = self.get(key, 0) + sign * count
        elif source is not None:
            for key in source:
                self[key] = self.get(key, 0) + sign

    def most_common(self, n: int | None = None) -> list[tuple[object, int]]:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def elements(self) -> Iterator:
        return (key for key, count in self.items() for _ in range(count))

    def total(self) -> int:
        return sum(self.values())

    def copy(self) -> Counter:
        return type(self)(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict(self.most_common()) or ''})"

    def _combine(self, other: object, rule: Callable[[int, int], int]) -> Counter:
        """Keeps only the positive counts."""
        if not isinstance(other, Counter):
            return NotImplemented
        counts = {key: rule(self[key], other[key]) for key in [*self, *other]}
        return Counter({key: count for key, count in counts.items() if count > 0})

    def _become(self, result: Counter) -> Counter:
        if result is NotImplemented:
            return result
        self.clear()
        dict.update(self, result)
        return self

    def _holds(self, other: object, rule: Callable[[int, int], bool]) -> bool:
        if not isinstance(other, Counter):
            return NotImplemented
        return all([rule(self[key], other[key]) for key in [*self, *other]])

    def __add__(self, other: Counter) -> Counter:
        return self._combine(other, lambda mine, theirs: mine + theirs)

    def __sub__(self, other: Counter) -> Counter:
        return self._combine(other, lambda mine, theirs: mine - theirs)

    def __or__(self, other: Counter) -> Counter:
        return self._combine(other, max)

    def __and__(self, other: Counter) -> Counter:
        return self._combine(other, min)

    def __iadd__(self, other: dict) -> Counter:
        return self._become(self + Counter(other))

    def __isub__(self, other: dict) -> Counter:
        return self._become(self - Counter(other))

    def __ior__(self, other: dict) -> Counter:
        return self._become(self | Counter(other))

    def __iand__(self, other: dict) -> Counter:
        return self._become(self & Counter(other))

    def __pos__(self) -> Counter:
        return self + Counter()

    def __neg__(self) -> Counter:
        return Counter() - self

    def __eq__(self, other: object) -> bool:
        return self._holds(other, lambda mine, theirs: mine == theirs)

    def __ne__(self, other: object) -> bool:
        return not self == other if isinstance(other, Counter) else NotImplemented

    def __le__(self, other: Counter) -> bool:
        return self._holds(other, lambda mine, theirs: mine <= theirs)

    def __ge__(self, other: Counter) -> bool:
        return self._holds(other, lambda mine, theirs: mine >= theirs)

    def __lt__(self, other: Counter) -> bool:
        return self <= other and self != other

    def __gt__(self, other: Counter) -> bool:
        return self >= other and self != other


Counter.__module__ = "collections"
