"""The phase diagram: for how many rows and true columns does each method find those columns?"""

import warnings
from itertools import product
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from lsmachines import SparseLinearRegressorCV, solve_readout
from lsmachines._numeric.typing import Floats
from lsmachines.elm.linear.tuning import SCHEDULE
from replication.benchmarks.sparse import paths
from replication.benchmarks.sparse.simulation import World
from replication.runner import parameters
from replication.runner.experiment import Experiment
from replication.runner.revisions import LINEAR_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial

ESTIMATOR = "linear-cv"
SOLVER = "half-path"
ITERATION = "half-iteration"
# One trial gives a row for each of those three, because they share their penalties.
OURS = "ours"
GRID = {
    "n_rows": (40, 60, 90, 130, 200),
    "n_true": (3, 6, 10, 15),
    "correlation": (0.3, 0.8),
    "snr": (2.0, 10.0),
}
N_COLUMNS = 500
SETTINGS: dict[str, dict[str, Any]] = {
    OURS: {"steps": 1000, "tol": 1e-4, "most_columns": 40},
    "lasso": {"points": 40, "reach": 0.02},
    "mcp": {"points": 30, "reach": 0.03, "gammas": [1.5, 3.0, 8.0]},
    "abess": {"most_columns": 25},
}


def declare(
    *, methods: Any = None, trials: Any = 5, seed: Any = 0, n_columns: Any = N_COLUMNS, **grid: Any
) -> list[Trial]:
    """`grid` can replace any of the lists in GRID."""
    levels = {name: _levels(name, grid.get(name)) for name in GRID}
    width = parameters.integer("n_columns", n_columns, least=max(levels["n_true"]))
    declared = []
    for trial_seed, values in product(parameters.seeds(seed, trials), product(*levels.values())):
        factors = dict(zip(levels, values, strict=True)) | {"n_columns": width}
        for method in parameters.choose("methods", methods, SETTINGS):
            revision, n_rows = (LINEAR_TUNING, 3) if method == OURS else (1, 1)
            settings = SETTINGS[method]
            declared.append(
                Trial("made up", method, trial_seed, factors, settings, revision, n_rows)
            )
    return declared


def _levels(name: str, given: Any) -> list[Any]:
    texts = parameters.items(given)
    if not texts:
        return list(GRID[name])
    if name in ("n_rows", "n_true"):
        return [parameters.integer(name, text, 10 if name == "n_rows" else 1) for text in texts]
    values = [parameters.number(name, text, 0 if name == "snr" else None) for text in texts]
    if name == "correlation" and max(values) >= 1:
        raise ValueError(f"correlation must be below 1, got {max(values)}.")
    return values


def measure(trial: Trial) -> list[Row]:
    factors = trial.factors
    n_rows = factors["n_rows"]
    # Every cell gets a world of its own, so that the cells' errors are independent.
    cell = [round(1000 * value) for value in factors.values()]
    rng = np.random.default_rng([trial.seed, *cell])
    shape = (factors["n_columns"], factors["n_true"])
    world = World.drawn(*shape, factors["correlation"], factors["snr"], rng)
    X, y = world.rows(n_rows, rng)
    X_new, y_new = world.rows(n_rows, rng)
    spreads = X.std(axis=0)
    H = (X - X.mean(axis=0)) / spreads
    H_new = (X_new - X.mean(axis=0)) / spreads
    t = y - y.mean()

    def validated(coefs: Floats) -> Row:
        errors = np.mean((coefs @ H_new.T + y.mean() - y_new) ** 2, axis=1)
        kept = coefs[paths.chosen_point(coefs, errors)]
        return world.scores(kept / spreads) | {"best_f1": max(map(world.f1, coefs))}

    with threadpool_limits(1):
        if trial.method != OURS:
            return [validated(_rival_path(trial.method, H, t, trial.settings))]
        model = SparseLinearRegressorCV().fit(H, t)
        iterated, objective = _iterated(H, t, model, trial.settings)
    return [
        {"method": ESTIMATOR, **world.scores(model.coef_ / spreads)},
        {"method": SOLVER, **validated(model.path_["coef"]), "objective": model.objective_},
        {"method": ITERATION, **validated(iterated), "objective": objective},
    ]


def _rival_path(method: str, H: Floats, t: Floats, settings: dict[str, Any]) -> Floats:
    if method == "abess":
        return paths.best_subsets(H, t, range(1, min(settings["most_columns"], len(t) // 2) + 1))
    alphas = paths.strengths(H, t, settings["points"], settings["reach"])
    if method == "lasso":
        return paths.lasso(H, t, alphas)
    return paths.mcp(H, t, alphas, settings["gammas"])


def _iterated(H: Floats, t: Floats, model: Any, settings: dict[str, Any]) -> tuple[Floats, float]:
    """The paper's iteration along the model's penalties, and its objective at the model's choice.

    Its short step lets columns enter late, so its path may go on to smaller penalties than ours.
    """
    options = {"solver": "fixed-point", "tol": settings["tol"], "max_iter": settings["steps"]}
    coefs = []
    objective = np.nan
    for b in np.unique(model.path_["eps"]):
        coef = np.zeros(H.shape[1])
        for a, _, _ in SCHEDULE.penalties(model.path_["gamma"][model.path_["eps"] == b][0], b):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                result = solve_readout(H, t, lam=1, gamma=a, eps=b, start=coef, **options)
            coef = result.coef
            coefs.append(coef)
            if (a, b) == (model.gamma_, model.eps_):
                objective = result.objective
            if np.count_nonzero(coef) > settings["most_columns"] and a <= model.gamma_:
                break
    return np.array(coefs), objective


EXPERIMENT = Experiment("bench_recovery", declare, measure)
