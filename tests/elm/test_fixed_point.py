import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from lsmachines import convergence_bound, half_threshold, solve_readout
from lsmachines.elm.fixed_point import Gamma
from lsmachines.elm.objective import Penalty
from problems import objective, sigmoid_problem


def iterate(H, T, steps, **settings):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return solve_readout(H, T, solver="fixed-point", tol=0, max_iter=steps, **settings)


@pytest.mark.parametrize("shape", [(30, 10), (6, 40)])
def test_matches_the_formula_in_numpy_and_descends(shape):
    H, T = sigmoid_problem(0, *shape)
    a, b, step = 0.01, 0.1, 0.99 / np.linalg.norm(H, 2) ** 2
    coef, values = np.zeros(shape[1]), []
    for _ in range(600):
        moved = coef + step * H.T @ (T - H @ coef)
        expected = half_threshold(moved / (1 + 2 * b * step), a * step / (1 + 2 * b * step))
        coef = Gamma(coef, H, T, Penalty(a, b, 0.5), step)
        np.testing.assert_allclose(coef, expected, atol=1e-13)
        values.append(objective(H, T, coef, a, b, 0.5))
    assert coef.any()
    assert np.diff(values).max() < 1e-12
    np.testing.assert_allclose(iterate(H, T, 600, lam=1, gamma=a, eps=b).coef, coef, atol=1e-10)


@given(
    st.integers(0, 10**6),
    st.sampled_from([(20, 4, 0.0), (20, 4, 0.5), (4, 9, 0.5)]),
    st.floats(0, 2),
)
def test_the_promised_number_of_steps_is_enough(seed, case, gamma):
    rng, (n_rows, n_nodes, eps) = np.random.default_rng(seed), case
    H, T = rng.normal(size=(n_rows, n_nodes)), rng.normal(size=(n_rows, 2))
    settings = {"lam": 1, "gamma": gamma, "eps": eps, "penalty": "l1"}
    bound = convergence_bound(H, T, **settings, tol=1e-5)
    reached = iterate(H, T, max(bound.n_iter, 1), **settings).coef
    assert np.linalg.norm(reached - solve_readout(H, T, **settings).coef) <= 1e-5
    contraction = np.linalg.norm(np.eye(n_nodes) - bound.step * H.T @ H, 2)
    assert bound.rate == pytest.approx(contraction / (1 + 2 * eps * bound.step))


def test_orthonormal_nodes_need_one_step():
    assert (
        convergence_bound(np.eye(2), [3, 4], lam=1, gamma=1, eps=0, penalty="l1", tol=1e-9).n_iter
        == 1
    )


def test_refuses_what_it_cannot_promise():
    H, T = sigmoid_problem(0, 5, 9)
    with pytest.raises(ValueError, match="half-thresholding jumps"):
        convergence_bound(H, T, lam=1, gamma=1, eps=1, penalty="l0.5", tol=1e-3)
    with pytest.raises(ValueError, match="full column rank"):
        convergence_bound(H, T, lam=1, gamma=1, eps=0, penalty="l1", tol=1e-3)
    assert convergence_bound(H, T, lam=1, gamma=0, eps=1, penalty="l0.5", tol=1e-3).rate < 1
