"""The CV ELM under a node budget, beside a trained network and boosted trees of the same size."""

import time
import warnings
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import lsmachines as ls
from lsmachines._columns.encoding import encode, encode_training, learn_encoding
from lsmachines._columns.kinds import learn_kinds
from lsmachines._columns.reading import read_frame
from lsmachines._estimator import labels, skew
from lsmachines._estimator.table_input import feature_scaling
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats
from lsmachines.saving.export.folding import fold
from replication.benchmarks import real_tables
from replication.benchmarks.real_tables import Data
from replication.runner.clock import timed_without_compiling
from replication.runner.experiment import Experiment
from replication.runner.parameters import Names, choose, seeds
from replication.runner.revisions import ELM_LAYERS, ELM_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.verdicts.comparisons import LEAST_SETS
from replication.verdicts.inference import Effect, t_effect

BUDGETS = (8, 16, 32)
SPLIT: dict[str, Any] = {"n_train": 1000, "n_test": 5000, "least_test_share": 0.25}
MLP = {"alpha": [0.01, 0.1, 0.3, 1, 3, 10, 30, 100], "max_iter": 300, "folds": 3}
TREES = {"max_depth": [1, 2, 4], "eta": [0.1, 0.3, 0.6], "folds": 3, "patience": 20, "bins": 64}
# A split holds a threshold and a column's number, and a leaf holds a value.
SPLIT_BYTES = 6
LEAF_BYTES = 4


class Recipe(NamedTuple):
    settings: dict[str, Any]
    revision: int = 1


METHODS = {
    "elm-random": Recipe({}, ELM_TUNING),
    "elm-sampled": Recipe({"layers": ELM_LAYERS}, ELM_TUNING),
    "elm-trained": Recipe({"layers": ELM_LAYERS}, ELM_TUNING),
    "mlp-relu": Recipe(MLP),
    "mlp-tanh": Recipe(MLP),
    "small-trees": Recipe(TREES),
}
DESIGN_TABLES = (
    "Concrete", "Housing", "Abalone", "RedWine", "German", "Puma32H", "Weather Izmir", "Satimage",
    "Vehicle", "Yeast", "Credit Approval", "Communities and Crime", "scikit-learn's Digits",
    "College", "Carseats", "HMDA",
)  # fmt: skip


def declare(
    datasets: Names = None, methods: Names = None, trials: int = 2, seed: int = 0
) -> list[Trial]:
    return [
        Trial(
            dataset,
            name,
            split,
            {"budget": n},
            SPLIT | METHODS[name].settings | real_tables.kept_apart(dataset),
            METHODS[name].revision,
        )
        for split in seeds(seed, trials)
        for dataset in choose("datasets", datasets, real_tables.TABLES)
        for n in BUDGETS
        for name in choose("methods", methods, METHODS)
    ]


def measure(trial: Trial) -> Row:
    data = real_tables.fair_split(trial.dataset, trial.seed, **SPLIT)
    family, variant = trial.method.split("-")
    features = encoded(data)
    run = {"elm": _elm, "mlp": _mlp, "small": _trees}[family]
    given = data if family == "elm" else features
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*(not seen in training|are left out|unfamiliar)")
        fit = partial(run, given, variant, trial)
        (predicted, sizes), seconds = timed_without_compiling(fit, time.process_time)
    rows = Rows(features.X_train, data.y_train[:, None], np.ones(len(data.y_train)))
    return sizes | {
        "loss": data.loss(predicted),
        "seconds": round(seconds, 2),
        "n_train": len(data.y_train),
        "n_features": features.X_train.shape[1],
        "n_classes": data.n_classes,
        "is_skewed": int(not data.n_classes and bool(skew.functions_to_try(rows))),
    }


def encoded(data: Data) -> Data:
    """The features that the ELM makes for itself, so that all models have the same inputs."""
    kinds = learn_kinds(data.X_train)
    y = data.y_train
    T = labels.encode(y, np.arange(data.n_classes)) if data.n_classes else y[:, None]
    rows = Rows(read_frame(data.X_train, kinds), T, np.ones(len(T)))
    columns = learn_encoding(kinds, rows)
    features = encode_training(rows, columns, None)
    scaling = feature_scaling(features, rows._replace(X=features.X), True, len(columns))
    X_test = encode(read_frame(data.X_test, columns), columns)
    return data._replace(X_train=scaling(features.X), X_test=scaling(X_test))


def network_bytes(data: Data, n_nodes: int) -> int:
    """In single precision: a centre for each input, and the two layers with their biases."""
    n_inputs = data.X_train.shape[1]
    return 4 * (n_inputs + n_nodes * (n_inputs + 1) + (n_nodes + 1) * data.n_outputs)


def _predictions(model: Any, data: Data) -> Floats:
    model.fit(data.X_train, data.y_train)
    return model.predict_proba(data.X_test) if data.n_classes else model.predict(data.X_test)


def _elm(data: Data, hidden: str, trial: Trial) -> tuple[Floats, Row]:
    kind = ls.ELMClassifierCV if data.n_classes else ls.ELMRegressorCV
    model = kind(max_active=trial.factors["budget"], hidden=hidden, random_state=trial.seed)
    return _predictions(model, data), {"n_active": model.n_active_, "bytes": fold(model).n_bytes}


def _folds(data: Data, trial: Trial) -> list[Any]:
    kind = StratifiedKFold if data.n_classes else KFold
    splitter = kind(trial.settings["folds"], shuffle=True, random_state=trial.seed)
    return list(splitter.split(data.X_train, data.y_train))


def _mlp(data: Data, activation: str, trial: Trial) -> tuple[Floats, Row]:
    n_nodes = trial.factors["budget"]
    network = (MLPClassifier if data.n_classes else MLPRegressor)(
        hidden_layer_sizes=(n_nodes,),
        activation=activation,
        solver="lbfgs",
        max_iter=trial.settings["max_iter"],
        random_state=trial.seed,
    )
    scoring = "neg_log_loss" if data.n_classes else "neg_mean_squared_error"
    model = GridSearchCV(
        network, {"alpha": trial.settings["alpha"]}, scoring=scoring, cv=_folds(data, trial)
    )
    if not data.n_classes:
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        predicted = _predictions(model, data)
    alpha = getattr(model, "regressor_", model).best_params_["alpha"]
    return predicted, {"n_active": n_nodes, "bytes": network_bytes(data, n_nodes), "alpha": alpha}


def _trees(data: Data, _: str, trial: Trial) -> tuple[Floats, Row]:
    """As many rounds as held-out loss favours, among those that fit in the network's bytes."""
    import xgboost

    settings = trial.settings
    room = network_bytes(data, trial.factors["budget"])
    common: dict[str, Any] = {"nthread": 1, "max_bin": settings["bins"]}
    if data.n_classes == 2:
        common |= {"objective": "binary:logistic"}
    elif data.n_classes:
        common |= {"objective": "multi:softprob", "num_class": data.n_classes}
    train = xgboost.DMatrix(data.X_train, data.y_train, nthread=1)
    least_loss = np.inf
    for depth, eta in product(settings["max_depth"], settings["eta"]):
        options = common | {"max_depth": depth, "eta": eta}
        per_round = data.n_outputs * (SPLIT_BYTES * (2**depth - 1) + LEAF_BYTES * 2**depth)
        most_rounds = room // per_round
        if not most_rounds:
            continue
        curves: Any = xgboost.cv(
            options,
            train,
            most_rounds,
            folds=_folds(data, trial),
            early_stopping_rounds=settings["patience"],
        )
        losses = curves.filter(regex="test-.*-mean").to_numpy().ravel()
        if losses.min() < least_loss:
            least_loss = losses.min()
            best_options = options
            best_rounds = int(losses.argmin()) + 1
    booster = xgboost.train(best_options, train, best_rounds)
    is_leaf = booster.trees_to_dataframe()["Feature"] == "Leaf"
    n_bytes = int(np.where(is_leaf, LEAF_BYTES, SPLIT_BYTES).sum())
    predicted = booster.predict(xgboost.DMatrix(data.X_test, nthread=1)).astype(np.float64)
    if data.n_classes > 2:
        predicted /= predicted.sum(axis=1, keepdims=True)
    return predicted, {"bytes": n_bytes}


def log_means(results: pd.DataFrame, measure: str = "loss", factor: str = "budget") -> pd.DataFrame:
    """Over the splits. There is a row for each table and factor, and a column for each method."""
    logs = np.log(results[measure]).groupby(
        [results[key] for key in ("dataset", factor, "method")], sort=False
    )
    return logs.mean().unstack(sort=False)


def ratio(logs: pd.DataFrame, first: str, second: str) -> Effect:
    """The geometric mean, with its interval across the tables. Each table counts once."""
    by_table = (logs[first] - logs[second]).groupby("dataset").mean().to_numpy()
    if len(by_table) < LEAST_SETS:
        return Effect(float(np.exp(by_table.mean())), 0.0, np.inf, 1.0)
    effect = t_effect(by_table, 1 / len(by_table))
    estimate, low, high = np.exp([effect.estimate, effect.low, effect.high]).tolist()
    return Effect(estimate, low, high, effect.p)


def gap_closed(logs: pd.DataFrame, method: str, rival: str) -> float:
    """The share of the random layer's log ratio to the rival that `method` removes."""
    before = np.log(ratio(logs, "elm-random", rival).estimate)
    after = np.log(ratio(logs, method, rival).estimate)
    return float(1 - after / before)


EXPERIMENT = Experiment("bench_small_models", declare, measure)
