"""A method is one entry in an experiment's table: a factory, and how to score what it builds."""

import copy
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from replication.labels import RESERVED, label
from replication.runner.clock import timed_without_compiling
from replication.runner.extras import ExtraMethod, extra_methods
from replication.runner.parameters import choose
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.split import Split

Options = dict[str, Any]
# From a method's options, a trial's rows and the trial to an estimator that is not yet fitted.
Factory = Callable[[Options, Split, Trial], Any]
# From a fitted estimator and a trial's rows to the trial's results.
Scorer = Callable[[Any, Split], list[Row]]


def score_predictions(model: Any, data: Split) -> list[Row]:
    return [data.scores(model.predict(data.X_test))]


@dataclass(frozen=True)
class Method:
    """`options` go into the trial's fingerprint. They can depend on the paper's settings.

    `libraries` names the other packages whose versions decide the answers. A method that
    `has_budget` is meant to stop at a fixed number of steps, so it does not warn when it does.
    """

    factory: Factory
    options: Options | Callable[[Any], Options]
    revision: int = 1
    libraries: tuple[str, ...] = ()
    score: Scorer = score_predictions
    has_budget: bool = False
    n_rows: int = 1

    def options_for(self, setting: Any = None) -> Options:
        return self.options(setting) if callable(self.options) else dict(self.options)

    def fit(self, options: Options, data: Split, trial: Trial) -> Any:
        action: Any = "ignore" if self.has_budget else "error"
        with warnings.catch_warnings(action=action, category=ConvergenceWarning):
            model = self.factory(dict(options), data, trial)
            model.fit(data.X_train, data.y_train)
        return model

    def run(self, options: Options, data: Split, trial: Trial) -> list[Row]:
        model, seconds = timed_without_compiling(partial(self.fit, options, data, trial))
        return _with_seconds(self.score(model, data), seconds)


def run_extra(data: Split, trial: Trial, score: Scorer = score_predictions) -> list[Row]:
    """The reader's method. It gets copies of the rows, which later trials will use too."""
    assert trial.extra is not None
    data = copy.deepcopy(data)
    model = trial.extra.build(trial.seed)
    X = data.X_train.copy()
    y = data.y_train.copy()
    _, seconds = timed_without_compiling(partial(model.fit, X, y))
    return _with_seconds([row | size_of(model) for row in score(model, data)], seconds)


def size_of(model: Any) -> Row:
    """The nodes or the columns that any output uses, if the model says."""
    if isinstance(model, Pipeline):
        return size_of(model[-1])
    if hasattr(model, "best_estimator_"):
        return size_of(model.best_estimator_)
    # A subclass of our ELM may change its readout, and leave `n_active_` as it was.
    readout = getattr(model, "readout_", None)
    if isinstance(readout, np.ndarray):
        return {"n_active": int(readout.reshape(len(readout), -1).any(axis=1).sum())}
    if hasattr(model, "n_active_"):
        return {"n_active": int(model.n_active_)}
    coef = getattr(model, "coef_", None)
    if coef is None:
        return {}
    coef = coef.toarray() if issparse(coef) else np.atleast_2d(coef)
    return {"n_active": int(coef.any(axis=0).sum())}


def _with_seconds(rows: list[Row], seconds: float) -> list[Row]:
    return [row | {"seconds": round(seconds, 4)} for row in rows]


def run_trial(
    methods: Mapping[str, Method],
    data: Split,
    trial: Trial,
    score_extra: Scorer = score_predictions,
) -> list[Row]:
    """Run the trial's method, whether it is in the table or is the reader's."""
    if trial.extra:
        return run_extra(data, trial, score_extra)
    return methods[trial.method].run(trial.settings["model"], data, trial)


def choose_methods(
    methods: Any, own: Iterable[str], extras: Any, tasks: Collection[bool]
) -> dict[str, ExtraMethod | None]:
    """The names to run, each with the reader's method if it is one. Those always run."""
    taken = [*RESERVED, *RESERVED.values(), *own, *map(label, own)]
    added = {extra.label: extra for extra in extra_methods(extras, taken, tasks)}
    chosen = choose("methods", methods, [*own, *added])
    return {name: None for name in chosen if name not in added} | added


def seeded(kind: Callable[..., Any]) -> Factory:
    """A factory for a class that takes the options and the trial's seed."""
    return lambda options, data, trial: kind(**options, random_state=trial.seed)


def by_task(regressor: Factory, classifier: Factory) -> Factory:
    def build(options: Options, data: Split, trial: Trial) -> Any:
        factory = classifier if data.has_classes else regressor
        return factory(options, data, trial)

    return build
