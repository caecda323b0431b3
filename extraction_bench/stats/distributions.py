"""Student's t and the beta distribution, which the standard library lacks."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import count
from statistics import NormalDist

_PRECISION = 1e-13


def normal_critical(tail: float) -> float:
    """The value that a standard normal variable exceeds with probability `tail`."""
    return -NormalDist().inv_cdf(tail)


@lru_cache(maxsize=256)
def t_critical(tail: float, freedom: float) -> float:
    """The value that t exceeds with probability `tail` (under 0.5). `freedom` may be fractional."""
    # The tail is convex and t lies beyond the normal value, so Newton's steps rise to the root.
    value = normal_critical(tail)
    while True:
        density = _t_density(value, freedom)
        step = (_t_tail(value, freedom, density) - tail) / density
        value += step
        if step < 1e-9 * value:
            return value


def t_tail(value: float, freedom: float) -> float:
    """The probability that t exceeds `value`, which is not negative."""
    if freedom > 100:
        value = min(value, 10.0)  # the tail is under 1e-16 here, and the series would overflow
    return max(_t_tail(value, freedom, _t_density(value, freedom)), 0.0)


def beta_below(x: float, a: float, b: float) -> float:
    """The beta distribution function, as a power series from the end where it converges sooner."""
    if x > 0.5:
        return 1 - beta_below(1 - x, b, a)
    logarithm = a * math.log(x) + b * math.log1p(-x)
    logarithm += math.lgamma(a + b) - math.lgamma(a + 1) - math.lgamma(b)
    return math.exp(logarithm) * _series(a + b, a + 1, x)


def _t_density(value: float, freedom: float) -> float:
    power = (freedom + 1) / 2
    logarithm = math.lgamma(power) - math.lgamma(freedom / 2)
    logarithm -= power * math.log1p(value * value / freedom)
    return math.exp(logarithm) / math.sqrt(freedom * math.pi)


def _t_tail(value: float, freedom: float, density: float) -> float:
    """The incomplete beta function as a power series, from whichever end converges sooner."""
    share = value * value / (freedom + value * value)
    power = (freedom + 1) / 2
    if share < 0.5:
        return 0.5 - value * density * _series(power, 1.5, share)
    return value * density / freedom * _series(power, freedom / 2 + 1, 1 - share)


def _series(upper: float, lower: float, argument: float) -> float:
    """The hypergeometric function 2F1(upper, 1; lower; argument). Every term is positive."""
    term = total = 1.0
    for index in count():
        term *= argument * (upper + index) / (lower + index)
        total += term
        if term < _PRECISION * total:
            break
    return total
