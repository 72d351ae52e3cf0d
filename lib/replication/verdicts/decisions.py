"""The confirmatory study's decisions as the book's words, tables and figures."""

from typing import Any

import numpy as np
import pandas as pd

from replication.confirm import published, uci121
from replication.display import COLOURS, join, show_table, signed
from replication.labels import label, plot_label, spelt_out
from replication.verdicts.comparisons import (
    ACCURACY,
    BETTER,
    COLUMNS,
    EQUAL,
    UNCLEAR,
    WORSE,
    Measure,
    judged,
)
from replication.verdicts.confirmation import LEVEL, PUBLISHED_RIVALS, Decision
from replication.verdicts.report import MARKS

RELATIONS = {
    BETTER: "It clearly leads",
    WORSE: "It clearly trails",
    EQUAL: "It is level with",
    UNCLEAR: "We find no clear difference from",
}
# A sentence with more effects and intervals than this is hard to read.
MOST_EFFECTS = 2


def amount(value: float, measure: Measure) -> str:
    """In points, or as the per cent by which a ratio differs from 1."""
    return f"{signed(100 * np.expm1(value))}%" if measure.is_ratio else signed(value)


def interval(row: Any, measure: Measure) -> str:
    return f"({amount(row.low, measure)} to {amount(row.high, measure)})"


def evidence(decision: Decision) -> str:
    overall = decision.overall
    measure = decision.measure
    if len(overall) > MOST_EFFECTS:
        rivals = overall.groupby("outcome")["rival"].agg(list)
        return " ".join(
            f"{relation} {join(map(spelt_out, rivals[outcome]))}."
            for outcome, relation in RELATIONS.items()
            if outcome in rivals
        )
    effects = [
        f"{amount(row.estimate, measure)} {interval(row, measure)} against {spelt_out(row.rival)}"
        for row in overall.itertuples()
    ]
    what = f"difference in {measure.name}" if measure.is_ratio else "lead in points of accuracy"
    return f"Its typical {what} is {join(effects)}."


def show_decision(decision: Decision, name: str) -> None:
    """Beside the planned test: the plain mean, and the tables that lie beyond the margin."""
    measure = decision.measure
    lines = []
    for row in decision.overall.itertuples():
        estimate = MARKS[row.outcome].format(amount(row.estimate, measure))
        line = {
            "Against": label(row.rival),
            "Tables": row.count,
            "Typical effect": f"{estimate} {interval(row, measure)}",
            "Adjusted $p$": f"{row.adjusted_p:.2g}",
        }
        if row.rival in decision.effects:
            effects = decision.effects[row.rival].dropna()
            gains = -effects if measure.is_ratio else effects
            line["Mean effect"] = amount(effects.mean(), measure)
            n_won = (gains > measure.margin).sum()
            n_lost = (gains < -measure.margin).sum()
            line["Won, lost"] = f"{n_won}, {n_lost}"
        lines.append(line)
    show_table(lines, name)


def draw_effects(axis: Any, decision: Decision, reach: float) -> None:
    """A dot for each table, over a band for the margin. Dots beyond ±`reach` lie on the edge."""
    measure = decision.measure
    show = np.exp if measure.is_ratio else np.asarray
    axis.axvspan(*show([-measure.margin, measure.margin]), color="0.88")
    axis.axvline(show(0.0), color="0.4", linewidth=0.8)
    for place, row in enumerate(decision.overall.itertuples()):
        effects = decision.effects[row.rival].dropna().clip(-reach, reach)
        heights = place + np.linspace(-0.25, 0.25, len(effects))
        axis.plot(show(effects), heights, ".", color=COLOURS[0], alpha=0.5)
        axis.hlines(place, *show([row.low, row.high]), color=COLOURS[1], linewidth=3)
    axis.set_yticks(range(len(decision.overall)), map(plot_label, decision.overall["rival"]))
    axis.set(ylim=(len(decision.overall) - 0.5, -0.5))


def beside_published(standings: pd.DataFrame, method: str) -> Decision:
    """The planned tests, from the rows of `published.standing` on the counted tables."""
    rows = published.of(standings, method).set_index("rival").loc[list(PUBLISHED_RIVALS[method])]
    overall = judged(rows.reset_index()[COLUMNS], ACCURACY, LEVEL)
    return Decision(ACCURACY, pd.DataFrame(), overall)


def caveat(standings: pd.DataFrame) -> str:
    """The plan wants this beside every comparison with published results, if its check fails."""
    (check,) = beside_published(standings, uci121.KERNEL_ELM).overall.itertuples()
    if check.outcome == EQUAL:
        return ""
    return (
        "Our check of the published protocol did not pass: our copy of one of those classifiers "
        f"scores {amount(check.estimate, ACCURACY)} points {interval(check, ACCURACY)} against the "
        "original. So some of any lead over them may come from our reading of that protocol."
    )


def place(standing: pd.DataFrame) -> int:
    """By mean rank, of one method among all the published classifiers."""
    return 1 + int((standing["rival_rank"] < standing["own_rank"]).sum())
