"""Effects and verdicts as the book's tables, figures and words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from replication.display import COLOURS, show_table, signed
from replication.labels import label, plot_label
from replication.verdicts.comparisons import (
    BETTER,
    EQUAL,
    INCONCLUSIVE,
    NO_DIFFERENCE,
    TOO_FEW,
    UNCLEAR,
    WORSE,
    Comparison,
    Measure,
)

MARKS = {BETTER: "**{}**\u00a0▲", WORSE: "**{}**\u00a0▼", EQUAL: "{}\u00a0≈", UNCLEAR: "{}"}
KEY = (
    "▲ marks a clear win and ▼ a clear loss, after Holm's adjustment. ≈ marks an interval that "
    "lies within the margin of no practical difference."
)
# The exponential of a larger number would soon overflow.
LARGEST_LOG = 700


def ratio(value: float) -> str:
    if value >= 1e100:
        return "∞"
    if value <= 1e-100:
        return "0"
    if value >= 1e5 or value < 1e-3:
        return f"{value:.0e}"
    if value >= 10:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def amount(value: float, measure: Measure) -> str:
    """An effect in the measure's own terms: a ratio, or a difference in points."""
    if measure.is_ratio:
        return ratio(np.exp(min(value, LARGEST_LOG)))
    return signed(value).replace("inf", "∞")


def interval(row: Any, measure: Measure) -> str:
    return f"{amount(row.low, measure)} to {amount(row.high, measure)}"


def cell(row: Any, measure: Measure) -> str:
    """Such as "**0.95** ▲ (0.92 to 0.98)"."""
    marked = MARKS[row.outcome].format(amount(row.estimate, measure))
    return f"{marked} ({interval(row, measure)})"


def size(value: float, measure: Measure) -> str:
    """Of a margin or a detectable effect, which has no direction."""
    if not measure.is_ratio:
        number = f"{value:.2g}" if value < 10 else f"{value:.0f}"
        return "1 point" if number == "1" else f"{number} points"
    if value > np.log(1000):
        return "a factor of over 1,000"
    if value < np.log(2):
        return f"{np.expm1(value):.0%}"
    return f"a factor of {amount(value, measure)}"


def qualified(comparison: Comparison) -> str:
    """The verdict, with its margin or with the effect that could have been found."""
    measure = comparison.measure
    verdict = comparison.verdict
    if verdict == NO_DIFFERENCE:
        return f"**{verdict}** (within {size(measure.margin, measure)})"
    if verdict == TOO_FEW:
        return f"**{verdict}** (only {comparison.by_set['dataset'].nunique()} sets)"
    if verdict == INCONCLUSIVE:
        tests = comparison.overall if len(comparison.overall) else comparison.by_set
        return f"**{verdict}** (we could detect {size(tests['detectable'].median(), measure)})"
    return f"**{verdict}**"


def tally(outcomes: pd.Series) -> str:
    counts = outcomes.value_counts()
    words = {BETTER: "for", WORSE: "against", EQUAL: "level", UNCLEAR: "unclear"}
    return ", ".join(f"{counts[key]}\u00a0{word}" for key, word in words.items() if key in counts)


def effects_table(
    comparison: Comparison, heading: Callable[[Any], str] = lambda row: label(row.rival)
) -> pd.DataFrame:
    """A row for each set, one for all of them, and a column for each pair."""
    rows: dict[str, dict[str, str]] = {}
    for table in (comparison.by_set, comparison.overall):
        for row in table.itertuples():
            name = label(row.dataset) if table is comparison.by_set else "**All sets**"
            cells = rows.setdefault(name, {"Set": name})
            cells[heading(row)] = cell(row, comparison.measure)
    return pd.DataFrame(rows.values())


def show_effects(comparison: Comparison, name: str | None = None, **options: Any) -> None:
    show_table(effects_table(comparison, **options), name)


def show_overall(*comparisons: Comparison) -> None:
    """A row for each rival: the effect across the sets, and the count of single sets."""
    rows = []
    for comparison in comparisons:
        measure = comparison.measure
        outcomes = comparison.by_set.groupby(["method", "rival"])["outcome"]
        rows += [
            {
                "Against": label(row.rival),
                "Across the sets": cell(row, measure),
                "Detectable": size(row.detectable, measure),
                "Single sets": tally(outcomes.get_group((row.method, row.rival))),
            }
            for row in comparison.overall.itertuples()
        ]
    show_table(rows)


def draw_effects(axis: Any, comparison: Comparison, reach: float) -> None:
    """One pair's effects and intervals, over a band for the margin. The axis ends at ±`reach`."""
    measure = comparison.measure
    by_set = comparison.by_set
    overall = comparison.overall
    show = np.exp if measure.is_ratio else np.asarray
    axis.axvspan(*show([-measure.margin, measure.margin]), color="0.88")
    axis.axvline(show(0.0), color="0.4", linewidth=0.8)
    places = np.arange(len(by_set)), np.full(len(overall), len(by_set) + 0.5)
    for table, y, colour in zip((by_set, overall), places, COLOURS, strict=False):
        bounds = table[["estimate", "low", "high"]].to_numpy(dtype=float).T
        estimate, low, high = show(bounds.clip(-2 * reach, 2 * reach))
        axis.hlines(y, low, high, color=colour)
        axis.plot(estimate, y, "o", color=colour, markersize=4)
    names = [plot_label(dataset) for dataset in by_set["dataset"]]
    names += ["All sets"] * len(overall)
    axis.set_yticks(np.concatenate(places), names)
    axis.set(xlim=show([-reach, reach]), ylim=(len(by_set) + 1.3, -0.8), ylabel="Set")
