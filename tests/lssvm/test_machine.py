import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from lsmachines.lssvm.machine import fit_lssvm, leave_one_out_residuals


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(3, 12), st.sampled_from([1e-3, 5.0]))
def test_held_out_predictions_are_those_of_scikit_learn_refitting(seed, n_rows, ridge):
    rng = np.random.default_rng(seed)
    Z, T = rng.normal(size=(n_rows + 2, 5)) + 3, rng.normal(size=(n_rows, 2)) + 7
    (Z, new), weights = np.split(Z, [n_rows]), rng.uniform(0.2, 3, n_rows)
    fit = fit_lssvm(Z @ Z.T, T, ridge / weights)
    one_out = [
        Ridge(ridge).fit(Z[kept], T[kept], weights[kept]).predict(Z[~kept])[0]
        for kept in ~np.eye(n_rows, dtype=bool)
    ]
    np.testing.assert_allclose(T - leave_one_out_residuals(fit), one_out, atol=1e-6)
    expected = Ridge(ridge).fit(Z, T, weights).predict(new)
    np.testing.assert_allclose(fit.predict(new @ Z.T), expected, atol=1e-6)


def test_an_indefinite_matrix_is_refused_and_left_as_it_was():
    K = -np.eye(3)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        fit_lssvm(K, np.ones(3), 0.1)
    np.testing.assert_array_equal(K, -np.eye(3))
