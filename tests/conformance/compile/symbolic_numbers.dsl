# Arithmetic on numbers that change between calls, or come from tensor data, keeps Python's values, classes and errors.
import math

import weft
from support import NATIVE, fill, show


def outcome(fn, *args):
    try:
        return fn(*args)
    except (ArithmeticError, ValueError, IndexError) as error:
        return type(error).__name__


def sweep(name, fn, values, most):
    compiled = weft.compile(fn, fullgraph=True)
    for value in values:
        show(f"{name} {value}", outcome(compiled, fill(3), value))
    if NATIVE:
        assert weft.stats(compiled).compiles <= most, (name, weft.stats(compiled))


sweep("divmod", lambda x, n: (x * abs(n), divmod(n, 3), divmod(7, n), n / 4), [1, 2, -7, 9, 0, 4], 3)
sweep("power", lambda x, n: (x * 2**n, 2**n, n**2), [1, 2, 3, -1, -2, 4], 3)
sweep("bits", lambda x, n: (x + n, 1 << n, n >> 1, n & 3, n | 8, n ^ 5, ~n), [1, 2, 3, 62, -1], 3)
sweep("floats", lambda x, f: (x * f, f != f, -f, f // 0.5, f % 0.75, min(f, 1.0)), [1.0, 2.5, -0.0, -3.25], 2)
sweep("specials", lambda x, f: (x * f, math.isnan(f), math.isinf(f), math.isfinite(f)), [1.0, 2.0, math.nan, -math.inf], 2)
sweep("rounding", lambda x, f: (x * f, int(f), round(f), math.floor(f), math.ceil(f)), [0.5, 1.5, 2.5, -2.7, math.inf], 3)
sweep("domain", lambda x, f: x * math.sqrt(f) + math.log(f), [1.0, 2.0, -1.0, 0.0, 9.0], 4)
sweep("no op", lambda x, n: (x * math.atan2(math.log1p(n) + 1, n), round(0.9**n, 3)), [*range(10), -1, 11], 3)
sweep("class", lambda x, n: (x * n, type(n).__name__, n == 3), [1, 2, 3, 3.0, True], 4)
sweep("member", lambda x, n: x + (n in [1, 3]), list(range(12)), 4)

from_data = [weft.tensor(v) for v in (4.0, 0.25, -1.0, 0.0, 9.0)]
sweep("data", lambda x, t: (x * math.sqrt(t.item()), 1 / t.item(), int(t * 3), max(t.item(), 1.0)), from_data, 1)
sweep("rare", lambda x, t: (x * math.atan(t.item()), math.atan2(t.item(), 2), math.log1p(t.item())), from_data, 1)
sweep("poles", lambda x, t: (x * math.gamma(t.item()), math.lgamma(t.item()), math.fmod(7, t.item())), from_data, 1)
digits = [weft.tensor(v, dtype=weft.float64) for v in (2.675, 0.125, -0.001, 1e300, math.inf)]
sweep("digits", lambda x, t: (x + 1, round(t.item(), 2), round(t.item(), 0), round((t > 0).sum().item(), 1)), digits, 1)
diverged = [weft.tensor(v) for v in (1.0, math.inf, math.nan)]
sweep("diverged", lambda x, t: (math.exp(t.item()), math.sqrt(t.item()), t.item() ** 2, round(t.item(), 3)), diverged, 1)
if NATIVE:
    # Such a loss is no error, so it does not send the call to the interpreter.
    perplexity = weft.compile(lambda t: round(math.exp((t * 2).item()), 3), fullgraph=True)
    assert math.isnan(perplexity(weft.tensor(math.nan))) and weft.stats(perplexity).graphs == 1
