"""Effects and their intervals from paired trials. See the chapter "How we test a claim"."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from lsmachines._numeric.typing import Floats

POWER = 0.8
# On normal values, the signed-rank test needs 1/0.955 times as many as the t-test.
RANK_EFFICIENCY = 3 / np.pi
# In simulation the bare correction finds a false effect about 6% of the time at the 5% level.
SAFETY = 1.25
# With fewer trials, bounded values that all have one sign would pass too easily.
LEAST_BOUNDED = 10
# A method that never varies would otherwise have a log ratio of −∞, and could not be averaged.
LARGEST_SPREAD_RATIO = 100
# This far beyond the log ratios, every tanh is exactly ±1, so the roots lie within.
SATURATED = 50


class Effect(NamedTuple):
    """An estimate, its two-sided interval, and the p-value for an effect of zero."""

    estimate: float
    low: float
    high: float
    p: float


def variance_factor(count: int, overlap: float) -> float:
    """The variance of a mean over the trials of one data set, in multiples of their variance s².

    Its splits overlap, so their results are correlated. Nadeau and Bengio's correction adds
    `overlap`, which is the test rows over the training rows, to the usual 1/k.
    """
    return SAFETY * (1 / count + overlap)


def t_effect(values: Floats, factor: float, level: float = 0.05) -> Effect:
    """The mean, whose variance is `factor` times the values'. It is 1/k for independent values."""
    if _is_constant(values):
        return _constant_effect(values, level)
    count = len(values)
    mean = float(np.mean(values))
    error = np.sqrt(factor * np.var(values, ddof=1))
    half_width = float(error * stats.t.isf(level / 2, count - 1))
    p_value = float(2 * stats.t.sf(abs(mean) / error, count - 1))
    return Effect(mean, mean - half_width, mean + half_width, p_value)


def difference_effect(first: Floats, second: Floats, overlap: float, level: float) -> Effect:
    return t_effect(first - second, variance_factor(len(first), overlap), level)


def ratio_effect(first: Floats, second: Floats, overlap: float, level: float) -> Effect:
    """The typical log ratio θ: the one at which tanh((d − θ)/2) has a mean of zero.

    For d = log(x/y), tanh(d/2) is (x − y)/(x + y), so no trial counts for more than 1. The
    interval holds each θ that the corrected t-test on these bounded values does not reject.
    """
    logs = np.log(first / second)
    factor = variance_factor(len(first), overlap)
    if len(logs) < LEAST_BOUNDED or _is_constant(logs):
        return t_effect(logs, factor, level)

    def excess(theta: float, errors: float) -> float:
        bounded = np.tanh((logs - theta) / 2)
        return bounded.mean() - errors * np.sqrt(factor * bounded.var(ddof=1))

    def theta_at(errors: float) -> float:
        """The θ at which the bounded values' mean lies this many standard errors above zero."""
        return optimize.brentq(excess, logs.min() - SATURATED, logs.max() + SATURATED, errors)

    critical = stats.t.isf(level / 2, len(logs) - 1)
    p_value = t_effect(np.tanh(logs / 2), factor).p
    return Effect(theta_at(0), theta_at(critical), theta_at(-critical), p_value)


def rank_effect(values: Floats, level: float = 0.05) -> Effect:
    """The typical one of independent values, by Wilcoxon's signed-rank test.

    The estimate is Hodges and Lehmann's: the median of the means of all pairs. The test rejects a
    centre that has too few of those means on one side, so two of them bound the interval.
    """
    count = len(values)
    first, second = np.triu_indices(count)
    pair_means = np.sort((values[first] + values[second]) / 2)
    deviation = np.sqrt(count * (count + 1) * (2 * count + 1) / 24)
    n_outside = int(np.floor(len(pair_means) / 2 - stats.norm.isf(level / 2) * deviation - 0.5))
    estimate = float(np.median(pair_means))
    if n_outside < 0:
        return Effect(estimate, -np.inf, np.inf, 1.0)
    test = stats.wilcoxon(values, zero_method="zsplit", correction=True, method="approx")
    low, high = pair_means[[n_outside, -1 - n_outside]]
    # With many ties at zero, the test can reject a centre that the interval holds.
    p_value = max(test.pvalue, level) if low <= 0 <= high else test.pvalue
    return Effect(estimate, float(low), float(high), float(p_value))


def rank_power(deviation: float, count: int, margin: float, n_tests: int) -> tuple[float, float]:
    """What `rank_effect` can do at the 5% level, for normal values with this standard deviation.

    Returns the least effect that it finds four times in five among `n_tests`, and the chance that
    its interval lies within the margin if there is no effect.
    """
    error = deviation / np.sqrt(RANK_EFFICIENCY * count)
    least_effect = error * (stats.norm.isf(0.025 / n_tests) + stats.norm.isf(1 - POWER))
    room = margin / error - stats.norm.isf(0.025)
    return float(least_effect), float(max(2 * stats.norm.cdf(room) - 1, 0.0))


def distances_from_median(scores: Floats) -> Floats:
    return abs(scores - np.median(scores))


def spread_effect(first: Floats, second: Floats, overlap: float, level: float) -> Effect:
    """The log ratio of two mean distances from the median, by a paired Brown–Forsythe test.

    The spread is that among one data set's trials. They are independent draws once the set is
    given, so their overlap needs no correction.
    """
    if len(first) < 3:  # two trials lie equally far from their median
        return Effect(0.0, -np.inf, np.inf, 1.0)
    ours = distances_from_median(first)
    theirs = distances_from_median(second)
    # The mean of these is (A − B)/(A + B) = tanh(log(A/B)/2), for the mean distances A and B.
    bounded = (ours - theirs) / ((ours + theirs).mean() or 1.0)
    effect = t_effect(bounded, variance_factor(len(first), 0.0), level)
    within_range = np.clip([effect.estimate, effect.low, effect.high], -1, 1)
    with np.errstate(divide="ignore"):
        estimate, low, high = 2 * np.arctanh(within_range)
    limit = np.log(LARGEST_SPREAD_RATIO)
    estimate = float(np.clip(estimate, -limit, limit))
    return Effect(estimate, min(low, estimate), max(high, estimate), effect.p)


def detectable(effect: Effect, count: int, level: float, n_tests: int) -> float:
    """About the least true effect that would be found four times in five, among `n_tests`."""
    if count < 2:
        return np.inf
    error = (effect.high - effect.low) / 2 / stats.t.isf(level / 2, count - 1)
    critical = stats.t.isf(level / 2 / n_tests, count - 1)
    for_power = stats.t.isf(1 - POWER, count - 1)
    return float(error * (critical + for_power))


def holm(p_values: Floats) -> Floats:
    """Adjust a family of p-values so that rejecting below α errs with probability at most α."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def _is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-9 * abs(np.mean(values)))


def _constant_effect(values: Floats, level: float) -> Effect:
    """Equal values leave t undefined. The sign test still knows that a few prove nothing."""
    value = float(np.mean(values))
    chance = 2.0 ** (1 - len(values))
    half_width = 0.0 if chance < level else np.inf
    return Effect(value, value - half_width, value + half_width, chance if value else 1.0)
