"""Random numbers, in Python's own sequence for a seed. For tensors, use `weft.manual_seed` and `weft.rand`."""

import math
from _os import urandom as _urandom
from _random import Random as _Twister
from _support import one_step

_STATE_VERSION = 3


def _as_count(value: object) -> int:
    """Raises TypeError unless it is an integer."""
    return value if type(value) is int else range(value).stop


class Random:
    """A stream of its own. The module's functions are the methods of one shared instance."""

    def __init__(self, x: object = None) -> None:
        self.seed(x)

    @one_step
    def seed(self, a: int | float | str | bytes | None = None) -> None:
        if not isinstance(a, (int, float, str, bytes, type(None))):
            raise TypeError("The only supported seed types are: None, int, float, str, bytes, and bytearray.")
        self._start()
        self._twister.seed(_urandom(32) if a is None else a.encode() if isinstance(a, str) else a)

    def _start(self) -> None:
        if "_twister" not in self.__dict__:
            self._twister = _Twister()
            # These two are called most, so they skip this class.
            self.random = self._twister.random
            self.getrandbits = self._twister.getrandbits
        self.gauss_next = None

    @one_step
    def getstate(self) -> tuple:
        return _STATE_VERSION, self._twister.getstate(), self.gauss_next

    @one_step
    def setstate(self, state: tuple) -> None:
        version, words, spare = state
        if version != _STATE_VERSION:
            raise ValueError(f"state with version {version} passed to Random.setstate() of version {_STATE_VERSION}")
        self._start()
        self._twister.setstate(words)
        self.gauss_next = spare

    __getstate__, __setstate__ = getstate, setstate

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None and step != 1:
            raise TypeError("Missing a non-None stop argument")
        if step == 0:
            raise ValueError("zero step for randrange()")
        choices = range(start) if stop is None else range(start, stop, step)
        if not choices:
            raise ValueError("empty range for randrange()" if stop is None else f"empty range in rand{choices}")
        return choices.start + choices.step * self._twister.randrange(len(choices))

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence) -> object:
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._twister.randrange(len(seq))]

    @one_step
    def shuffle(self, x: list) -> None:
        below = self._twister.randrange
        for last in range(len(x) - 1, 0, -1):
            other = below(last + 1)
            x[last], x[other] = x[other], x[last]

    @one_step
    def sample(self, population: Sequence, k: int, *, counts: Iterable[int] | None = None) -> list:
        if not isinstance(population, (list, tuple, range, str, bytes)):
            raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
        if counts is None:
            return [population[index] for index in self._distinct(len(population), _as_count(k))]
        bounds = _running_totals(counts)
        if len(bounds) != len(population):
            raise ValueError("The number of counts does not match the population")
        return [population[_first_above(bounds, draw)] for draw in self._distinct(bounds[-1], _as_count(k))]

    def _distinct(self, size: int, count: int) -> list[int]:
        if not 0 <= count <= size:
            raise ValueError("Sample larger than population or is negative")
        below = self._twister.randrange
        # Python changes its method at this size, and the sequence depends on the method.
        if size > 21 + (4 ** math.ceil(math.log(count * 3, 4)) if count > 5 else 0):
            drawn = {}
            while len(drawn) < count:
                drawn[below(size)] = None
            return list(drawn)
        pool, drawn = list(range(size)), []
        for left in range(size, size - count, -1):
            index = below(left)
            drawn.append(pool[index])
            pool[index] = pool[left - 1]
        return drawn

    @one_step
    def choices(
        self, population: Sequence, weights: Iterable | None = None, *, cum_weights: Sequence | None = None, k: int = 1
    ) -> list:
        if weights is None and cum_weights is None:
            return [population[math.floor(self.random() * len(population))] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        bounds = cum_weights if weights is None else _running_totals(weights)
        if len(bounds) != len(population):
            raise ValueError("The number of weights does not match the population")
        total = bounds[-1] + 0.0
        if not 0 < total < math.inf:
            raise ValueError("Total of weights must be " + ("greater than zero" if total <= 0 else "finite"))
        return [population[_first_above(bounds, self.random() * total)] for _ in range(k)]

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    @one_step
    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """By the Box-Muller transform, which gives two numbers at a time."""
        normal, self.gauss_next = self.gauss_next, None
        if normal is None:
            angle = self.random() * math.tau
            radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
            normal, self.gauss_next = math.cos(angle) * radius, math.sin(angle) * radius
        return mu + normal * sigma

    @one_step
    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """By Kinderman and Monahan's ratio of uniforms."""
        while True:
            numerator, denominator = self.random() - 0.5, 1.0 - self.random()
            normal = 4 * math.exp(-0.5) / math.sqrt(2.0) * numerator / denominator
            if normal * normal / 4.0 <= -math.log(denominator):
                return mu + normal * sigma

    def lognormvariate(self, mu: float, sigma: float) -> float:
        return math.exp(self.normalvariate(mu, sigma))

    @one_step
    def expovariate(self, lambd: float = 1.0) -> float:
        return -math.log(1.0 - self.random()) / lambd


def _running_totals(weights: Iterable[float]) -> list[float]:
    total = 0
    return [total := total + weight for weight in weights]


def _first_above(bounds: Sequence[float], draw: float) -> int:
    """Or the last position, where rounding has left none above."""
    low, high = 0, len(bounds) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if draw < bounds[middle] else (middle + 1, high)
    return low


_shared = Random()
seed, getstate, setstate = _shared.seed, _shared.getstate, _shared.setstate
random, getrandbits, uniform = _shared.random, _shared.getrandbits, _shared.uniform
randrange, randint, choice, choices = _shared.randrange, _shared.randint, _shared.choice, _shared.choices
shuffle, sample, gauss, normalvariate = _shared.shuffle, _shared.sample, _shared.gauss, _shared.normalvariate
lognormvariate, expovariate = _shared.lognormvariate, _shared.expovariate
