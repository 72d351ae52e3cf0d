"""Where a method that we ran stands among the suite's 179 published classifiers.

The published accuracies are not ours to pass on. So the book stores these comparisons instead.
"""

import hashlib

import pandas as pd

from replication.confirm import suite, tables, uci121
from replication.runner.experiment import Experiment
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.verdicts.inference import rank_effect

COUNTED = "counted"
EVERY_TABLE = "all"


def standing(accuracies: pd.Series) -> list[Row]:
    """A row for each published classifier, from one method's accuracy on some tables."""
    published = suite.published_accuracies().loc[accuracies.index]
    ours = accuracies.round(1)  # as the others were, so that they can tie
    filled = published.T.fillna(published.mean(axis="columns")).T
    ranks = filled.assign(ours=ours).rank(axis="columns", ascending=False).mean()
    rows = []
    for rival, theirs in published.items():
        leads = (ours - theirs).dropna().round(1).to_numpy()
        rows.append(
            {
                "rival": rival,
                "count": len(leads),
                **rank_effect(leads)._asdict(),
                "mean_lead": leads.mean(),
                "rival_rank": ranks[rival],
                "rival_accuracy": filled[rival].mean(),
                "own_rank": ranks["ours"],
                "own_accuracy": ours.mean(),
            }
        )
    return rows


def of(standings: pd.DataFrame, method: str, which: str = COUNTED) -> pd.DataFrame:
    """One method's stored rows, on the counted tables or on every one."""
    return standings[(standings["method"] == method) & (standings["dataset"] == which)]


def declare() -> list[Trial]:
    cases = [(COUNTED, method) for method in (*uci121.METHODS, uci121.KERNEL_ELM)]
    cases += [(EVERY_TABLE, method) for method in (uci121.ENSEMBLE, uci121.ELM)]
    declared = []
    for which, method in cases:
        fingerprints = [trial.fingerprint for trial in uci121.declare(_tables(which), method)]
        settings = {
            "trials": hashlib.sha256(" ".join(fingerprints).encode()).hexdigest(),
            "published": suite.RESULTS.sha256,
        }
        declared.append(Trial(which, method, 0, settings=settings, n_rows=suite.N_PUBLISHED))
    return declared


def _tables(which: str) -> list[str]:
    return tables.for_our_models() if which == COUNTED else list(suite.catalogue().index)


def measure(trial: Trial) -> list[Row]:
    accuracies = uci121.accuracies(uci121.EXPERIMENT.run())
    return standing(accuracies.loc[_tables(trial.dataset), trial.method].dropna())


EXPERIMENT = Experiment("uci121_published", declare, measure)
