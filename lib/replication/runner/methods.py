"""A method is one entry in an experiment's table: a factory, and how to score what it builds."""

import copy
import time
import warnings
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from replication.labels import LABELS
from replication.runner.extras import ExtraMethod, extra_methods
from replication.runner.parameters import choose
from replication.runner.store import Row
from replication.runner.trials import Trial
from replication.split import Split

Options = dict[str, Any]
# From a method's options, a trial's rows and the trial to an estimator that is not yet fitted.
Factory = Callable[[Options, Split, Trial], Any]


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
    score: Callable[[Any, Split], list[Row]] = score_predictions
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
        start = time.perf_counter()
        model = self.fit(options, data, trial)
        seconds = round(time.perf_counter() - start, 4)
        return [row | {"seconds": seconds} for row in self.score(model, data)]


def run_extra(data: Split, trial: Trial, score: Callable[[Any, Split], list[Row]]) -> list[Row]:
    """The reader's method. It gets copies of the rows, which later trials will use too."""
    assert trial.extra is not None
    data, model = copy.deepcopy(data), trial.extra.build(trial.seed)
    X, y, start = data.X_train.copy(), data.y_train.copy(), time.perf_counter()
    model.fit(X, y)
    seconds = round(time.perf_counter() - start, 4)
    return [row | {"seconds": seconds} for row in score(model, data)]


def choose_methods(
    methods: Any, own: Iterable[str], extras: Any, tasks: Collection[bool]
) -> dict[str, ExtraMethod | None]:
    """The names to run, each with the reader's method if it is one. Those always run."""
    added = {
        each.label: each for each in extra_methods(extras, [*LABELS, *LABELS.values(), *own], tasks)
    }
    chosen = choose("methods", methods, [*own, *added])
    return {name: None for name in chosen if name not in added} | added


def seeded(kind: Callable[..., Any]) -> Factory:
    """A factory for a class that takes the options and the trial's seed."""
    return lambda options, data, trial: kind(**options, random_state=trial.seed)


def by_task(regressor: Factory, classifier: Factory) -> Factory:
    return lambda options, data, trial: (classifier if data.has_classes else regressor)(
        options, data, trial
    )
