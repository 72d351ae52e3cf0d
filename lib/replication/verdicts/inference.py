"""Paired tests between methods that were run on the same splits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from lsmachines._numeric.typing import Floats


def corrected_t_test(differences: Floats, test_to_train: float) -> tuple[float, float]:
    """The two-sided p-value for a mean of zero, and the half-width of its 95% interval.

    Splits of one data set overlap, so their results are correlated. Nadeau and Bengio's
    correction takes the variance of the mean to be (1/k + test rows/training rows)·s².
    """
    count = len(differences)
    if count < 2:
        return 1.0, np.inf
    error = np.sqrt((1 / count + test_to_train) * np.var(differences, ddof=1))
    if error <= 1e-9 * abs(np.mean(differences)):
        # Equal differences leave t undefined. The sign test still knows that a few prove nothing.
        return 2.0 ** (1 - count) if differences.any() else 1.0, 0.0
    p_value = 2 * stats.t.sf(abs(np.mean(differences)) / error, count - 1)
    return float(p_value), float(error * stats.t.ppf(0.975, count - 1))


def holm(p_values: Floats) -> Floats:
    """Adjust a family of p-values so that rejecting below α errs with probability at most α."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def compare(
    trials: pd.DataFrame,
    measure: str,
    pairs: Sequence[tuple[str, str]],
    *,
    higher_is_better: bool,
    level: float = 0.05,
) -> pd.DataFrame:
    """Test each (method, rival) pair on each data set, as one family.

    The column `overlap` holds each set's test rows over its training rows.
    """
    rows = []
    for dataset, group in trials.groupby("dataset", sort=False):
        by_seed = group.pivot(index="seed", columns="method", values=measure)
        for method, rival in pairs:
            if method in by_seed and rival in by_seed:
                differences = (by_seed[method] - by_seed[rival]).dropna().to_numpy()
                p_value, margin = corrected_t_test(differences, group["overlap"].iloc[0])
                rows.append((dataset, method, rival, differences.mean(), margin, p_value))
    table = pd.DataFrame(rows, columns=["dataset", "method", "rival", "difference", "margin", "p"])
    return judged(table, (table["difference"] > 0) == higher_is_better, level)


def judged(table: pd.DataFrame, is_better: pd.Series, level: float) -> pd.DataFrame:
    """Add each comparison's outcome, after adjusting the column `p` as one family."""
    adjusted = holm(table["p"].to_numpy(dtype=float))
    outcome = np.where(adjusted < level, np.where(is_better, "better", "worse"), "unclear")
    return table.assign(is_better=is_better, adjusted_p=adjusted, outcome=outcome)


def verdict(outcomes: pd.Series) -> str:
    """What a family of comparisons says of the claim that the method wins them all."""
    better, worse = (outcomes == "better"), (outcomes == "worse")
    if better.all():
        return "replicates"
    if worse.any():
        return "mixed" if better.any() else "contradicted"
    return "replicates in part" if better.any() else "not supported"


def paired(
    results: pd.DataFrame, measure: str, pairs: Sequence[tuple[str, str]], level: float = 0.05
) -> pd.DataFrame:
    """`compare` on accuracy or on an error. Errors enter as logarithms, as a few are enormous."""
    is_error = measure != "accuracy"
    trials = results.dropna(subset=measure)
    scores = np.log(trials[measure].clip(lower=1e-300)) if is_error else trials[measure]
    trials = trials.assign(score=scores)
    return compare(trials, "score", pairs, higher_is_better=not is_error, level=level)
