"""Columns of very different sizes: the solver finds the minimum, or says that it has not."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from lsmachines import ELMRegressor, solve_readout

PENALTIES = ["l1", "l0.5", "row-l0.5"]


def problem(seed, kind, size):
    rng = np.random.default_rng(seed)
    H, coef = rng.normal(size=(200, 8)), rng.normal(size=(8, 2))
    T = H[:, 1:] @ coef[1:] + 0.1 * rng.normal(size=(200, 2))
    H[:, 0] = size * (1 + 0.01 * H[:, 0])
    if kind == "start and end":
        H[:, 1] += H[:, 0]
    if kind == "all far from zero":
        H[:, 1:] += H[:, :1]
    return H, T


def objective(H, T, coef, penalty, a=0.1, b=0.01):
    sizes = np.linalg.norm(coef, axis=1) if penalty == "row-l0.5" else np.abs(coef)
    sparse = np.sum(sizes if penalty == "l1" else np.sqrt(sizes))
    return np.sum((H @ coef - T) ** 2) / 2 + a * sparse + b * np.sum(coef**2)


def least_squares(H, T):
    lengths = np.linalg.norm(H, axis=0)
    return np.linalg.lstsq(H / lengths, T)[0] / lengths[:, None]


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("size", [1.7e9, 1.7e18])
def test_a_timestamp_among_ordinary_columns_is_solved(penalty, size):
    H, T = problem(0, "one", size)
    result = solve_readout(H, T, lam=1, gamma=0.1, eps=0.01, penalty=penalty)
    assert result.converged
    assert objective(H, T, result.coef, penalty) <= objective(H, T, least_squares(H, T), penalty)


@pytest.mark.parametrize("eps", [0, 0.01])
def test_so_it_is_with_no_sparse_penalty(eps):
    H, T = problem(0, "one", 1.7e18)
    result = solve_readout(H, T, lam=1, gamma=0, eps=eps)
    assert result.objective <= objective(H, T, least_squares(H, T), "l1", 0, eps) * (1 + 1e-9)


@given(
    st.integers(0, 999),
    st.sampled_from(["one", "start and end", "all far from zero"]),
    st.sampled_from([1e4, 1e6, 1.7e9, 1.7e12]),
    st.sampled_from([*((penalty, "auto") for penalty in PENALTIES), ("l1", "fixed-point")]),
)
def test_it_never_claims_to_have_converged_far_from_the_minimum(seed, kind, size, method):
    (H, T), (penalty, solver) = problem(seed, kind, size), method
    with warnings.catch_warnings(record=True, action="always") as caught:
        options = {"penalty": penalty, "solver": solver, "max_iter": 500}
        result = solve_readout(H, T, lam=1, gamma=0.1, eps=0.01, **options)
    reference = objective(H, T, least_squares(H, T), penalty)
    assert result.lower_bound <= reference * 1.001
    assert [each.category for each in caught] == [ConvergenceWarning] * (not result.converged)
    assert not result.converged or objective(H, T, result.coef, penalty) < 1.02 * reference


def test_an_estimator_that_has_only_sums_warns_of_unscaled_timestamps():
    H, T = problem(0, "start and end", 1.7e9)
    model = ELMRegressor(n_hidden=30, activation="relu", scale=False, random_state=0)
    with pytest.warns(ConvergenceWarning, match="[Cc]entre and scale"):
        model.partial_fit(H, T)
