"""The theory chapters' stored results must be what today's code gives."""

from itertools import islice

import numpy as np
import pytest

from lsmachines.elm.fixed_point import extreme_eigenvalues
from lsmachines.elm.objective import Penalty
from problems import sigmoid_problem
from replication import paths
from replication.elm.printed import algorithm_1
from replication.runner.store import Store
from replication.theory import loss_trials, search_trials, step_trials

REPLAYED = [
    (search_trials, "balance", "sample", "objective", 1e-5),
    (search_trials, "colon", "sample", "objective", 1e-5),
    (loss_trials, "mpg", "insensitive", "mse", 0.01),
    (loss_trials, "ionosphere", "hinge", "accuracy", 0.01),
    (step_trials, "ionosphere", "exact", "objective", 0.01),
]


@pytest.mark.parametrize("module", [search_trials, loss_trials, step_trials])
def test_exactly_the_declared_trials_are_stored(module):
    declared = {trial.fingerprint for trial in module.declare()}
    assert Store(paths.RESULTS, module.EXPERIMENT.name).fingerprints() == declared


@pytest.mark.slow
@pytest.mark.parametrize(("module", "dataset", "method", "column", "rel"), REPLAYED)
def test_a_stored_trial_replays(module, dataset, method, column, rel):
    trial = [t for t in module.declare() if (t.dataset, t.method) == (dataset, method)][-1]
    stored = module.EXPERIMENT.stored_row(fingerprint=trial.fingerprint)
    assert module.EXPERIMENT.rows(trial)[0][column] == pytest.approx(stored[column], rel=rel)


def test_the_varied_iteration_includes_algorithm_1():
    H, T = sigmoid_problem(0, n_rows=10, n_nodes=15)
    (printed,) = islice(algorithm_1(H, T, a=0.1, b=0.05, xi=1e-3, cap=30), 29, None)
    step = 2 / extreme_eigenvalues(H)[1]
    assert printed.any()
    assert np.allclose(step_trials.iterate(H, T, Penalty(0.1, 0.05, 0.5), step, 3.14, 30), printed)
