"""The time of a cross-validated path on a wide table, and the memory of one on a far wider."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from lsmachines import SparseLinearRegressorCV
from lsmachines._numeric.typing import Floats
from replication.benchmarks.resources import traced
from replication.benchmarks.sparse import paths
from replication.benchmarks.sparse.simulation import World
from replication.runner.experiment import Experiment
from replication.runner.parameters import seeds
from replication.runner.revisions import LINEAR_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial

OURS = "linear-cv"
FROM_FRAME = "linear-cv-frame"
METHODS = (OURS, FROM_FRAME, "mcp", "lasso", "abess")
TIMED = {"n_rows": 200, "n_columns": 10_000}
TRACED = {"n_rows": 1000, "n_columns": 50_000}
WORLD: dict[str, Any] = {"n_true": 15, "correlation": 0.6, "snr": 5.0}
# Our path ends at about this share of the first threshold, and a rival's goes no further.
RIVALS: dict[str, Any] = {"reach": 0.1, "gamma": 3.0, "folds": 5}


def declare(trials: Any = 10, seed: Any = 0) -> list[Trial]:
    """A trial times all the methods, because a rival gets as many points as our path had."""
    settings = WORLD | RIVALS
    timed = [
        Trial("made up", "all", each, TIMED, settings, LINEAR_TUNING, n_rows=len(METHODS))
        for each in seeds(seed, trials)
    ]
    return [*timed, Trial("made up", OURS, timed[0].seed, TRACED, WORLD, LINEAR_TUNING)]


def _fits(X: Floats, y: Floats, n_points: int) -> dict[str, Callable[[], Floats]]:
    """The columns have a variance of 1 already, so the rivals are spared the scaling."""
    folds = list(KFold(RIVALS["folds"]).split(X))
    alphas = paths.strengths(X, y, n_points, RIVALS["reach"])
    frame = pd.DataFrame(X).add_prefix("gene ")

    def ours(table: Any) -> Floats:
        return SparseLinearRegressorCV(cv=folds).fit(table, y).coef_

    def along(path: paths.Path) -> Floats:
        coef, _ = paths.cross_validated(path, X, y, folds)
        return coef

    def abess() -> Floats:
        model = paths.abess_model("LinearRegression", range(n_points), cv=len(folds), thread=0)
        fold_of_row = np.repeat(range(len(folds)), [len(test) for _, test in folds])
        return model.fit(X, y, cv_fold_id=fold_of_row).coef_

    return {
        OURS: partial(ours, X),
        FROM_FRAME: partial(ours, frame),
        "mcp": partial(along, partial(paths.mcp, alphas=alphas, gammas=[RIVALS["gamma"]])),
        "lasso": partial(along, partial(paths.lasso, alphas=alphas)),
        "abess": abess,
    }


@cache
def _warm_up() -> None:
    rng = np.random.default_rng(0)
    X, y = World.drawn(300, **WORLD, rng=rng).rows(100, rng)
    for fit in _fits(X, y, n_points=10).values():
        fit()


def measure(trial: Trial) -> list[Row]:
    _warm_up()
    rng = np.random.default_rng(trial.seed)
    world = World.drawn(trial.factors["n_columns"], **WORLD, rng=rng)
    X, y = world.rows(trial.factors["n_rows"], rng)
    model = SparseLinearRegressorCV(cv=RIVALS["folds"])
    if trial.method == OURS:
        start = time.perf_counter()
        _, megabytes = traced(partial(model.fit, X, y))
        seconds = round(time.perf_counter() - start, 3)
        memory = {"megabytes": megabytes, "table_megabytes": X.nbytes / 1e6}
        return [world.scores(model.coef_) | memory | {"seconds": seconds}]

    coefs = model.fit(X, y).path_["coef"]
    n_points = len(coefs)
    rows = []
    for method, fit in _fits(X, y, n_points).items():
        start = time.perf_counter()
        coef = fit()
        seconds = round(time.perf_counter() - start, 3)
        rows.append(
            {"method": method, "n_points": n_points, "seconds": seconds} | world.scores(coef)
        )
    rows[0]["best_f1"] = max(map(world.f1, coefs))
    return rows


EXPERIMENT = Experiment("bench_path", declare, measure)
