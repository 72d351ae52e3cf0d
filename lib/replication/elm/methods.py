"""The classifiers that the sparse ELM paper compares, and the library's self-tuning ones."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from lsmachines import CoupledLSSVMClassifierCV, ELMClassifier, ELMClassifierCV
from lsmachines._numeric.typing import Floats
from replication.elm.printed import PRINTED_STEP, Algorithm1
from replication.elm.protocol import MODELS, Setting, hidden_layer
from replication.runner.methods import Method, Options, seeded
from replication.runner.revisions import ELM_SOLVER, ELM_TUNING, LSSVM_TUNING
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.split import Split

PRINTED_CAP = 5000
STABLE_STEP = 1.9
FIXED_POINT_CAP = 20_000
EARLY_STOPS = (100, 1000)
BP = {"activation": "logistic", "solver": "adam", "learning_rate_init": 1e-3, "batch_size": 64}
BP_EPOCHS = 100
SVM = {"C": [0.1, 1, 10, 100, 1000], "gamma_factor": [0.01, 0.1, 1, 10], "folds": 3}


class SinglePrecisionMLP(MLPClassifier):
    """Trains in float32, which is faster."""

    def fit(self, X: Floats, y: Any) -> Any:
        return super().fit(X.astype(np.float32), y)


def back_propagation(options: Options, data: Split, trial: Trial) -> Any:
    options["batch_size"] = min(options["batch_size"], len(data.y_train))
    return SinglePrecisionMLP((trial.factors["n_hidden"],), **options, random_state=trial.seed)


def svm(options: Options, data: Split, trial: Trial) -> Any:
    unit = 1 / data.X_train.var(axis=0).sum()
    grid = {"C": options["C"], "gamma": [unit * factor for factor in options["gamma_factor"]]}
    folds = StratifiedKFold(options["folds"], shuffle=True, random_state=trial.seed)
    return GridSearchCV(SVC(), grid, cv=folds)


def elm(options: Options, data: Split, trial: Trial) -> Any:
    return ELMClassifier(
        n_hidden=trial.factors["n_hidden"],
        weight_scale=trial.settings.get("weight_scale", 1.0),
        scale=False,
        fit_intercept=False,
        random_state=trial.seed,
        **options,
    )


def algorithm_1(options: Options, data: Split, trial: Trial) -> Any:
    layer = hidden_layer(data.X_train.shape[1], trial.factors["n_hidden"], trial.seed)
    a = options["lam"] * options["gamma"]
    b = options["lam"] * options["eps"]
    step_factor = options.get("step_factor", PRINTED_STEP)
    return Algorithm1(layer, a, b, options["xi"], options["cap"], EARLY_STOPS, step_factor)


def self_tuning_elm(options: Options, data: Split, trial: Trial) -> Any:
    return ELMClassifierCV(n_hidden=trial.factors["n_hidden"], random_state=trial.seed)


def _both_accuracies(model: Any, data: Split) -> Row:
    training = 100 * float(np.mean(model.predict(data.X_train) == data.y_train))
    return data.scores(model.predict(data.X_test)) | {"train_accuracy": training}


def accuracies(model: Any, data: Split) -> list[Row]:
    return [_both_accuracies(model, data)]


def accuracies_and_nodes(model: Any, data: Split) -> list[Row]:
    certificate = {"objective": model.objective_, "lower_bound": model.lower_bound_}
    return [_both_accuracies(model, data) | certificate | _node_counts(model.readout_)]


def score_extra(model: Any, data: Split) -> list[Row]:
    """If the reader's method has a `readout_`, its nodes are counted for each output too."""
    readout = getattr(model, "readout_", None)
    counts = _node_counts(readout) if isinstance(readout, np.ndarray) else {}
    return [_both_accuracies(model, data) | counts]


def accuracies_by_step(model: Algorithm1, data: Split) -> list[Row]:
    def accuracy(readout: Floats) -> float:
        return data.scores(model.predict(data.X_test, readout))["accuracy"]

    row = {"accuracy": accuracy(model.readout_), "objective": model.objective_}
    row |= _node_counts(model.readout_)
    row["accuracy_a_step_before"] = accuracy(model.previous_)
    for step, readout in model.early_.items():
        row[f"accuracy_at_{step}"] = accuracy(readout)
        row[f"n_per_output_at_{step}"] = nodes_per_output(readout)
    return [row]


def nodes_in_use(coef: Floats) -> int:
    """The nodes that any output uses. `coef` has a column for each output."""
    return int(np.any(coef != 0, axis=1).sum())


def nodes_per_output(coef: Floats) -> float:
    """The mean number of nodes that one output uses."""
    return float(np.count_nonzero(coef, axis=0).mean())


def _node_counts(coef: Floats) -> Row:
    coef = coef.reshape(len(coef), -1)
    return {"n_active": nodes_in_use(coef), "n_per_output": nodes_per_output(coef)}


def _printed_options(setting: Setting) -> Options:
    return setting.penalties("l2-l0.5") | {"xi": setting.xi, "cap": PRINTED_CAP}


def _stable_options(setting: Setting) -> Options:
    return _printed_options(setting) | {"step_factor": STABLE_STEP}


def _fixed_point_options(setting: Setting) -> Options:
    return setting.penalties("l2-l0.5") | {"solver": "fixed-point", "max_iter": FIXED_POINT_CAP}


baseline = partial(Method, libraries=("scikit-learn",), score=accuracies)
pruned = partial(Method, revision=ELM_SOLVER, score=accuracies_and_nodes)

PAPER_METHODS = {
    "bp": baseline(back_propagation, BP | {"max_iter": BP_EPOCHS}, has_budget=True),
    "svm": baseline(svm, SVM),
    **{model: pruned(elm, partial(Setting.penalties, model=model)) for model in MODELS},
    "printed": Method(algorithm_1, _printed_options, score=accuracies_by_step),
}
STABLE = {"printed-stable": Method(algorithm_1, _stable_options, score=accuracies_by_step)}
ITERATION = {"fixed-point": pruned(elm, _fixed_point_options, has_budget=True)}
SELF_TUNING = {
    "elm-cv": pruned(self_tuning_elm, {}, revision=ELM_TUNING),
    "c-lssvem-cv": Method(seeded(CoupledLSSVMClassifierCV), {}, LSSVM_TUNING, score=accuracies),
}
METHODS = PAPER_METHODS | STABLE | ITERATION | SELF_TUNING
