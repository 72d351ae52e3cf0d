"""Several methods on several data sets, as Demšar (2006) compares them: by their mean ranks."""

from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy import stats

from replication.display import COLOURS, panels, say, show_table
from replication.labels import label, plot_label
from replication.verdicts.comparisons import LEAST_SETS

LEVEL = 0.05
# A longer table of scores goes only into the LaTeX file.
MOST_SHOWN = 25


class RankTest(NamedTuple):
    """`differs` has Nemenyi's p-value for each pair of methods, or 1 where none may be claimed."""

    mean_ranks: pd.Series
    p: float
    critical_difference: float
    differs: pd.DataFrame


def rank_test(losses: pd.DataFrame) -> RankTest:
    """`losses` has a row for each set and a column for each method. The lowest gets rank 1."""
    import scikit_posthocs  # slow to import

    n_sets, n_methods = losses.shape
    ranks = losses.rank(axis="columns")
    p_value = _friedman(ranks) if n_sets >= LEAST_SETS else np.nan
    quantile = stats.studentized_range.isf(LEVEL, n_methods, np.inf) / np.sqrt(2)
    critical_difference = quantile * np.sqrt(n_methods * (n_methods + 1) / (6 * n_sets))
    differs = pd.DataFrame(1.0, losses.columns, losses.columns)
    if p_value < LEVEL:
        differs[:] = scikit_posthocs.posthoc_nemenyi_friedman(ranks.to_numpy()).to_numpy()
    return RankTest(ranks.mean(), p_value, float(critical_difference), differs)


def _friedman(ranks: pd.DataFrame) -> float:
    if (ranks.nunique(axis="columns") == 1).all():
        return 1.0
    if ranks.shape[1] > 2:
        return float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue)
    # For two methods it is the sign test.
    n_wins, n_losses = (ranks == 1).sum()
    return float(stats.binomtest(n_wins, n_wins + n_losses).pvalue)


def show_ranks(
    scores: pd.DataFrame, what: str, is_higher_better: bool = False, name: str = "rank"
) -> None:
    """The scores, their mean ranks, Friedman's test and the critical-difference diagram.

    `scores` has a row for each set. A method that lacks a score on some set is left out.
    """
    scores = scores.dropna(axis="columns")
    if min(scores.shape) < 2:
        return
    # Means of the same accuracies in another order must tie.
    losses = scores.map(lambda score: float(f"{score:.10g}")) * (-1 if is_higher_better else 1)
    test = rank_test(losses)
    n_sets = len(scores)
    say(
        f"On each of the {n_sets} sets we rank the methods by their {what}, from 1 for the best."
        + (" The table has that for each set." if n_sets <= MOST_SHOWN else "")
    )
    _show_scores(scores, test.mean_ranks, name)
    if n_sets < LEAST_SETS:
        say(f"{n_sets} sets are too few for Friedman's test, so this order may well be chance.")
    else:
        say(
            "*Friedman's test* asks whether chance could make the mean ranks differ so much. If "
            "not, two methods differ clearly when their mean ranks are further apart than "
            "Nemenyi's *critical difference*."
        )
        result = {
            "Sets": n_sets,
            "Methods": scores.shape[1],
            "Friedman's $p$": f"{test.p:.2g}",
            f"Critical difference at {LEVEL:.0%}": f"{test.critical_difference:.2f}",
        }
        show_table([result], f"{name} test")
    _draw(test, f"{name} diagram")


def _rounded(score: float) -> str:
    return f"{score:,.0f}" if 100 <= abs(score) < 1e6 else f"{score:#.3g}"


def _show_scores(scores: pd.DataFrame, mean_ranks: pd.Series, name: str) -> None:
    cells = scores.map(_rounded).rename(index=label, columns=label)
    cells.loc["**Mean rank**"] = mean_ranks.map("{:.2f}".format).to_numpy()
    cells = cells.rename_axis(index="Set", columns="Method")
    n_sets, n_methods = scores.shape
    # The shorter side runs across the page.
    table = (cells.T if n_methods > n_sets else cells).rename_axis(columns=None).reset_index()
    show_table(table, f"{name} table", last_rows=1 if n_sets > max(MOST_SHOWN, n_methods) else None)


def _draw(test: RankTest, name: str) -> None:
    import scikit_posthocs

    axis = panels(height=0.9 + 0.17 * len(test.mean_ranks), name=name)
    axis.grid(visible=False)
    scikit_posthocs.critical_difference_diagram(
        test.mean_ranks.rename(plot_label),
        test.differs.rename(index=plot_label, columns=plot_label),
        ax=axis,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette=[COLOURS[0]] * len(test.mean_ranks),
    )
    axis.set(title="Mean rank")
    # Shown now, and not after whatever else the cell says.
    display(axis.figure)
    plt.close(axis.figure)
