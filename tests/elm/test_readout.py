import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Ridge
from threadpoolctl import threadpool_info, threadpool_limits

from lsmachines import solve_readout
from problems import objective, sigmoid_problem
from replication.elm.protocol import SETTINGS, readout_problem

SHAPES = [(80, 25), (25, 80), (8, 400)]
seeds = st.integers(0, 10**6)
strengths = st.floats(-4, 1).map(lambda exponent: 10.0**exponent)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("b", [1e-9, 0.3])
def test_ridge_matches_scikit_learn(shape, b):
    H, T = sigmoid_problem(0, *shape)
    result = solve_readout(H, T, lam=b, gamma=0, eps=1)
    expected = Ridge(2 * b, fit_intercept=False, solver="svd").fit(H, T).coef_
    np.testing.assert_allclose(result.coef, expected, rtol=1e-6, atol=1e-9)
    assert result.lower_bound == pytest.approx(result.objective)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("b", [0, 1e-4, 0.3])
def test_l1_matches_scikit_learn(shape, b):
    H, T = sigmoid_problem(1, *shape)
    a, total = 0.05, 0.05 + 2 * b
    peer = ElasticNet(total / len(H), l1_ratio=a / total, fit_intercept=False, tol=1e-13)
    expected = peer.set_params(max_iter=10**6).fit(H, T).coef_
    result = solve_readout(H, T, lam=1, gamma=a, eps=b, penalty="l1")
    np.testing.assert_allclose(result.coef, expected, atol=1e-5)
    assert result.lower_bound <= objective(H, T, expected, a, b, 1) * (1 + 1e-12)


def test_plain_model_matches_the_pseudo_inverse_on_an_ill_conditioned_layer():
    H, T = sigmoid_problem(2, 200, 60, n_inputs=2)
    assert np.linalg.cond(H) > 1e7
    result = solve_readout(H, T, lam=0, gamma=1, eps=1)
    np.testing.assert_allclose(H @ result.coef, H @ np.linalg.lstsq(H, T)[0], atol=1e-5)


def test_a_truncated_rank_certifies_nothing():
    H, T = np.diag([1.0, 1e-20]), np.ones(2)
    assert solve_readout(H, T, lam=0, gamma=0, eps=0).lower_bound == 0
    assert solve_readout(H, T, lam=1e-15, gamma=1, eps=0).lower_bound == 0


@pytest.mark.parametrize("b", [1e-30, 1e-200, 1e-320])
def test_a_vanishing_ridge_certifies_no_more_than_least_squares(b):
    H, T = sigmoid_problem(0, 40, 10)
    least_squares = np.linalg.lstsq(H, T)[1][0] / 2
    assert solve_readout(H, T, lam=1, gamma=0.1, eps=b).lower_bound <= least_squares * (1 + 1e-6)


def minimum_by_search(H, T, a, b):
    """Descend from two starts in every orthant; with β = sign·s² the objective is smooth."""
    best = np.inf
    for signs in itertools.product((-1.0, 0.0, 1.0), repeat=H.shape[1]):
        for size in (0.7, 3.0):
            start = size * np.abs(signs)
            found = minimize(
                lambda s, signs=signs: objective(H, T, signs * s**2, a, b, 0.5),
                start,
                bounds=[(0, 50)] * len(start),
            )
            best = min(best, found.fun)
    return best


@pytest.mark.parametrize("seed", range(16))
def test_the_true_minimum_of_a_tiny_problem_is_reached_and_bounded(seed):
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(rng.choice([2, 6]), 3)) + rng.choice([0, 1])
    T = 2 * rng.normal(size=len(H))
    a, b = 10 ** rng.uniform(-1, 0.3), rng.choice([0, 0.02, 0.5])
    result, minimum = solve_readout(H, T, lam=1, gamma=a, eps=b), minimum_by_search(H, T, a, b)
    assert result.lower_bound <= minimum + 1e-9
    assert result.objective == pytest.approx(minimum, abs=1e-5)
    assert result.lower_bound > 0 or b == 0


@given(seeds, st.integers(1, 40), st.integers(1, 60), strengths, st.just(0.0) | strengths)
def test_half_ends_at_a_coordinate_wise_minimum(seed, n_rows, n_nodes, a, b):
    H, T = sigmoid_problem(seed, n_rows, n_nodes)
    result = solve_readout(H, T, lam=1, gamma=a, eps=b)
    assert result.objective == pytest.approx(objective(H, T, result.coef, a, b, 0.5))
    assert result.objective <= T @ T / 2 * (1 + 1e-12)
    for column, x in zip(H.T, result.coef, strict=True):
        rest = T - H @ result.coef + x * column
        tried = np.append(np.linspace(0, 1.2, 200) * (rest @ column) / (column @ column), x)
        costs = np.sum((rest[:, None] - np.outer(column, tried)) ** 2, axis=0) / 2
        costs += a * np.sqrt(np.abs(tried)) + b * tried**2
        assert costs[-1] <= costs.min() + 1e-9


@given(seeds, st.integers(1, 40), st.integers(1, 60), strengths, st.just(0.0) | strengths)
def test_l1_meets_its_optimality_conditions_with_repeated_and_dead_nodes(
    seed, n_rows, n_nodes, a, b
):
    H, T = sigmoid_problem(seed, n_rows, n_nodes)
    H = np.column_stack([H, H[:, ::3], np.zeros(n_rows)])
    result = solve_readout(H, T, lam=1, gamma=a, eps=b, penalty="l1")
    pull, used = H.T @ (T - H @ result.coef) - 2 * b * result.coef, result.coef != 0
    np.testing.assert_allclose(pull[used], a * np.sign(result.coef[used]), rtol=1e-5)
    assert np.abs(pull).max() <= a * (1 + 1e-5)
    assert result.lower_bound == pytest.approx(result.objective, rel=1e-5)


@pytest.mark.parametrize("penalty", ["l0.5", "l1"])
@pytest.mark.parametrize("threads", [1, 2])
def test_outputs_are_solved_as_if_alone(penalty, threads):
    H, t = sigmoid_problem(3, 30, 700)
    T = np.column_stack([t, 1000 * t**2, 0 * t, -t, t**3, H[:, 0], np.sign(t)])
    settings = {"lam": 0.01, "gamma": 1, "eps": 1, "penalty": penalty}
    with threadpool_limits(threads):
        before = threadpool_info()
        together = solve_readout(H, T, **settings)
        assert threadpool_info() == before
    alone = [solve_readout(H, column, **settings) for column in T.T]
    np.testing.assert_allclose(together.coef.T, [each.coef for each in alone], rtol=1e-5, atol=1e-6)
    assert together.objective == pytest.approx(sum(each.objective for each in alone))
    assert together.lower_bound == pytest.approx(sum(each.lower_bound for each in alone))


@pytest.mark.parametrize("solver", ["auto", "fixed-point"])
def test_is_not_stuck_at_zero(solver):
    H = np.array([[-2.0], [-1], [1], [2]])
    result = solve_readout(H, 3 * H[:, 0], lam=0.01, gamma=1, eps=0, solver=solver)
    assert result.coef == pytest.approx([2.9997], abs=1e-4)


@pytest.mark.parametrize("solver", ["auto", "fixed-point"])
@pytest.mark.parametrize("penalty", ["l0.5", "l1"])
@pytest.mark.parametrize("shape", [(3, 5), (5, 3)])
def test_zeros_in_give_zeros_out(solver, penalty, shape):
    for H, T in ((np.zeros(shape), np.ones(shape[0])), (np.ones(shape), np.zeros(shape[0]))):
        result = solve_readout(H, T, lam=1, gamma=1, eps=0, penalty=penalty, solver=solver)
        assert result.converged
        assert not result.coef.any()


@pytest.mark.parametrize("solver", ["auto", "fixed-point"])
def test_says_when_it_stops_short(solver):
    H, T = sigmoid_problem(4, 60, 100)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        result = solve_readout(H, T, lam=0.01, gamma=1, eps=1, solver=solver, max_iter=3)
    assert (result.converged, result.n_iter) == (False, 3)
    assert result.lower_bound <= solve_readout(H, T, lam=0.01, gamma=1, eps=1).objective


@given(seeds, st.sampled_from(SHAPES[:2]), st.sampled_from(["l1", "l0.5", "row-l0.5"]))
def test_from_any_start_it_descends_and_a_convex_answer_is_the_same(seed, shape, penalty):
    H, t = sigmoid_problem(seed, *shape)
    T, settings = (
        np.column_stack([t, t**2]),
        {"lam": 0.05, "gamma": 1, "eps": 0.1, "penalty": penalty},
    )
    fresh = solve_readout(H, T, **settings)
    start = fresh.coef + np.random.default_rng(seed).normal(size=fresh.coef.shape)
    given_start = start.copy()
    moved, resumed = (solve_readout(H, T, **settings, start=each) for each in (start, fresh.coef))
    np.testing.assert_array_equal(start, given_start)
    assert resumed.objective <= fresh.objective * (1 + 1e-9)
    assert fresh.lower_bound <= moved.objective * (1 + 1e-9)
    assert moved.objective < objective(H, T, start, 0.05, 0.005, 1 if penalty == "l1" else 0.5)
    if penalty == "l1":
        np.testing.assert_allclose(moved.coef, fresh.coef, atol=1e-5)
        assert resumed.n_iter < fresh.n_iter


def test_the_start_decides_which_fixed_point_the_iteration_reaches():
    H, T, settings = np.diag([1, 0.5]), [1, 2.7], {"lam": 1, "gamma": 1, "eps": 0.1}
    ends = [solve_readout(H, T, **settings, solver="fixed-point", start=s) for s in (None, [3, 5])]
    np.testing.assert_allclose([end.coef for end in ends], [[0, 0], [0, 2.2611]], atol=1e-4)


@pytest.mark.parametrize("dataset", ["australian", "ionosphere", "balance"])
def test_is_certified_and_beats_the_iteration_at_the_papers_settings(dataset, require):
    require(dataset)
    H, T = readout_problem(dataset, seed=100)
    settings = SETTINGS[dataset].penalties("l2-l0.5")
    result = solve_readout(H, T, **settings)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        iterated = solve_readout(H, T, **settings, solver="fixed-point", max_iter=2000)
    assert 1 - result.lower_bound / result.objective < 0.005
    assert result.objective <= iterated.objective


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"H": [[np.nan], [1]]}, "H must hold finite"),
        ({"T": [np.inf, 1]}, "T must hold finite"),
        ({"T": ["a", "b"]}, "T must hold finite"),
        ({"H": [1, 2]}, "H must be 2-D"),
        ({"H": np.empty((0, 1))}, "H must be 2-D and not empty"),
        ({"H": [[1e200], [1]]}, "H holds a value"),
        ({"T": [1, 2, 3]}, "2 rows but T has 3"),
        ({"lam": -1}, "lam must"),
        ({"gamma": np.nan}, "gamma must"),
        ({"eps": "1"}, "eps must"),
        ({"penalty": "l2"}, "penalty must"),
        ({"solver": "fast"}, "solver must"),
        ({"tol": -1}, "tol must"),
        ({"max_iter": 0}, "max_iter must"),
        ({"start": [1, 2]}, r"start must have shape \(1,\)"),
        ({"start": [np.nan]}, "start must hold finite"),
    ],
)
def test_names_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        solve_readout(**{"H": [[1], [2]], "T": [1, 2], "lam": 1, "gamma": 1, "eps": 1} | change)
