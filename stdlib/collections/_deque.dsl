"""A queue with two ends."""


class deque:
    """Keeps its items in a dict under consecutive numbers, so that both ends take constant time."""

    def __init__(self, iterable: Iterable = (), maxlen: int | None = None) -> None:
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        self.maxlen = maxlen
        self._items = {}
        self._first = 0
        self.extend(iterable)

    def append(self, item: object) -> None:
        self._items[self._first + len(self._items)] = item
        if self.maxlen is not None and len(self._items) > self.maxlen:
            self.popleft()

    def appendleft(self, item: object) -> None:
        self._first -= 1
        self._items[self._first] = item
        if self.maxlen is not None and len(self._items) > self.maxlen:
            self.pop()

    def pop(self) -> object:
        if not self._items:
            raise IndexError("pop from an empty deque")
        return self._items.pop(self._first + len(self._items) - 1)

    def popleft(self) -> object:
        if not self._items:
            raise IndexError("pop from an empty deque")
        self._first += 1
        return self._items.pop(self._first - 1)

    def extend(self, iterable: Iterable) -> None:
        for item in iterable:
            self.append(item)

    def clear(self) -> None:
        self._items.clear()

    def copy(self) -> deque:
        return type(self)(self, self.maxlen)

    __copy__ = copy
    __hash__ = None

    def __class_getitem__(cls, parameters: object) -> type:
        return cls

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator:
        return iter([self._items[key] for key in range(self._first, self._first + len(self._items))])

    def __getitem__(self, index: int) -> object:
        return self._items[self._key(index)]

    def __setitem__(self, index: int, item: object) -> None:
        self._items[self._key(index)] = item

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, deque) else NotImplemented

    def __repr__(self) -> str:
        return f"deque({list(self)}{'' if self.maxlen is None else f', maxlen={self.maxlen}'})"

    def _key(self, index: int) -> int:
        if not -len(self._items) <= index < len(self._items):
            raise IndexError("deque index out of range")
        return self._first + index % len(self._items)


deque.__module__ = "collections"
