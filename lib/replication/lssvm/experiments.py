"""The coupled LS-SVM paper's comparisons on tables and on digits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from replication.lssvm import protocol
from replication.lssvm.methods import ENSEMBLES, METHODS
from replication.runner.store import Row
from replication.runner.trials import Experiment, Names, Trial, choose, seeds
from replication.split import Split

REGRESSORS = ("rr", "svr", "svr-raw", "rf", "gbr", "dtr", "xgboost", *ENSEMBLES)
CLASSIFIERS = ("rr", "svr", "svr-raw", "rf", "selectors", *ENSEMBLES)
IMAGE_CLASSIFIERS = ("adaboost", "rr", "rf", "votes", *ENSEMBLES)


def settings(dataset: str, method: str) -> dict[str, Any]:
    model = METHODS[method].options_for(protocol.setting_for(dataset))
    scaling = "pixels" if dataset in protocol.DIGITS else "standard"
    scaling = "raw" if method == "svr-raw" else scaling
    return {"model": model, "scaling": scaling, "search_rows": protocol.SEARCH_ROWS}


def declare(
    known_datasets: Sequence[str],
    known_methods: Sequence[str],
    datasets: Names = None,
    methods: Names = None,
    trials: int = 10,
    seed: int = 0,
) -> list[Trial]:
    return [
        Trial(dataset, method, trial_seed, {}, settings(dataset, method), METHODS[method].revision)
        for dataset in choose("datasets", datasets, known_datasets)
        for trial_seed in seeds(seed, trials)
        for method in choose("methods", methods, known_methods)
    ]


def measure(trial: Trial) -> list[Row]:
    return measure_on(protocol.split(trial.dataset, trial.seed), trial)


def measure_on(data: Split, trial: Trial) -> list[Row]:
    data = data.scaled(trial.settings["scaling"])
    return METHODS[trial.method].run(trial.settings["model"], data, trial)


def _experiment(name: str, datasets: Sequence[str], methods: Sequence[str]) -> Experiment:
    return Experiment(name, partial(declare, datasets, methods), measure, METHODS)


REGRESSION = _experiment("lssvm_regression", protocol.REGRESSION, REGRESSORS)
CLASSIFICATION = _experiment("lssvm_classification", protocol.CLASSIFICATION, CLASSIFIERS)
DIGITS = _experiment("lssvm_digits", protocol.DIGITS, IMAGE_CLASSIFIERS)
