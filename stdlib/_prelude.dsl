"""The parts of builtins that run a script's code, written in Weft so that a graph break can suspend them.

Each does what its native twin does, with effects in the same order. lang/vm/prelude.h says when they are used.
"""


class End:
    """Stands for the end of an iterator."""


def get_property_or_fall_back(getter: Callable, fallback: Callable, instance: object, name: str) -> object:
    """Reads a property of a class that also has `__getattr__`, which takes over if the getter finds no attribute."""
    try:
        return getter(instance)
    except AttributeError:
        pass
    return fallback(instance, name)


def construct(cls: type, /, *args: object, **kwargs: object) -> object:
    instance = cls.__new__(cls, *args, **kwargs)
    if isinstance(instance, cls):
        result = type(instance).__init__(instance, *args, **kwargs)
        if result is not None:
            raise TypeError(f"__init__() should return None, not '{type(result).__name__}'")
    return instance


def binary_by_methods(
    left: object, right: object, in_place: Callable | None, forward: Callable | None, reflected: Callable | None, symbol: str
) -> object:
    for method, first, second in ((in_place, left, right), (forward, left, right), (reflected, right, left)):
        if method is not None and (result := method(first, second)) is not NotImplemented:
            return result
    raise TypeError(f"unsupported operand type(s) for {symbol}: '{type(left).__name__}' and '{type(right).__name__}'")


def iterate_by_method(method: Callable, iterable: Iterable) -> Iterator:
    iterator = method(iterable)
    if not hasattr(type(iterator), "__next__"):
        raise TypeError(f"iter() returned non-iterator of type '{type(iterator).__name__}'")
    return iterator


def next_by_method(method: Callable, iterator: Iterator, fallback: object) -> object:
    try:
        return method(iterator)
    except StopIteration:
        return fallback


def next_or_stop(iterator: Iterator) -> object:
    item = next(iterator, End)
    if item is End:
        raise StopIteration
    return item


def next_enumerated(enumeration: enumerate, iterator: Iterator, fallback: object) -> object:
    item = next(iterator, End)
    return fallback if item is End else enumeration._number(item)


def next_zipped(iterators: tuple[Iterator, ...], fallback: object) -> object:
    row = ()
    for iterator in iterators:
        item = next(iterator, End)
        if item is End:
            return fallback
        row += (item,)
    return row


def next_mapped(function: Callable, iterators: tuple[Iterator, ...], fallback: object) -> object:
    row = next_zipped(iterators, None)
    try:
        return fallback if row is None else function(*row)
    except StopIteration:
        return fallback


def next_filtered(function: Callable | None, iterator: Iterator, fallback: object) -> object:
    while (item := next(iterator, End)) is not End:
        try:
            verdict = item if function is None else function(item)
        except StopIteration:
            break
        if verdict:
            return item
    return fallback


def to_list(iterable: Iterable) -> list:
    return [item for item in iterable]


def take(iterable: Iterable, count: int) -> list:
    items = []
    for item in iterable:
        items.append(item)
        if len(items) == count:
            break
    return items


def call_on_list(function: Callable, iterable: Iterable) -> object:
    return function([item for item in iterable])


def sorted_items(iterable: Iterable, key: Callable | None, reverse: bool) -> list:
    return sorted([item for item in iterable], key=key, reverse=reverse)


def extend_list(target: list, iterable: Iterable) -> None:
    for item in iterable:
        target.append(item)


def update_dict(target: dict, pairs: Iterator, named: dict) -> None:
    for pair in pairs:
        dict.update(target, (pair,))
    dict.update(target, named)


def sum_items(iterable: Iterable, total: object) -> object:
    """A run of numbers goes to the native `sum` as a whole, since that carries the rounding error along."""
    numbers = []
    for item in iterable:
        if isinstance(item, (int, float)) and isinstance(total, (int, float)):
            numbers.append(item)
        else:
            total = sum(numbers, total) + item
            numbers = []
    return sum(numbers, total)


def product_of(iterable: Iterable, total: object) -> object:
    for item in iterable:
        total = total * item
    return total


def extreme_of(iterable: Iterable, is_least: bool, key: Callable | None, default: object) -> object:
    choose = min if is_least else max
    best = best_rank = End
    for item in iterable:
        if key is None:
            best = item if best is End else choose(best, item)
            continue
        rank = key(item)
        if best is End or (rank < best_rank if is_least else rank > best_rank):
            best, best_rank = item, rank
    if best is not End:
        return best
    return choose(()) if default is End else default


def any_item(iterable: Iterable) -> bool:
    for item in iterable:
        if item:
            return True
    return False


def all_items(iterable: Iterable) -> bool:
    for item in iterable:
        if not item:
            return False
    return True
