"""Our self-tuning classifiers and CatBoost, on the published folds of the UCI-121 suite."""

import warnings
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from lsmachines import CoupledLSSVMClassifierCV, ELMClassifierCV
from lsmachines._numeric.typing import Array
from replication.confirm import kernel_elm, suite, tables
from replication.runner.experiment import Experiment
from replication.runner.extras import ExtraMethod
from replication.runner.methods import Method, Options, choose_methods, seeded
from replication.runner.parameters import Names, choose, integer
from replication.runner.revisions import ELM_TUNING, LSSVM_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.split import Split

ENSEMBLE = "c-lssvem-cv"
ELM = "elm-cv"
CATBOOST = "catboost"
KERNEL_ELM = "kernel-elm"
# The kernel ELM's search costs the cube of the rows.
KERNEL_ELM_ROWS = 2500


def _catboost(options: Options, data: Split, trial: Trial) -> Any:
    from catboost import CatBoostClassifier

    quiet = {"verbose": 0, "allow_writing_files": False}
    return CatBoostClassifier(random_seed=trial.seed, thread_count=1, **quiet)


METHODS = {
    ENSEMBLE: Method(seeded(CoupledLSSVMClassifierCV), {}, LSSVM_TUNING),
    ELM: Method(seeded(ELMClassifierCV), {}, ELM_TUNING),
    CATBOOST: Method(_catboost, {}, libraries=("catboost",)),
}


def _runs_on(method: str, dataset: str) -> bool:
    """The two costly methods run only where a test needs them."""
    if method == CATBOOST:
        return dataset in tables.for_our_models()
    if method == KERNEL_ELM:
        is_small = suite.catalogue().loc[dataset, "rows"] <= KERNEL_ELM_ROWS
        return dataset in tables.for_our_models() and is_small
    return True


def declare(
    datasets: Names = None, methods: Names = None, extra_methods: Any = None, seed: Any = 0
) -> list[Trial]:
    """A trial has a row for each fold. Its seed is the model's, for the folds are fixed."""
    chosen = choose_methods(methods, [*METHODS, KERNEL_ELM], extra_methods, tasks=[True])
    return [
        _trial(dataset, method, extra, integer("seed", seed, least=0))
        for dataset in choose("datasets", datasets, list(suite.catalogue().index))
        for method, extra in chosen.items()
        if _runs_on(method, dataset)
    ]


def _trial(dataset: str, method: str, extra: ExtraMethod | None, seed: int) -> Trial:
    settings: dict[str, Any] = {"table": suite.checksum(dataset)}
    if extra:
        settings["model"] = extra.settings
    elif method == KERNEL_ELM:
        settings["model"] = kernel_elm.GRID
    revision = METHODS[method].revision if method in METHODS else 1
    return Trial(dataset, method, seed, {}, settings, revision, suite.N_FOLDS, extra=extra)


def _predict(trial: Trial, data: Split) -> Array:
    if trial.extra:
        model = trial.extra.build(trial.seed)
    else:
        model = METHODS[trial.method].factory({}, data, trial)
    model.fit(data.X_train, data.y_train)
    return model.predict(data.X_test)


def measure(trial: Trial) -> list[Row]:
    # Our models warn of unfamiliar rows and of rare classes, which these tables have.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        predict = partial(_predict, trial)
        if trial.method == KERNEL_ELM:
            C, spread = kernel_elm.tuned(suite.tuning_split(trial.dataset))
            predict = partial(kernel_elm.predict, C=C, spread=spread)
        return [
            {"fold": number, **data.scores(predict(data))}
            for number, data in enumerate(suite.folds(trial.dataset))
        ]


def accuracies(results: pd.DataFrame) -> pd.DataFrame:
    """Means over the folds: a row for each table, and a column for each method."""
    return results.pivot_table("accuracy", "dataset", "method", sort=False)


EXPERIMENT = Experiment("bench_uci121", declare, measure, METHODS)
