"""The sparse linear models, against dense formulas, brute force and known answers."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from lsmachines import (
    SparseLinearClassifierCV,
    SparseLinearRegressorCV,
    half_threshold,
    load_model,
    save_model,
    solve_readout,
)
from lsmachines._estimator.scaling import scaling_of
from lsmachines._numeric.rows import Rows
from lsmachines.elm.linear.designs import TableDesign
from lsmachines.elm.solvers.design import WideDesign

TRUE = [3, 17, 25]


def problem(n_rows, n_columns, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, TRUE] @ [2.0, -1.5, 1.0] + noise * rng.normal(size=n_rows)


def houses(n_rows=300):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "district": rng.choice(["Hill", "Port", "Vale"], n_rows),
            "area": rng.uniform(30, 120, n_rows),
            "colour": rng.choice(["red", "white"], n_rows),
            "age": np.where(rng.random(n_rows) < 0.2, np.nan, rng.uniform(0, 50, n_rows)),
        }
    )
    price = 3 * table["area"] + 80 * (table["district"] == "Port") + 40 * table["age"].isna()
    return table, price + rng.normal(size=n_rows)


@pytest.mark.parametrize("shape", [(80, 600), (400, 30), (45, 40)])
def test_finds_the_true_columns_in_their_own_units(shape):
    X, y = problem(*shape)
    units = np.random.default_rng(1).lognormal(0, 4, shape[1])
    X = (X + 1e4) * units
    model = SparseLinearRegressorCV().fit(X, y)
    assert np.flatnonzero(model.coef_).tolist() == TRUE
    assert (model.coef_ * units)[TRUE] == pytest.approx([2.0, -1.5, 1.0], abs=0.2)
    assert model.predict(X) == pytest.approx(X @ model.coef_ + model.intercept_, abs=1e-8)
    assert model.path_["coef"][model.best_index_] == pytest.approx(model.coef_)
    assert (np.count_nonzero(model.path_["coef"], axis=1) == model.path_["n_active"]).all()


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([(40, 250), (150, 130), (60, 26)]), st.integers(1, 2))
def test_no_single_column_can_lower_the_stated_objective(seed, shape, n_outputs):
    X, y = problem(*shape, seed, noise=1.0)
    Y = np.column_stack([y, X[:, 0] - y])[:, :n_outputs]
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(X))
    model = SparseLinearRegressorCV(cv=2).fit(X, Y, weights)

    centred = X - np.average(X, axis=0, weights=weights)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    H = np.sqrt(weights)[:, None] * centred / spreads
    beta = model.coef_.T * spreads[:, None]
    residuals = np.sqrt(weights)[:, None] * (Y - X @ model.coef_.T - model.intercept_)
    sizes = np.linalg.norm(beta, axis=1)
    penalty = model.gamma_ * np.sqrt(sizes).sum() + model.eps_ * sizes @ sizes
    assert model.objective_ == pytest.approx(np.sum(residuals**2) / 2 + penalty)
    curvature = weights.sum() + 2 * model.eps_
    pulls = np.linalg.norm(H.T @ residuals + weights.sum() * beta, axis=1)
    best_sizes = half_threshold(pulls / curvature, model.gamma_ / curvature)
    assert sizes == pytest.approx(best_sizes, abs=1e-5)


def test_the_certificate_holds_the_minimum_over_all_supports():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 7)) + rng.normal(size=(30, 1))
    y = X[:, :4].sum(axis=1) + 3 * rng.normal(size=30)
    model = SparseLinearRegressorCV().fit(X, y)
    H = (X - X.mean(axis=0)) / X.std(axis=0)
    options = {"lam": 1, "gamma": model.gamma_, "eps": model.eps_}
    supports = [list(each) for size in range(1, 8) for each in combinations(range(7), size)]
    least = min(solve_readout(H[:, each], y - y.mean(), **options).objective for each in supports)
    assert 0.5 * least < model.lower_bound_ <= least
    assert model.objective_ == pytest.approx(least)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_design_that_reads_the_table_equals_a_dense_one(dtype):
    rng = np.random.default_rng(0)
    rows = Rows(rng.normal(50, 3, (20, 45)).astype(dtype), rng.normal(size=(20, 2)), rng.random(20))
    chosen = np.arange(3, 18)
    scaling = scaling_of(rows, True)
    X, T, weights = rows.take(chosen)
    H, T = (
        np.sqrt(weights)[:, None] * (Z - np.average(Z, axis=0, weights=weights))
        for Z in (scaling(X), T)
    )
    ours, dense = TableDesign(rows, chosen, scaling), WideDesign(H, T)
    nodes, outputs, anchors = np.array([1, 7, 30]), np.arange(2), rng.normal(size=(2, 45))
    assert ours.gram(nodes) == pytest.approx(dense.gram(nodes))
    assert ours.squared_norms == pytest.approx(dense.squared_norms)
    step = dense.ridge_step(outputs, anchors, 2.0)
    assert ours.ridge_step(outputs, anchors, 2.0) == pytest.approx(step)
    for coef in (anchors[0], anchors[0] * (anchors[1] > 1)):
        for found, expected in zip(ours.residual(1, coef), dense.residual(1, coef), strict=True):
            assert found == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifiers_scores_are_its_coefficients(n_classes):
    X, y = problem(240, 300)
    labels = np.digitize(y, np.quantile(y, np.linspace(0, 1, n_classes + 1)[1:-1]))
    model = SparseLinearClassifierCV().fit(X[:160], labels[:160])
    assert model.coef_.shape == (1 if n_classes == 2 else 3, 300)
    assert set(TRUE) <= set(np.flatnonzero(model.coef_[0]))
    scores = (X @ model.coef_.T + model.intercept_).squeeze()
    assert model.decision_function(X) == pytest.approx(scores)
    assert model.path_["coef"][model.best_index_] == pytest.approx(model.coef_)
    # Plain least squares would hardly ever predict the class that lies between the other two.
    assert model.score(X[160:], labels[160:]) > 0.8


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_max_active_keeps_the_strongest_columns(n_outputs):
    X, y = problem(80, 300)
    model = SparseLinearRegressorCV(max_active=2).fit(X, np.column_stack([y, -y])[:, :n_outputs])
    assert np.flatnonzero(model.coef_[0]).tolist() == TRUE[:2]
    assert model.path_["n_active"].max() == 2


def test_a_raw_table_has_one_coefficient_for_each_column():
    table, price = houses()
    model = SparseLinearRegressorCV().fit(table, price)
    assert model.coef_ == pytest.approx([np.nan, 3, 0, 0], abs=0.05, nan_ok=True)
    terms = {column["name"]: column.get("terms") for column in model.columns_}
    assert terms["district"] == {"is Port": [pytest.approx(80, abs=1)]}
    assert terms["age"] == {"gap": [pytest.approx(40, abs=1)]}
    assert terms["colour"] is None
    assert (model.feature_importances_ > 0).tolist() == [True, True, False, True]
    row = {"district": "Port", "area": 50, "colour": "red", "age": 3}
    assert model.predict([row]) == pytest.approx([230], abs=1)


def test_a_skewed_target_stays_on_its_own_scale():
    X, y = problem(200, 30)
    X[0, 0] = np.nan
    model = SparseLinearRegressorCV().fit(X, np.exp(y / 2))
    linear = X[1:] @ model.coef_ + model.intercept_
    assert linear.min() < 0
    assert model.predict(X[1:]) == pytest.approx(linear)


def test_noise_gives_no_columns_and_no_importances():
    X, _ = problem(60, 500)
    y = np.random.default_rng(5).normal(size=60)
    model = SparseLinearRegressorCV().fit(X, y)
    assert not model.coef_.any()
    assert not model.feature_importances_.any()
    assert model.predict(100 * X[:2]) == pytest.approx([y.mean()] * 2)


def test_intervals_cover_new_rows_and_follow_a_column_in_use():
    X, y = problem(3400, 500, noise=0)
    y += np.where(X[:, 25] > 0, 2.0, 0.3) * np.random.default_rng(1).normal(size=len(y))
    model = SparseLinearRegressorCV().fit(X[:400], y[:400])
    lower, upper = model.predict_interval(X[400:]).T
    assert np.mean((lower < y[400:]) & (y[400:] < upper)) == pytest.approx(0.9, abs=0.04)
    widths, is_noisy = upper - lower, X[400:, 25] > 0
    assert widths[is_noisy].mean() > 2 * widths[~is_noisy].mean()


def test_novelty_looks_only_at_the_columns_in_use():
    X, y = problem(120, 300)
    model = SparseLinearRegressorCV().fit(X, y)
    rows = np.zeros((2, 300))
    rows[0, 3] = rows[1, 4] = 50
    used, unused = model.novelty(rows)
    assert unused < 1 < used
    used, unused = model.novelty(np.where(rows == 0, 0.0, np.nan))
    assert unused < 1 < used


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_saved_model_comes_back_whole(has_classes, tmp_path):
    table, price = houses()
    kind = SparseLinearClassifierCV if has_classes else SparseLinearRegressorCV
    model = kind().fit(table, pd.qcut(price, 3, labels=False) if has_classes else price)
    save_model(model, tmp_path / "linear.lsm")
    loaded = load_model(tmp_path / "linear.lsm")
    assert vars(loaded).keys() == vars(model).keys()
    for name in ("coef_", "intercept_", "path_", "columns_", "lower_bound_"):
        np.testing.assert_equal(getattr(loaded, name), getattr(model, name))
    for method in ("predict_proba" if has_classes else "predict_interval", "novelty"):
        assert (getattr(loaded, method)(table) == getattr(model, method)(table)).all()


def test_the_held_out_error_is_that_of_the_callers_folds():
    X, y = problem(60, 200)
    model = SparseLinearRegressorCV(cv=KFold(3)).fit(X, y)
    assert model.held_out_rows_[:20].max() == 19
    error = model.path_["error"][model.best_index_]
    assert np.mean(model.held_out_residuals_**2) == pytest.approx(error)


def test_a_table_that_cannot_fit_is_refused_unread():
    huge = np.broadcast_to(np.nan, (10**6, 10**7))
    with pytest.raises(MemoryError, match="1,000,000 rows and 10,000,000 columns"):
        SparseLinearRegressorCV().fit(huge, np.zeros(10**6))


@pytest.mark.slow
def test_a_wide_fit_holds_less_than_two_more_tables():
    X, y = problem(400, 25_000)
    SparseLinearRegressorCV().fit(X[:50, :100], y[:50])  # compiling allocates too
    tracemalloc.start()
    SparseLinearRegressorCV(max_active=5, cv=2).fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * X.nbytes
