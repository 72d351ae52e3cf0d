"""The self-tuning ELM's work and memory follow the size of its job."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from lsmachines import ELMRegressorCV, half_threshold
from lsmachines._estimator.folds import folds_from
from lsmachines._estimator.scaling import Scaling
from lsmachines._numeric.rows import Fold, Rows
from lsmachines.elm import fold_sums, path
from lsmachines.elm.hidden import HiddenLayer
from lsmachines.elm.network import Network
from lsmachines.elm.solvers import rowwise
from lsmachines.elm.solvers.coordinates import descend_by_nodes

UNSCALED = Scaling(np.zeros(3), np.ones(3))
EVERY_THIRD = folds_from(np.arange(60) % 3)
FOLDS = {
    "partition": EVERY_THIRD,
    "repeated": EVERY_THIRD * 2,
    "in time": [Fold(np.arange(k), np.arange(k, k + 20)) for k in (20, 40)],
    "with gaps": [Fold(fold.train[5:], fold.test) for fold in EVERY_THIRD],
}


def table(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=n_rows)


def weighted_rows():
    rng = np.random.default_rng(0)
    return Rows(rng.normal(size=(60, 3)), 5 + rng.normal(size=(60, 2)), rng.uniform(0.5, 2, 60))


def tanh_layer(seed):
    return HiddenLayer.draw(3, 25, "tanh", 1.0, np.random.RandomState(seed))


def dense_nodes(layer, X):
    return np.tanh(X @ layer.input_weights.T + layer.biases)


def test_a_wide_table_needs_a_few_copies_of_its_layer():
    X, y = table(60, 3000)
    ELMRegressorCV(random_state=0).fit(X, y)  # compiling takes memory too
    tracemalloc.start()
    try:
        model = ELMRegressorCV(random_state=0).fit(X, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 8 * model.hidden_weights_.nbytes


def test_a_row_passes_through_the_layer_a_few_times_however_long_the_path(monkeypatch):
    counts = []
    beside = HiddenLayer.beside

    def counting(layer, X, T):
        counts.append(len(X))
        return beside(layer, X, T)

    monkeypatch.setattr(HiddenLayer, "beside", counting)
    model = ELMRegressorCV(n_hidden=50, random_state=0).fit(*table(600, 4))
    assert len(model.path_["error"]) > 20
    assert sum(counts) < 20 * 600  # choosing among the six scales takes twelve passes


def cost_of_factorising(X, y, monkeypatch):
    sizes = []

    class Counting(rowwise.Cholesky):
        def __init__(self, A):
            sizes.append(len(A))
            super().__init__(A)

    with monkeypatch.context() as patch:
        patch.setattr(rowwise, "Cholesky", Counting)
        ELMRegressorCV(random_state=0).fit(X, y)
    return sum(size**3 for size in sizes)


def test_tiny_tables_of_noise_factorise_less_than_an_ordinary_table(monkeypatch):
    ordinary = cost_of_factorising(*table(200, 8), monkeypatch)
    rng = np.random.default_rng(0)
    noise = cost_of_factorising(rng.normal(size=(15, 8)), rng.normal(size=15), monkeypatch)
    unrelated = cost_of_factorising(10 * np.eye(5), np.arange(5.0), monkeypatch)
    assert max(noise, unrelated) < ordinary


@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.parametrize("name", FOLDS)
def test_the_sums_are_those_of_each_folds_own_rows(name, is_shared):
    rows = weighted_rows()
    folds = FOLDS[name]
    layers = [tanh_layer(seed) for seed in range(1 + len(folds))]
    if is_shared:
        layers = [layers[0]] * len(layers)
    test_sums = fold_sums.sums_of_test_rows(layers[1:], UNSCALED, rows, folds)
    all_sums = fold_sums.sums_of_training_rows(layers, UNSCALED, rows, folds, test_sums)
    samples = [np.arange(60)] + [fold.train for fold in folds]
    for sums, layer, sample in zip(all_sums, layers, samples, strict=True):
        X, T, weights = rows.take(sample)
        Z = np.hstack([T, dense_nodes(layer, X)])
        expected = weights.sum() * np.cov(Z.T, aweights=weights, bias=True)
        np.testing.assert_allclose(sums.products(), expected, atol=1e-11)
        np.testing.assert_allclose(sums.mean, np.average(Z, 0, weights), atol=1e-13)


@pytest.mark.parametrize("noise", [1.0, 1e-9])
def test_the_error_from_the_sums_is_that_of_the_rows_however_small(noise):
    X, T, weights = weighted_rows()
    layer = tanh_layer(0)
    readout = np.random.default_rng(1).normal(size=(25, 2))
    network = Network(UNSCALED, layer, readout, np.array([3.0, -2.0]))
    errors = noise * T
    rows = Rows(X, dense_nodes(layer, X) @ readout + network.intercept + errors, weights)
    fold = EVERY_THIRD[0]
    (sums,) = fold_sums.sums_of_test_rows([layer], UNSCALED, rows, [fold])
    expected = np.sum(weights[fold.test] @ errors[fold.test] ** 2)
    np.testing.assert_allclose(fold_sums.squared_error(network, sums), expected, rtol=1e-5)


def test_coordinate_descent_thresholds_orthonormal_nodes_by_their_length():
    linear = np.random.default_rng(0).normal(size=(3, 30))
    lengths = np.linalg.norm(linear, axis=0)
    expected = linear / lengths * half_threshold(lengths / 1.5, 1 / 1.5)
    start = np.ones((3, 30))
    coef, has_settled = descend_by_nodes(np.eye(30), linear, start, 1.0, 0.25, 1e-9, 30)
    assert has_settled
    assert 0 < np.count_nonzero(expected[0]) < 30
    np.testing.assert_allclose(coef, expected, atol=1e-8)


@pytest.mark.parametrize("max_active", [4, 25])
def test_coordinate_descent_ends_at_a_stationary_point_within_its_cap(max_active):
    X, T, _ = weighted_rows()
    H = dense_nodes(tanh_layer(0), X)
    a = 0.5
    b = 5.0
    start = np.zeros((2, 25))
    coef, has_settled = descend_by_nodes(H.T @ H, T.T @ H, start, a, b, 1e-10, max_active)
    kept = coef.any(axis=0)
    assert has_settled
    assert 4 <= kept.sum() <= max_active
    lengths = np.linalg.norm(coef[:, kept], axis=0)
    slope = (2 * b + a / 2 * lengths**-1.5) * coef[:, kept]
    np.testing.assert_allclose(((T.T - coef @ H.T) @ H)[:, kept], slope, atol=1e-5)


@pytest.mark.parametrize(
    ("n_active", "gain", "length"), [(200, 1e-4, 9), (200, 1e-2, 30), (20, 1e-4, 30)]
)
def test_a_path_ends_when_large_networks_gain_only_crumbs(n_active, gain, length):
    points = (SimpleNamespace(n_active=n_active, error=(1 - gain) ** k) for k in range(30))
    assert len(path.while_improving(points, path.SCHEDULE, lambda: None)) == length
