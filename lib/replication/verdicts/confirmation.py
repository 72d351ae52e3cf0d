"""The claims of the confirmatory study and their tests, as book/plan.md fixes them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from replication.confirm import papers, tables, uci121
from replication.lssvm.blow_ups import ENSEMBLE, has_blown_up
from replication.verdicts import inference
from replication.verdicts.comparisons import (
    ACCURACY,
    BETTER,
    COLUMNS,
    EQUAL,
    ERROR,
    FAILS,
    HOLDS,
    IN_PART,
    INCONCLUSIVE,
    NO_DIFFERENCE,
    SPREAD,
    WORSE,
    Measure,
    judged,
)

LEVEL = 0.05
CLASSIFIERS = ("rr", "svr", "rf", "knora-e", "ola")

elm_results = cache(papers.ELM.run)
lssvm_results = cache(papers.LSSVM.run)
suite_results = cache(uci121.EXPERIMENT.run)


class Decision(NamedTuple):
    """`effects` has a row for each table and a column for each rival; `overall`, a row for each."""

    measure: Measure
    effects: pd.DataFrame
    overall: pd.DataFrame

    @property
    def verdict(self) -> str:
        outcomes = self.overall["outcome"]
        if (outcomes == BETTER).all():
            return HOLDS
        if (outcomes == BETTER).any():
            return IN_PART
        if (outcomes == WORSE).any():
            return FAILS
        return NO_DIFFERENCE if (outcomes == EQUAL).all() else INCONCLUSIVE


def table_effect(ours: pd.DataFrame, theirs: pd.DataFrame, measure: Measure) -> float:
    """From two methods' rows on one table, which are in the same order of splits."""
    first = measure.scores(ours).to_numpy()
    second = measure.scores(theirs).to_numpy()
    if measure is ACCURACY:
        return float(first.mean() - second.mean())
    if measure is SPREAD:
        return inference.spread_effect(first, second, 0.0, LEVEL).estimate
    is_counted = ~(has_blown_up(ours).to_numpy() | has_blown_up(theirs).to_numpy())
    if not is_counted.any():
        is_counted[:] = True
    return float(np.log(first[is_counted].mean() / second[is_counted].mean()))


def decide(rows: pd.DataFrame, measure: Measure, method: str, rivals: Sequence[str]) -> Decision:
    effects: dict[str, dict[str, float]] = {rival: {} for rival in rivals}
    for dataset, on_table in rows.groupby("dataset", sort=False):
        of_method = dict(list(on_table.sort_values("seed", kind="stable").groupby("method")))
        for rival in rivals:
            if method in of_method and rival in of_method:
                effects[rival][dataset] = table_effect(of_method[method], of_method[rival], measure)
    return from_effects(pd.DataFrame(effects), measure, method)


def from_effects(effects: pd.DataFrame, measure: Measure, method: str) -> Decision:
    effects = effects.dropna(axis="columns", how="all")
    rows = []
    for rival, column in effects.items():
        values = column.dropna().to_numpy()
        rows.append((None, method, rival, len(values), *inference.rank_effect(values, LEVEL)))
    return Decision(measure, effects, judged(pd.DataFrame(rows, columns=COLUMNS), measure, LEVEL))


class Claim(NamedTuple):
    """That `method` beats each of `rivals`, on the `datasets` among the `results`."""

    question: str
    results: Callable[[], pd.DataFrame]
    datasets: Sequence[str]
    measure: Measure
    method: str
    rivals: Sequence[str]

    def decide(self, results: pd.DataFrame | None = None) -> Decision:
        rows = self.results() if results is None else results
        rows = rows[rows["dataset"].isin(self.datasets)]
        return decide(rows, self.measure, self.method, self.rivals)


def _ensemble(question: str, datasets: list[str], measure: Measure, *rivals: str) -> Claim:
    return Claim(question, lssvm_results, datasets, measure, ENSEMBLE, rivals)


_WITH_RIVALS = tables.regression() + tables.two_classes()
_ALL = _WITH_RIVALS + tables.more_classes()
_ALL_RIVALS = tuple(dict.fromkeys(papers.REGRESSORS + CLASSIFIERS))
# The keys are those of the same claims on the papers' own tables.
PAPER_CLAIMS = {
    "pruning": Claim(
        "Is ℓ2-ℓ½ more accurate for its size than ℓ2-ℓ1 and ℓ1?",
        elm_results,
        tables.two_classes(),
        ACCURACY,
        "l2-l0.5",
        ("l2-l1", "l1"),
    ),
    "classification": _ensemble(
        "Is the ensemble more accurate than its rivals on two classes?",
        tables.two_classes(),
        ACCURACY,
        *CLASSIFIERS,
    ),
    "regression": _ensemble(
        "Has it less error than its rivals in regression?",
        tables.regression(),
        ERROR,
        *papers.REGRESSORS,
    ),
    "single": _ensemble("Has it less error than its best kernel?", _ALL, ERROR, "lssvm-single"),
    "coupling": _ensemble("Does the coupling lower its error?", _ALL, ERROR, "c-lssvem-uncoupled"),
    "stable": _ensemble(
        "Does it vary less between splits than its rivals?", _WITH_RIVALS, SPREAD, *_ALL_RIVALS
    ),
}
BESIDE_CATBOOST = Claim(
    "Is our self-tuning ensemble more accurate than CatBoost?",
    suite_results,
    tables.for_our_models(),
    ACCURACY,
    uci121.ENSEMBLE,
    (uci121.CATBOOST,),
)
# For each method that we run, the published classifiers that it is tested against.
PUBLISHED_RIVALS = {
    uci121.ENSEMBLE: ("parRF_caret", "svm_C", "elm_kernel_matlab"),
    uci121.ELM: ("elm_matlab",),
    uci121.KERNEL_ELM: ("elm_kernel_matlab",),
}


def blow_ups(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each regressor. The test is of the tables on which just one of two blew up."""
    rows = results[results["dataset"].isin(tables.regression())]
    rows = rows.assign(has_blown_up=has_blown_up(rows))
    rates = rows.pivot_table("has_blown_up", "dataset", "method", sort=False)
    summary = {}
    for method, on_table in (rates > 0).items():
        only_ensemble = int(((rates[ENSEMBLE] > 0) & ~on_table).sum())
        only_other = int(((rates[ENSEMBLE] == 0) & on_table).sum())
        n_unlike = only_ensemble + only_other
        low, high = stats.binomtest(int(on_table.sum()), len(on_table)).proportion_ci(1 - LEVEL)
        summary[method] = {
            "rate": rates[method].mean(),
            "n_tables": int(on_table.sum()),
            "low": low,
            "high": high,
            "p": stats.binomtest(only_ensemble, n_unlike).pvalue if n_unlike else 1.0,
        }
    table = pd.DataFrame.from_dict(summary, orient="index")
    rivals = table.index.intersection(papers.REGRESSORS)
    table.loc[rivals, "adjusted_p"] = inference.holm(table.loc[rivals, "p"].to_numpy())
    return table
