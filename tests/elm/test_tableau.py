import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lsmachines.elm.solvers.tableau import build_tableau, enter, leave


@given(st.integers(0, 10**6), st.lists(st.integers(0, 11), max_size=25))
def test_updates_match_a_dense_inverse(seed, toggled):
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(20, 12))
    matrix = H.T @ H
    tableau = build_tableau(matrix, np.zeros(12), rng.normal(size=12) * (rng.random(12) < 0.4))
    for node in toggled:
        support = tableau.support[: tableau.size[0]].tolist()
        leave(tableau, support.index(node)) if node in support else enter(tableau, node)

    support = tableau.support[: tableau.size[0]]
    others = np.setdiff1d(np.arange(12), support)
    inverse, border = np.linalg.inv(matrix[support][:, support]), matrix[support][:, others]
    table = tableau.table[: len(support)]
    np.testing.assert_allclose(table[:, support], inverse, atol=1e-10)
    np.testing.assert_allclose(table[:, others], inverse @ border, atol=1e-10)
    schur = np.diag(matrix[others][:, others] - border.T @ inverse @ border)
    np.testing.assert_allclose(tableau.schur[others], schur, atol=1e-9)
