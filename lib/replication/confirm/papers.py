"""The two papers' methods on tables that the papers did not use."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler

from replication.confirm import tables
from replication.elm import frontier
from replication.lssvm import protocol
from replication.lssvm.blow_ups import worst_row
from replication.lssvm.methods import METHODS, coupled, with_kernels
from replication.runner.experiment import Experiment
from replication.runner.parameters import Names, choose, seeds
from replication.runner.revisions import ELM_SOLVER, LSSVM_SOLVER
from replication.runner.store import Row
from replication.runner.trials import Trial, with_each_seed
from replication.split import Split

ELM_SPLITS = 5
ELM_METHODS = ("l2-l0.5", "l2-l1", "l1")
N_HIDDEN = 600

LSSVM_SPLITS = 10
# One trial fits these three, because they share the costly ranking of the kernels.
ENSEMBLES = "ensembles"
VARIANTS = ("c-lssvem-validated", "c-lssvem-uncoupled", "lssvm-single")
REGRESSORS = ("rr", "svr", "rf", "gbr", "dtr", "xgboost")
CLASSIFIERS = ("rr", "svr", "rf", "selectors")


def declare_elm(datasets: Names = None, trials: Any = ELM_SPLITS, seed: Any = 0) -> list[Trial]:
    declared = []
    for name in choose("datasets", datasets, tables.two_classes()):
        unseeded = [
            Trial(
                name,
                method,
                seed=0,
                factors={"n_hidden": N_HIDDEN},
                settings=tables.description(name) | {"model": frontier.search_of(method)},
                revision=ELM_SOLVER,
                n_rows=len(frontier.BUDGETS),
            )
            for method in ELM_METHODS
        ]
        declared += with_each_seed(unseeded, seeds(seed, trials))
    return declared


def measure_elm(trial: Trial) -> list[Row]:
    data = tables.split(trial.dataset, trial.seed)
    scaler = MinMaxScaler((-1, 1)).fit(data.X_train)
    X_train = scaler.transform(data.X_train)
    X_test = scaler.transform(data.X_test)
    return frontier.measure_on(data._replace(X_train=X_train, X_test=X_test), trial)


def declare_lssvm(datasets: Names = None, trials: Any = LSSVM_SPLITS, seed: Any = 0) -> list[Trial]:
    rivals: dict[str, tuple[str, ...]] = {
        **dict.fromkeys(tables.regression(), REGRESSORS),
        **dict.fromkeys(tables.two_classes(), CLASSIFIERS),
        **dict.fromkeys(tables.more_classes(), ()),
    }
    declared = []
    for name in choose("datasets", datasets, rivals):
        unseeded = [_lssvm_trial(name, method) for method in (ENSEMBLES, *rivals[name])]
        declared += with_each_seed(unseeded, seeds(seed, trials))
    return declared


def _lssvm_trial(dataset: str, method: str) -> Trial:
    setting = protocol.Setting()
    trial = Trial(dataset, method, seed=0, settings=tables.description(dataset))
    if method == ENSEMBLES:
        trial.settings["model"] = {name: METHODS[name].options_for(setting) for name in VARIANTS}
        return replace(trial, revision=LSSVM_SOLVER, n_rows=len(VARIANTS))
    trial.settings["model"] = METHODS[method].options_for(setting)
    return replace(trial, revision=METHODS[method].revision, n_rows=METHODS[method].n_rows)


def measure_lssvm(trial: Trial) -> list[Row]:
    return measure_lssvm_on(tables.split(trial.dataset, trial.seed).scaled("standard"), trial)


def measure_lssvm_on(data: Split, trial: Trial) -> list[Row]:
    if trial.method == ENSEMBLES:
        rows = _ensembles(data, trial)
    else:
        method = METHODS[trial.method]
        rows = method.score(method.fit(trial.settings["model"], data, trial), data)
    if data.has_classes:
        return rows
    constant_mse = float(np.mean((data.y_test - data.y_train.mean()) ** 2))
    return [row | {"constant_mse": constant_mse} for row in rows]


def _ensembles(data: Split, trial: Trial) -> list[Row]:
    ranked = protocol.validated_kernels(data)
    rows = []
    for name, options in trial.settings["model"].items():
        method = replace(METHODS[name], factory=coupled)
        model = method.fit(with_kernels(options, ranked), data, trial)
        predicted = model.predict(data.X_test)
        row = {"method": name, **data.scores(predicted), "top_weight": float(model.weights_.max())}
        rows.append(row if data.has_classes else row | worst_row(data, predicted))
    return rows


ELM = Experiment("confirm_elm", declare_elm, measure_elm)
LSSVM = Experiment("confirm_lssvm", declare_lssvm, measure_lssvm, METHODS)
