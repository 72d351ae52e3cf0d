"""The cycles that dates and times pass through, and their features."""

import numpy as np

from lsmachines._numeric.typing import Floats

YEAR = 365.2425
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Days are counted from 1 January 1970, which was a Thursday.
_DAYS_SINCE_MONDAY = 3


def learn_cycles(days: Floats) -> list[str]:
    """Those that vary, and that the dates pass through often enough to tell from a trend."""
    span = np.ptp(days)
    whole_days = np.unique(np.floor(days))
    cycles = []
    if span >= 0.9 * YEAR and np.ptp(days % YEAR) > 7:
        cycles.append("season")
    # Monthly dates fall on every weekday, but say nothing about it.
    if span >= 13 and np.median(np.diff(whole_days)) < 28 and np.ptp(whole_days % 7) > 0:
        cycles.append("weekday")
    if span >= 1 and np.ptp(days % 1) > 0:
        cycles.append("time of day")
    return cycles


def cycle_features(days: Floats, cycle: str) -> Floats:
    """An indicator for each weekday from Monday on, or a point on a circle. A gap is the centre."""
    if cycle == "weekday":
        weekdays = (np.floor(days) + _DAYS_SINCE_MONDAY) % 7
        return np.where(np.isnan(days)[:, None], 1 / 7, weekdays[:, None] == np.arange(7))
    period = YEAR if cycle == "season" else 1
    angle = 2 * np.pi * days / period
    points = np.column_stack([np.sin(angle), np.cos(angle)])
    return np.where(np.isnan(points), 0.0, points)
