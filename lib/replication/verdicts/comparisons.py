"""Compare methods on each data set and across the sets, and draw a verdict from the outcomes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsmachines._numeric.checks import check_number
from lsmachines._numeric.typing import Floats
from replication.verdicts import inference
from replication.verdicts.inference import Effect

Pair = tuple[str, str]
COLUMNS = ["dataset", "method", "rival", "count", *Effect._fields]

# The outcomes of one comparison
BETTER = "better"
WORSE = "worse"
EQUAL = "equal"
UNCLEAR = "unclear"

# The verdicts on a claim
HOLDS = "holds"
IN_PART = "holds in part"
FAILS = "does not hold"
NO_DIFFERENCE = "no practical difference"
INCONCLUSIVE = "inconclusive"
TOO_FEW = "no overall verdict"

# Two or three sets can agree by chance, and then give a narrow interval that none of them supports.
LEAST_SETS = 4


class Measure(NamedTuple):
    """Accuracy is compared by differences in points, and all else by log ratios.

    An effect within `margin` of zero, on that scale, is of no practical importance.
    """

    name: str
    scores: Callable[[pd.DataFrame], pd.Series]
    effect: Callable[[Floats, Floats, float, float], Effect]
    margin: float
    is_ratio: bool = True


def _errors(trials: pd.DataFrame) -> pd.Series:
    """The RMSE, or the per cent misclassified. The floors keep a perfect score's ratio finite."""
    both = trials.reindex(columns=["mse", "accuracy"])
    rmse = np.sqrt(both["mse"]).clip(lower=1e-100)
    misclassified = (100 - both["accuracy"]).clip(lower=0.1)
    return rmse.fillna(misclassified)


def _as_printed(trials: pd.DataFrame) -> pd.Series:
    """The MSE or the accuracy, whose standard deviations the papers print."""
    both = trials.reindex(columns=["mse", "accuracy"])
    return both["mse"].fillna(both["accuracy"])


def _ratio_of(name: str, column: str, least: float, margin: float) -> Measure:
    def scores(trials: pd.DataFrame) -> pd.Series:
        return trials[column].clip(lower=least)

    return Measure(name, scores, inference.ratio_effect, np.log(margin))


ACCURACY = Measure(
    "accuracy",
    lambda trials: trials["accuracy"],
    inference.difference_effect,
    margin=1.0,
    is_ratio=False,
)
ERROR = Measure("error", _errors, inference.ratio_effect, margin=np.log(1.02))
SPREAD = Measure("spread", _as_printed, inference.spread_effect, margin=np.log(1.25))
NODES = _ratio_of("nodes", "n_active", least=0.1, margin=1.1)
TIME = _ratio_of("time", "seconds", least=1e-4, margin=1.25)


class Comparison(NamedTuple):
    """A row for each set and pair of methods, and a row for each pair across its sets."""

    measure: Measure
    by_set: pd.DataFrame
    overall: pd.DataFrame

    @property
    def standing(self) -> pd.Series:
        """Each pair's outcome across the sets, or else the outcome that all its sets share.

        The second matters with few sets, where a test across them has little power.
        """
        by_pair = self.by_set.groupby(["method", "rival"], sort=False)["outcome"]
        shared = by_pair.first().where(by_pair.nunique() == 1, UNCLEAR)
        across = self.overall.set_index(["method", "rival"])["outcome"].reindex(shared.index)
        return across.where(across.isin([BETTER, WORSE, EQUAL]), shared)

    @property
    def verdict(self) -> str:
        """Of the claim that each pair's method beats its rival."""
        if self.by_set.empty:
            raise ValueError("No two of these methods share a trial, so there is no verdict.")
        if 1 < self.by_set["dataset"].nunique() < LEAST_SETS:
            return TOO_FEW
        standing = self.standing
        outcomes = {*self.by_set["outcome"], *self.overall["outcome"]}
        if (standing == BETTER).all() and WORSE not in outcomes:
            return HOLDS
        if BETTER in outcomes and not (standing == WORSE).all():
            return IN_PART
        if WORSE in outcomes:
            return FAILS
        return NO_DIFFERENCE if (standing == EQUAL).all() else INCONCLUSIVE


def compare(
    trials: pd.DataFrame, measure: Measure, pairs: Sequence[Pair], level: float = 0.05
) -> Comparison:
    """Trials are paired by `seed`. `overlap` holds a set's test rows over its training rows."""
    if not 0 < check_number("level", level) < 1:
        raise ValueError(f"level must be between 0 and 1, got {level!r}.")
    scored = trials.assign(score=measure.scores(trials))
    rows = []
    for dataset, group in scored.groupby("dataset", sort=False):
        by_seed = group.pivot(index="seed", columns="method", values="score")
        for method, rival in pairs:
            both = by_seed.reindex(columns=[method, rival]).dropna()
            if len(both):
                ours, theirs = both.to_numpy().T
                effect = measure.effect(ours, theirs, group["overlap"].iloc[0], level)
                rows.append((dataset, method, rival, len(both), *effect))
    by_set = pd.DataFrame(rows, columns=COLUMNS)
    return Comparison(measure, judged(by_set, measure, level), across(by_set, measure, level))


def across(by_set: pd.DataFrame, measure: Measure, level: float = 0.05) -> pd.DataFrame:
    """Each set's estimate counts as one observation, for different sets are independent."""
    rows = []
    for (method, rival), estimates in by_set.groupby(["method", "rival"], sort=False)["estimate"]:
        n_sets = len(estimates)
        if n_sets >= LEAST_SETS:
            effect = inference.t_effect(estimates.to_numpy(), 1 / n_sets, level)
            rows.append((None, method, rival, n_sets, *effect))
    return judged(pd.DataFrame(rows, columns=COLUMNS), measure, level)


def judged(table: pd.DataFrame, measure: Measure, level: float) -> pd.DataFrame:
    """Add each row's outcome, after Holm's adjustment within the table."""
    adjusted = inference.holm(table["p"].to_numpy(dtype=float))
    is_within = (table["low"] > -measure.margin) & (table["high"] < measure.margin)
    is_ahead = table["estimate"] < 0 if measure.is_ratio else table["estimate"] > 0
    is_clear = adjusted < level
    outcome = np.select([is_within, is_clear & is_ahead, is_clear], [EQUAL, BETTER, WORSE], UNCLEAR)
    detectable = []
    for _, row in table.iterrows():
        effect = Effect(row["estimate"], row["low"], row["high"], row["p"])
        detectable.append(inference.detectable(effect, row["count"], level, len(table)))
    return table.assign(adjusted_p=adjusted, outcome=outcome, detectable=detectable)
