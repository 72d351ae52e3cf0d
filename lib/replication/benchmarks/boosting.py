"""The self-tuning ensemble beside boosted trees, on real tables of up to 100,000 rows."""

import contextlib
import io
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import loguniform, uniform
from sklearn.model_selection import (
    KFold,
    ParameterSampler,
    StratifiedKFold,
    train_test_split,
)
from threadpoolctl import threadpool_limits

import lsmachines as ls
from lsmachines._numeric.typing import Floats
from replication.benchmarks import real_tables
from replication.benchmarks.real_tables import Data
from replication.benchmarks.resources import traced
from replication.benchmarks.small_models import encoded, log_means, ratio
from replication.runner.experiment import Experiment
from replication.runner.parameters import Names, choose, seeds
from replication.runner.revisions import LSSVM_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.verdicts.inference import Effect


class Coverage(NamedTuple):
    """The tables that run at one size, and the most splits that each gets."""

    tables: tuple[str, ...]
    n_splits: int


OURS = "c-lssvem-cv"
WITH_GROUPS = "c-lssvem-cv-groups"
STOPPED = "catboost-stopped"
TABLES = real_tables.TABLES | real_tables.LARGEST
_LARGE = ("wages", "protein", "diamonds", "flights", "fertility")
# For each limit on the training rows.
SIZES = {
    1000: Coverage(tuple(TABLES), n_splits=2),
    10_000: Coverage(("loans", "hotels", "computer", "credit", "churn", *_LARGE), n_splits=2),
    100_000: Coverage(_LARGE, n_splits=1),
}
# CatBoost is very slow on its 32 classes, so it gets one split.
SLOWEST = "leaves"
# Early stopping is not run on these, which take CatBoost longer than all the others together.
SLOW = ("leaves", "libras", "splice")
SPLIT: dict[str, Any] = {"n_test": 10_000, "least_test_share": 0.25}
LIGHTGBM = {"draws": 6, "folds": 5, "used_folds": 2, "eta": 0.05, "patience": 30, "trees": 2000}
DESIGN_TABLES = (
    "Puma32H", "Weather Izmir", "Grid Stability (for each task)", "Airfoil", "SkillCraft",
    "Communities and Crime", "CPSSW8", "Computers", "DoctorContacts", "txhousing", "College",
    "Carseats", "Sacramento", "deliveries", "SaratogaHouses", "Hitters", "VietNamI",
    "Credit Approval", "Page Blocks", "Satimage", "Hypothyroid", "Contraceptive", "Nursery", "FARS",
    "Dermatology", "HMDA", "HealthInsurance", "hpc_data", "stackoverflow", "OJ", "email",
    "Caravan", "taxi", "ad_data", "flchain", "wa_churn",
)  # fmt: skip
STOPPING = {"validation_share": 0.2, "patience": 50}
XRFM = {"validation_share": 0.2}

Predict = Callable[[], Floats]


class Contender(NamedTuple):
    """`fit` takes the rows and a seed. It returns a call that predicts the test rows."""

    fit: Callable[[Data, int], Predict]
    settings: dict[str, Any]
    revision: int = 1


def _predictor(model: Any, X: Any, data: Data) -> Predict:
    return lambda: model.predict_proba(X) if data.n_classes else model.predict(X)


def _ensemble(data: Data, seed: int, knows_groups: bool = False) -> Predict:
    kind = ls.CoupledLSSVMClassifierCV if data.n_classes else ls.CoupledLSSVMRegressorCV
    groups = data.groups if knows_groups else None
    model = kind(random_state=seed).fit(data.X_train, data.y_train, groups=groups)
    return _predictor(model, data.X_test, data)


def with_categories(data: Data) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Text as categories, with a gap as one more, and dates as numbers of days."""
    table = pd.concat([data.X_train, data.X_test]).rename(columns=lambda c: c.replace(" ", "_"))
    names = []
    for name in table.select_dtypes(exclude=["number", "bool"]):
        dates = pd.to_datetime(table[name].astype(str), format="%Y-%m-%d", errors="coerce")
        if dates.notna().all():
            table[name] = (dates - dates.min()).dt.days
        else:
            codes, _ = pd.factorize(table[name], use_na_sentinel=False)
            table[name] = pd.Categorical(codes)
            names.append(name)
    return table[: len(data.y_train)], table[len(data.y_train) :], names


def _held_out(X: Any, y: Floats, data: Data, share: float, seed: int) -> list[Any]:
    labels = y if data.n_classes else None
    return train_test_split(X, y, test_size=share, stratify=labels, random_state=seed)


def _catboost(data: Data, seed: int, stops_early: bool = False) -> Predict:
    import catboost

    X, X_test, categories = with_categories(data)
    kind = catboost.CatBoostClassifier if data.n_classes else catboost.CatBoostRegressor
    model = kind(random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
    y = data.y_train
    stopping = {}
    if stops_early:
        X, X_held, y, y_held = _held_out(X, y, data, STOPPING["validation_share"], seed)
        stopping = {"eval_set": (X_held, y_held), "early_stopping_rounds": STOPPING["patience"]}
    model.fit(X, y, cat_features=categories, **stopping)
    answer = "Probability" if data.n_classes else "RawFormulaVal"
    return lambda: model.predict(X_test, prediction_type=answer, thread_count=1)


def _lightgbm_objective(n_classes: int) -> dict[str, Any]:
    """Its default is regression."""
    if n_classes > 2:
        return {"objective": "multiclass", "num_class": n_classes}
    return {"objective": "binary"} if n_classes else {}


class _Tried(NamedTuple):
    loss: float
    n_trees: int
    parameters: dict[str, Any]


def _lightgbm(data: Data, seed: int) -> Predict:
    import lightgbm

    X, X_test, _ = with_categories(data)
    common = {"num_threads": 1, "verbose": -1, "seed": seed, "learning_rate": LIGHTGBM["eta"]}
    common |= _lightgbm_objective(data.n_classes)
    space = {
        "num_leaves": [4, 8, 16, 32, 64, 128],
        "min_data_in_leaf": [3, 10, 30],
        "feature_fraction": uniform(0.3, 0.7),
        "lambda_l2": loguniform(0.01, 10),
    }
    kind = StratifiedKFold if data.n_classes else KFold
    splitter = kind(LIGHTGBM["folds"], shuffle=True, random_state=seed)
    folds = list(splitter.split(X, data.y_train))[: int(LIGHTGBM["used_folds"])]
    rows = lightgbm.Dataset(X, data.y_train, params={"feature_pre_filter": False})
    rows.free_raw_data = False
    tried = []
    for drawn in ParameterSampler(space, LIGHTGBM["draws"], random_state=seed):
        stop = lightgbm.early_stopping(int(LIGHTGBM["patience"]), verbose=False)
        curves = lightgbm.cv(common | drawn, rows, int(LIGHTGBM["trees"]), folds, callbacks=[stop])
        (mean_loss,) = [name for name in curves if name.endswith("mean")]
        losses = np.array(curves[mean_loss])
        tried.append(_Tried(losses.min(), int(losses.argmin()) + 1, drawn))
    best = min(tried, key=lambda each: each.loss)
    booster = lightgbm.train(common | best.parameters, rows, best.n_trees)
    return lambda: np.asarray(booster.predict(X_test, num_threads=1))


def _xrfm(data: Data, seed: int) -> Predict:
    """It takes only numbers, so it gets the features that our models make for themselves."""
    import torch
    from xrfm import xRFM

    torch.set_num_threads(1)
    data = encoded(data)
    y = data.y_train
    if not data.n_classes:
        mean = y.mean()
        spread = y.std()
        y = ((y - mean) / spread).astype(np.float32)
    X = data.X_train.astype(np.float32)
    X_fit, X_held, y_fit, y_held = _held_out(X, y, data, XRFM["validation_share"], seed)
    metric = "logloss" if data.n_classes else "mse"
    model = xRFM(device="cpu", tuning_metric=metric, random_state=seed, verbose=False)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        model.fit(X_fit, y_fit, X_held, y_held)
    predict = _predictor(model, data.X_test.astype(np.float32), data)
    if data.n_classes:
        return predict
    return lambda: mean + spread * predict().ravel()


METHODS = {
    OURS: Contender(_ensemble, {}, LSSVM_TUNING),
    WITH_GROUPS: Contender(partial(_ensemble, knows_groups=True), {}, LSSVM_TUNING),
    "catboost": Contender(_catboost, {}),
    STOPPED: Contender(partial(_catboost, stops_early=True), STOPPING),
    "lightgbm": Contender(_lightgbm, LIGHTGBM),
    "xrfm": Contender(_xrfm, XRFM),
}


def declare(
    datasets: Names = None, methods: Names = None, trials: int = 2, seed: int = 0
) -> list[Trial]:
    splits = seeds(seed, trials)
    datasets = choose("datasets", datasets, TABLES)
    methods = choose("methods", methods, METHODS)
    declared = []
    for size, coverage in SIZES.items():
        for split, dataset, name in product(splits[: coverage.n_splits], datasets, methods):
            if dataset not in coverage.tables:
                continue
            if name == "xrfm" and size != min(SIZES):
                continue
            if name == STOPPED and dataset in SLOW:
                continue
            if name == WITH_GROUPS and dataset not in real_tables.GROUPS:
                continue
            if dataset == SLOWEST and split != seed:
                continue
            method = METHODS[name]
            settings = SPLIT | method.settings | real_tables.kept_apart(dataset)
            declared.append(Trial(dataset, name, split, {"size": size}, settings, method.revision))
    return declared


def installed() -> list[str]:
    """xRFM is an optional extra, because it needs PyTorch."""
    return [name for name in METHODS if name != "xrfm" or find_spec("xrfm")]


@cache
def _warm_up(method: str) -> None:
    """Leave imports and compiling out of every method's time."""
    for name in ("births", "credit"):
        data = real_tables.split(name, seed=0, n_train=500, n_test=10, least_test_share=0.25)
        predict = METHODS[method].fit(data, 0)
        predict()


def measure(trial: Trial) -> Row:
    size = trial.factors["size"]
    data = real_tables.fair_split(trial.dataset, trial.seed, size, **SPLIT)
    fit = partial(METHODS[trial.method].fit, data, trial.seed)
    row: Row = {"n_train": len(data.y_train), "n_test": len(data.y_test)}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _warm_up(trial.method)
        start = time.process_time()
        if trial.method == OURS and size == max(SIZES):
            predict, row["megabytes"] = traced(fit)
        else:
            predict = fit()
        middle = time.process_time()
        predicted = predict()
        end = time.process_time()
        loss = data.loss(np.asarray(predicted, dtype=np.float64))
    return row | {
        "n_classes": data.n_classes,
        "loss": loss,
        "seconds": round(middle - start, 3),
        "predict_seconds": round(end - middle, 3),
    }


def by_table(results: pd.DataFrame, size: int, measure: str = "loss") -> pd.DataFrame:
    """Mean logarithms over the splits: a row for each table, and a column for each method."""
    return log_means(results[results["size"] == size], measure, "size").droplevel("size")


def against(results: pd.DataFrame, size: int, rival: str, measure: str = "loss") -> Effect:
    """Ours as a multiple of the rival's, on the tables that it ran on."""
    return ratio(by_table(results, size, measure).dropna(subset=rival), OURS, rival)


EXPERIMENT = Experiment("bench_boosting", declare, measure)
