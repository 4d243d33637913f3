# The functions of math, at the edges of their domains.
# tolerance: 1e-12
import math

from outcomes import show

UNARY = """sqrt exp log log2 log10 log1p expm1 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
    erf erfc floor ceil trunc fabs isnan isinf isfinite frexp modf degrees radians exp2 factorial isqrt"""
for name in UNARY.split():
    show(name, *[lambda x=x: getattr(math, name)(x) for x in (0, -1, 0.5, 7, 1000.0, math.inf, math.nan, True, "a")])
for name in "pow atan2 hypot fmod copysign log gcd lcm comb perm ldexp isclose remainder".split():
    show(
        name,
        *[
            lambda p=p: getattr(math, name)(*p)
            for p in [(8, 2), (8, 0.5), (0, -1), (0, 0), (1e300, 3), (math.inf, 1), (5, 7)]
        ],
    )
show(
    "many",
    lambda: math.prod([2, 3.0], start=2),
    lambda: math.prod([]),
    lambda: math.fsum([0.1] * 10),
    lambda: math.dist((0, 0), (3, 4)),
    lambda: math.gcd(),
)
show(
    "many",
    lambda: round(math.lgamma(5), 9),
    lambda: round(math.gamma(5), 9),
    lambda: math.isclose(1, 1.1, rel_tol=0.2),
    lambda: math.nextafter(1, 2),
)
