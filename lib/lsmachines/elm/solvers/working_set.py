"""Follow a path of penalties when nodes are many, by searching only among a few at a time.

The *working set* holds the nodes in use, and the others that come nearest to entering. One pass
over all nodes then shows whether it must be renewed. That pass also serves the next penalty,
because the residual does not depend on the penalty.
"""

import numpy as np

from lsmachines._numeric.linalg import add_to_diagonal
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers.coordinates import ENTRY_MARGIN
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.solvers.rowwise import RowSearch, norms
from lsmachines.elm.solvers.support_search import tabu_search
from lsmachines.elm.solvers.tableau import build_tableau
from lsmachines.elm.sparsity import entry_threshold

N_CANDIDATES = 100
# With barely enough rows, the true columns lie many uphill moves from the last answer. More
# patience than this found them no more often.
PATIENCE = 50
# Among more nodes in use, single swaps cost much and each gains almost nothing.
MOST_TO_SWAP = 150
MOST_MOVES = 2000
MOST_RENEWALS = 20
# A new working set is searched for swaps while the last one lowered the objective by this share.
WORTHWHILE = 2e-3
# A point of a path only has to give its support and its held-out error.
PATH_TOL = 1e-4


class WorkingSetSearch:
    """Holds `coef`, with a row for each node. Each descent starts at the last one's answer."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self.coef = np.zeros((design.n_nodes, design.n_outputs))
        self.nodes = np.empty(0, dtype=np.intp)
        self._correlations = norms(design.linear.T)
        self._squared_error = float(design.sum_of_squares.sum())

    def descend(self, penalty: Penalty, max_active: int) -> None:
        """End where no single node can lower the objective, unless `max_active` binds."""
        ridge = np.maximum(2 * penalty.b, self._design.node_damping)
        curvatures = self._design.squared_norms + ridge
        thresholds = entry_threshold(penalty.a, curvatures)
        for _ in range(MOST_RENEWALS):
            before = self._objective(penalty)
            old_nodes = self.nodes
            pool = self._pool(curvatures)
            self._accept(pool, self._search(pool, penalty, max_active))

            has_gained = self._objective(penalty) < (1 - WORTHWHILE) * before
            has_moved = not np.array_equal(self.nodes, old_nodes)
            could_enter = np.delete(self._correlations > ENTRY_MARGIN * thresholds, pool)
            must_renew = could_enter.any() and len(self.nodes) < max_active
            may_gain = has_gained and has_moved and len(pool) < self._design.n_nodes
            if not (must_renew or may_gain):
                return

    def _objective(self, penalty: Penalty) -> float:
        return self._squared_error / 2 + float(penalty(norms(self.coef[self.nodes])).sum())

    def _pool(self, curvatures: Floats) -> Indices:
        size = len(self.nodes) + max(N_CANDIDATES, len(self.nodes) // 2)
        if size >= self._design.n_nodes:
            return np.arange(self._design.n_nodes)
        promise = self._correlations / np.sqrt(curvatures)
        promise[self.nodes] = np.inf
        return np.sort(np.argpartition(-promise, size)[:size])

    def _search(self, pool: Indices, penalty: Penalty, max_active: int) -> Floats:
        design = self._design
        start = self.coef[pool]
        if design.n_outputs > 1 or len(self.nodes) > MOST_TO_SWAP:
            search = RowSearch(design.restricted_to(pool))
            return search.step_of_path(start, penalty, PATH_TOL, MOST_MOVES, max_active)
        matrix = add_to_diagonal(design.gram(pool), 2 * penalty.b)
        tableau = build_tableau(matrix, design.linear[0, pool], start[:, 0])
        coef, _ = tabu_search(tableau, penalty.a, PATIENCE, MOST_MOVES, max_active)
        return coef[:, None]

    def _accept(self, pool: Indices, coef: Floats) -> None:
        if np.array_equal(coef, self.coef[pool]):
            return
        self.coef[pool] = coef
        self.nodes = pool[coef.any(axis=1)]
        residuals = [self._design.residual(k, beta) for k, beta in enumerate(self.coef.T)]
        self._correlations = norms(np.array([each.dot_nodes for each in residuals]).T)
        self._squared_error = sum(each.dot_itself for each in residuals)
