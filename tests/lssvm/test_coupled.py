import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from lsmachines import CoupledLSSVMRegressor, Exponential, Gaussian, Polynomial
from lsmachines._numeric import memory
from lsmachines.lssvm.coupled import DenseChain, Settings, minimise_J
from lsmachines.lssvm.solvers import factorisation
from replication.lssvm.protocol import GRID

BANK = [Polynomial(0.3, 1, 2), Gaussian(1), Exponential(2), Polynomial(0.1, 0, 3)]
TIGHT = {"scale": False, "tol": 0}


def problem(n_rows, n_columns=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows + 20, n_columns))
    y = 3 + np.sin(X.sum(axis=1)) + 0.2 * rng.normal(size=len(X))
    return X[:n_rows], y[:n_rows], X[n_rows:]


def dense_solve(kernels, X, y, X_new, w, lam, r, coupling):
    """Solve the stationarity conditions of all members at once; return predictions and J."""
    n, size, omega = len(y), len(kernels), w**r
    matrices = [kernel(X) for kernel in kernels]
    differences = np.diff(np.eye(size), axis=0)
    quadratic = np.diag(omega) + coupling * differences.T @ (omega[:-1, None] * differences)
    system, right = np.zeros((size, n + 1, size, n + 1)), np.zeros((size, n + 1))
    for i in range(size):
        for j, K in enumerate(matrices):
            system[i, :n, j] = quadratic[i, j] / omega[i] * np.column_stack([K, np.ones(n)])
        system[i, :n, i, :n] += lam * np.eye(n)
        system[i, n, i, :n], right[i, :n] = 1, y
    solution = np.linalg.solve(system.reshape(right.size, -1), right.ravel()).reshape(size, -1)
    members = list(zip(kernels, solution[:, :n], solution[:, n], strict=True))
    fitted = np.array([kernel(X) @ alpha + bias for kernel, alpha, bias in members])
    norms = np.array([alpha @ kernel(X) @ alpha for kernel, alpha, _ in members])
    losses = np.sum((fitted - y) ** 2, axis=1) + lam * norms
    losses[:-1] += coupling * np.sum((differences @ fitted) ** 2, axis=1)
    return w @ [kernel(X_new, X) @ alpha + bias for kernel, alpha, bias in members], omega @ losses


# Above 300 rows the kernels of full rank go through a Cholesky factor.
@pytest.mark.parametrize(("n_rows", "n_columns"), [(50, 4), (420, 4), (420, 1)])
@pytest.mark.parametrize(("r", "coupling"), [(2, 1), (1.5, 0.3), (4, 3)])
def test_matches_one_dense_solve_at_the_final_weights(n_rows, n_columns, r, coupling):
    X, y, X_new = problem(n_rows, n_columns)
    model = CoupledLSSVMRegressor(kernels=BANK, r=r, coupling=coupling, **TIGHT).fit(X, y)
    expected, objective = dense_solve(BANK, X, y, X_new, model.weights_, 0.1, r, coupling)
    np.testing.assert_allclose(model.predict(X_new), expected, atol=1e-6, rtol=0)
    assert model.objective_path_[-1] == pytest.approx(objective, rel=1e-8)


@pytest.mark.parametrize("n_rows", [50, 420])
def test_follows_the_literal_updates_sweep_by_sweep(n_rows):
    X, y, _ = problem(n_rows)
    model = CoupledLSSVMRegressor(kernels=BANK, scale=False).fit(X, y)
    chain = DenseChain([kernel(X) for kernel in BANK], y)
    w, path = minimise_J(chain, len(BANK), Settings(lam=0.1, r=2, c=1))
    np.testing.assert_allclose(model.objective_path_[:8], path[:8], rtol=2e-3)
    np.testing.assert_allclose(model.weights_, w, atol=1e-5)


@pytest.mark.parametrize("n_rows", [50, 420])
@pytest.mark.parametrize("kernels", [BANK[1:2], BANK])
def test_one_kernel_or_no_coupling_gives_classical_lssvms(n_rows, kernels):
    X, y, X_new = problem(n_rows)
    model = CoupledLSSVMRegressor(kernels=kernels, coupling=len(kernels) % 4, scale=False).fit(X, y)
    members = []
    for kernel in kernels:
        bordered = np.pad(kernel(X) + 0.1 * np.eye(n_rows), (0, 1), constant_values=1)
        bordered[-1, -1] = 0
        *alpha, bias = np.linalg.solve(bordered, np.append(y, 0))
        members.append(kernel(X_new, X) @ alpha + bias)
    np.testing.assert_allclose(model.predict(X_new), model.weights_ @ members, atol=1e-7)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_the_rougher_updates_for_many_rows_descend_to_the_same_limit(n_outputs, monkeypatch):
    X, y, X_new = problem(420)
    Y, model = np.outer(y, np.ones(n_outputs)), CoupledLSSVMRegressor(kernels=BANK, **TIGHT)
    exact_path = model.fit(X, Y).objective_path_
    monkeypatch.setattr(factorisation, "MANY_ROWS", 400)
    assert_descends(model, X, Y, X_new)
    assert not np.allclose(model.objective_path_[:4], exact_path[:4], rtol=1e-5)
    expected, objective = dense_solve(BANK, X, y, X_new, model.weights_, 0.1, 2, 1)
    np.testing.assert_allclose(model.predict(X_new)[:, -1], expected, atol=1e-6, rtol=0)
    assert model.objective_path_[-1] == pytest.approx(n_outputs * objective, rel=1e-8)


def test_the_books_updates_end_at_the_dense_solve():
    X, y, _ = problem(40)
    chain = DenseChain([kernel(X) for kernel in BANK], y)
    w, path = minimise_J(chain, len(BANK), Settings(lam=0.3, r=3, c=0.5, tol=0))
    expected, objective = dense_solve(BANK, X, y, X, w, 0.3, 3, 0.5)
    np.testing.assert_allclose(w @ chain.f, expected, atol=1e-6)
    assert path[-1] == pytest.approx(objective, rel=1e-9)


def assert_descends(model, X, y, X_new):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        path = model.fit(X, y).objective_path_
    assert np.isfinite(model.predict(X_new)).all()
    assert (np.diff(path) <= 1e-9 * path[:-1] + 1e-18 * y.var()).all()
    assert model.weights_.min() >= 0
    assert model.weights_.sum() == pytest.approx(1)


lengths = st.floats(0.05, 50)
any_kernel = st.sampled_from(GRID) | st.builds(Gaussian, lengths) | st.builds(Exponential, lengths)


@given(
    kernels=st.lists(any_kernel, min_size=1, max_size=6),
    shape=st.tuples(st.sampled_from([2, 9, 60, 330]), st.sampled_from([1, 3, 30])),
    seed=st.integers(0, 1000),
    lam=st.sampled_from([0, 1e-6, 0.1, 100]),
    r=st.sampled_from([1.01, 1.3, 2, 10, 600]),
    coupling=st.sampled_from([0, 0.1, 1, 20]),
)
def test_the_objective_never_rises(kernels, shape, seed, lam, r, coupling):
    model = CoupledLSSVMRegressor(kernels=kernels, lam=lam, r=r, coupling=coupling, max_iter=60)
    assert_descends(model, *problem(*shape, seed))


@pytest.mark.parametrize("shape", [(60, 2), (40, 9)])
def test_every_kernel_of_the_papers_grid_alone_and_in_banks_of_150(shape):
    for kernel in GRID:
        assert_descends(CoupledLSSVMRegressor(kernels=[kernel]), *problem(*shape))
    for start in (0, 150, 300, 350):
        assert_descends(CoupledLSSVMRegressor(kernels=GRID[start : start + 150]), *problem(*shape))


@pytest.mark.parametrize("n_rows", [60, 400])
def test_a_huge_kernel_interpolates_and_takes_the_weight(n_rows):
    X, y, _ = problem(n_rows, 30)
    model = CoupledLSSVMRegressor(kernels=[BANK[0], Polynomial(1000, 1000, 5)], r=1.05).fit(X, y)
    np.testing.assert_allclose(model.weights_, [0, 1], atol=1e-12)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)


def test_weights_equal_repeated_rows_on_a_cholesky_factor_with_several_outputs():
    X, y, X_new = problem(400)
    Y, counts = np.column_stack([y, y**2]), np.random.default_rng(0).integers(0, 8, 400) % 5 % 3
    counts[:350] = np.maximum(counts[:350], 1)
    weighted = CoupledLSSVMRegressor(tol=0).fit(X, Y, sample_weight=counts)
    repeated = CoupledLSSVMRegressor(tol=0).fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0))
    np.testing.assert_allclose(weighted.predict(X_new), repeated.predict(X_new), atol=1e-5)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_predicting_needs_no_more_memory_for_more_rows():
    X, y, _ = problem(500, 2)
    model = CoupledLSSVMRegressor(kernels=[Exponential(1)]).fit(X, y)
    few, many = (problem(n_rows, 2)[0] for n_rows in (20_000, 100_000))
    assert peak_bytes(lambda: model.predict(many)) < 1.1 * peak_bytes(lambda: model.predict(few))


def test_a_fit_too_large_for_memory_is_refused_before_it_allocates(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 16 * 10**9)
    X, y, _ = problem(80_000)

    def fit():
        with pytest.raises(MemoryError, match=r"80,000 rows needs up to [\d,.]+ GB.*n_landmarks"):
            CoupledLSSVMRegressor(kernels=[Gaussian(1)]).fit(X, y)

    assert peak_bytes(fit) < 50e6
    low_rank = CoupledLSSVMRegressor(kernels=[Polynomial(1, 1, 2)]).fit(X, X[:, 0] * X[:, 1])
    assert low_rank.score(X, X[:, 0] * X[:, 1]) > 0.9999


def test_says_when_it_stops_short():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = CoupledLSSVMRegressor(max_iter=2).fit(*problem(30)[:2])
    assert model.n_iter_ == len(model.objective_path_) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("r", 1),
        ("kernels", []),
        ("kernels", ["rbf"]),
        ("lam", -1),
        ("coupling", np.nan),
        ("max_iter", 0),
    ],
)
def test_names_a_bad_parameter(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        CoupledLSSVMRegressor(**{name: value}).fit(*problem(10)[:2])
