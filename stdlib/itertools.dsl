"""Building blocks for loops. Each checks its arguments at the call, and not at the first item."""

_NOTHING = object()


def _flatten(iterables: Iterable[Iterable]) -> Iterator:
    for iterable in iterables:
        for item in iterable:
            yield item


def chain(*iterables: Iterable) -> Iterator:
    return _flatten(iterables)


chain.from_iterable = _flatten


def count(start: float = 0, step: float = 1) -> Iterator[float]:
    def numbers(number: float) -> Iterator[float]:
        while True:
            yield number
            number = number + step

    if not hasattr(start, "__float__") or not hasattr(step, "__float__"):
        raise TypeError("a number is required")
    return numbers(start)


def cycle(iterable: Iterable, /) -> Iterator:
    def rounds(first_round: Iterator) -> Iterator:
        seen = []
        for item in first_round:
            seen.append(item)
            yield item
        while seen:
            for item in seen:
                yield item

    return rounds(iter(iterable))


def repeat(object: object, times: int | None = None) -> Iterator:
    return (object for _ in (count() if times is None else range(times)))


def islice(iterable: Iterable, /, *bounds: int | None) -> Iterator:
    def picked(iterator: Iterator, wanted: int, stop: int | None, step: int) -> Iterator:
        # Whatever lies before `start` is used up even where nothing is picked.
        position, end = 0, None if stop is None else max(wanted, stop)
        while position != end:
            item = next(iterator, _NOTHING)
            if item is _NOTHING:
                return
            if position == wanted:
                yield item
                wanted += step
            position += 1

    span = slice(*bounds)
    for bound in (span.start, span.stop, span.step):
        if bound is not None and (not isinstance(bound, int) or bound < 0):
            raise ValueError("Indices for islice() must be None or an integer: 0 <= x <= sys.maxsize.")
    if span.step == 0:
        raise ValueError("Step for islice() must be a positive integer or None.")
    return picked(iter(iterable), span.start or 0, span.stop, span.step or 1)


def product(*iterables: Iterable, repeat: int = 1) -> Iterator[tuple]:
    def extend(rows: Iterable[tuple], pool: tuple) -> Iterator[tuple]:
        return (row + (item,) for row in rows for item in pool)

    if repeat < 0:
        raise ValueError("repeat argument cannot be negative")
    pools = [tuple(iterable) for iterable in iterables] * repeat
    rows = iter([()] if all(pools) else [])
    for pool in pools:
        rows = extend(rows, pool)
    return rows


def _selections(pool: tuple, size: int, in_order: bool) -> Iterator[tuple]:
    if size < 0:
        raise ValueError("r must be non-negative")
    if size == 0:
        return iter([()])
    return (
        (pool[index],) + rest
        for index in range(len(pool) if size <= len(pool) else 0)
        for rest in _selections((() if in_order else pool[:index]) + pool[index + 1 :], size - 1, in_order)
    )


def combinations(iterable: Iterable, r: int) -> Iterator[tuple]:
    return _selections(tuple(iterable), r, True)


def permutations(iterable: Iterable, r: int | None = None) -> Iterator[tuple]:
    pool = tuple(iterable)
    return _selections(pool, len(pool) if r is None else r, False)


def accumulate(iterable: Iterable, func: Callable | None = None, *, initial: object = None) -> Iterator:
    def totals(items: Iterator) -> Iterator:
        total = _NOTHING
        for item in items:
            total = item if total is _NOTHING else total + item if func is None else func(total, item)
            yield total

    return totals(iter(iterable) if initial is None else chain([initial], iterable))


def pairwise(iterable: Iterable, /) -> Iterator[tuple]:
    def pairs(items: Iterator) -> Iterator[tuple]:
        previous = next(items, None)
        for item in items:
            yield previous, item
            previous = item

    return pairs(iter(iterable))


def batched(iterable: Iterable, n: int) -> Iterator[tuple]:
    if n < 1:
        raise ValueError("n must be at least one")
    items = iter(iterable)
    return iter(lambda: tuple(islice(items, n)), ())


def starmap(function: Callable, iterable: Iterable, /) -> Iterator:
    return (function(*arguments) for arguments in iterable)


def zip_longest(*iterables: Iterable, fillvalue: object = None) -> Iterator[tuple]:
    def rows(iterators: list[Iterator]) -> Iterator[tuple]:
        while True:
            row = [next(iterator, _NOTHING) for iterator in iterators]
            if all([item is _NOTHING for item in row]):
                return
            yield tuple([fillvalue if item is _NOTHING else item for item in row])

    return rows([iter(iterable) for iterable in iterables])
