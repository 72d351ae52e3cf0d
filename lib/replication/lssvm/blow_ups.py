"""Blow-ups: trials in which a regressor does far worse than predicting a constant."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lsmachines._numeric.typing import Floats
from replication.lssvm import experiments, protocol
from replication.lssvm.methods import METHODS
from replication.runner.experiment import Experiment
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.split import Split

# A blow-up has more than this many times the RMSE of predicting the training rows' mean.
BLOW_UP = 2.0
ENSEMBLE = "c-lssvem-validated"


def has_blown_up(rows: pd.DataFrame) -> pd.Series:
    """A classifier's error is bounded, so it never has."""
    errors = rows.reindex(columns=["mse", "constant_mse"])
    return errors["mse"] > BLOW_UP**2 * errors["constant_mse"]


def worst_row(data: Split, predicted: Floats) -> Row:
    """Of the test row with the largest error. The columns must have been standardised.

    Its reach is how many standard deviations a value of it lies outside the training rows' range.
    """
    squares = (predicted - data.y_test) ** 2
    worst = int(squares.argmax())
    row = data.X_test[worst]
    beyond = np.maximum(row - data.X_train.max(axis=0), data.X_train.min(axis=0) - row)
    return {
        "worst_share": float(squares[worst] / squares.sum()),
        "worst_reach": float(max(beyond.max(), 0.0)),
        "worst_column": int(beyond.argmax()),
    }


def declare() -> list[Trial]:
    """The very trials of the paper's Table 1 on Abalone."""
    trials = experiments.REGRESSION.declare(datasets="abalone", methods=ENSEMBLE)
    return [replace(trial, factors={"part": "worst row"}) for trial in trials]


def measure(trial: Trial) -> Row:
    unscaled = protocol.split(trial.source, trial.seed)
    data = unscaled.scaled("standard")
    model = METHODS[ENSEMBLE].fit(trial.settings["model"], data, trial)
    predicted = model.predict(data.X_test)
    worst = worst_row(data, predicted)
    position = int(np.argmax(np.abs(predicted - data.y_test)))
    return {
        **data.scores(predicted),
        **worst,
        "constant_mse": float(np.mean((data.y_test - data.y_train.mean()) ** 2)),
        "worst_value": float(unscaled.X_test[position, worst["worst_column"]]),
        "worst_prediction": float(predicted[position]),
        "worst_target": float(data.y_test[position]),
        "top_degree": model.kernels_[np.argmax(model.weights_)].c,
    }


ABALONE = Experiment("lssvm_blow_ups", declare, measure)
