"""A support together with its inverse Gram block, updated one node at a time.

Write M = HᵀH + 2bI over a pool of nodes, S for the support and A for the inverse of M's block
on S. Row i of `table` belongs to node `support[i]`. In the columns of S it holds A, and in any
other column k it holds A·M[S, k]: by how much the support's coefficients fall when node k's rises
by one. `schur[k]` is the Schur complement σₖ, the curvature that node k then has left. A node
enters or leaves by one rank-one update, as in the simplex method.
"""

import math
from typing import NamedTuple

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.linalg import invert_lower_triangle, pivoted_cholesky
from lsmachines._numeric.typing import Floats, Indices


class Tableau(NamedTuple):
    matrix: Floats  # M
    linear: Floats  # HᵀT
    table: Floats
    schur: Floats
    support: Indices  # the first size[0] entries count
    size: Indices
    coef: Floats
    correlation: Floats  # HᵀT − Mβ, as of the last `reoptimise`
    noise: float  # a curvature this small may be rounding error


def build_tableau(matrix: Floats, linear: Floats, start: Floats) -> Tableau:
    """Start from the largest coefficients of `start` whose nodes are independent."""
    n_pool = len(linear)
    noise = 1e-11 * float(matrix.diagonal().max())
    support, coef = np.flatnonzero(start), np.zeros(n_pool)
    table, schur = np.empty((n_pool, n_pool)), matrix.diagonal().copy()
    if len(support):
        size = np.abs(start[support]) / np.abs(start).max() + 1e-2
        block = matrix[support][:, support] * size * size[:, None]
        factor, kept = pivoted_cholesky(block, noise)
        support = support[kept]
    if rank := len(support):
        root = invert_lower_triangle(factor / size[kept, None])
        whitened = root @ matrix[support]
        schur -= np.einsum("ij,ij->j", whitened, whitened)
        np.matmul(root.T, whitened, out=table[:rank])
        table[:rank, support] = root.T @ root
        coef[support] = start[support]
    rows = np.zeros(n_pool, dtype=np.intp)
    rows[: len(support)] = support
    count = np.array([len(support)], dtype=np.intp)
    return Tableau(matrix, linear, table, schur, rows, count, coef, np.empty(n_pool), noise)


@compiled
def _subtract(row: Floats, factor: float, other: Floats) -> None:
    for k in range(row.size):
        row[k] -= factor * other[k]


@compiled
def enter(tableau: Tableau, node: int) -> None:
    table, support, size = tableau.table, tableau.support, tableau.size[0]
    new = table[size]
    for k in range(new.size):
        new[k] = tableau.matrix[node, k]
    for i in range(size):
        _subtract(new, tableau.matrix[node, support[i]], table[i])
    for i in range(size):
        new[support[i]] = -table[i, node]
    pivot = max(new[node], 0.01 * tableau.noise)
    new[node] = 1.0
    for k in range(new.size):
        tableau.schur[k] -= new[k] ** 2 / pivot
        new[k] /= pivot
    for i in range(size):
        factor, table[i, node] = table[i, node], 0.0
        _subtract(table[i], factor, new)
    support[size] = node
    tableau.size[0] += 1


@compiled
def leave(tableau: Tableau, row: int) -> None:
    table, support, last = tableau.table, tableau.support, tableau.size[0] - 1
    node = support[row]
    old, pivot = table[row].copy(), table[row, node]
    for k in range(old.size):
        tableau.schur[k] += old[k] ** 2 / pivot
        table[row, k] = table[last, k]
    support[row] = support[last]
    for i in range(last):
        factor = table[i, node] / pivot
        _subtract(table[i], factor, old)
        table[i, node] = -factor
    tableau.schur[node] = 1.0 / pivot
    tableau.coef[node] = 0.0
    tableau.size[0] = last


@compiled
def advance(tableau: Tableau, direction: Floats, limit: float) -> tuple[float, int]:
    """Move the support along `direction`, up to `limit` or until a coefficient reaches zero.

    Returns the distance moved and the row that reached zero, or −1.
    """
    step, blocking = limit, -1
    for i in range(direction.size):
        x = tableau.coef[tableau.support[i]]
        if x * direction[i] <= 0.0 and abs(x) <= step * abs(direction[i]) and direction[i] != 0.0:
            step, blocking = -x / direction[i], i
    for i in range(direction.size):
        tableau.coef[tableau.support[i]] += step * direction[i]
    return step, blocking


@compiled
def _slope(x: float, a: float, p: float) -> float:
    return math.copysign(0.5 * a / math.sqrt(abs(x)) if p == 0.5 else a, x)


@compiled
def _correlate(tableau: Tableau) -> None:
    for k in range(tableau.linear.size):
        tableau.correlation[k] = tableau.linear[k]
    for node in tableau.support[: tableau.size[0]]:
        _subtract(tableau.correlation, tableau.coef[node], tableau.matrix[node])


@compiled
def reoptimise(tableau: Tableau, a: float, p: float) -> float:
    """Descend on the support, dropping each node that reaches zero, and return F − ½‖T‖².

    Each step minimises F with a·|x|^p replaced by its tangent, which lies above it.
    """
    support, coef = tableau.support, tableau.coef
    _correlate(tableau)
    # On the support: the correlation, and minus the gradient of the bound with the tangents.
    correlation, descent = tableau.correlation.copy(), np.zeros(coef.size)
    full_steps, moved = 0, False
    while tableau.size[0] > 0 and full_steps < 30:
        size, penalty = tableau.size[0], 0.0
        for node in support[:size]:
            slope = _slope(coef[node], a, p)
            descent[node] = correlation[node] - slope
            penalty += slope * coef[node]
        direction, gain = np.empty(size), 0.0
        for i in range(size):
            total = 0.0
            for k in range(coef.size):
                total += tableau.table[i, k] * descent[k]
            direction[i] = total
            gain += total * descent[support[i]]
        if not gain > (1e-4 if p == 0.5 else 1e-12) * penalty / size:
            break
        step, blocking = advance(tableau, direction, 1.0)
        moved = True
        for node in support[:size]:
            correlation[node] -= step * descent[node]
        if blocking >= 0:
            descent[support[blocking]] = 0.0
            leave(tableau, blocking)
        else:
            full_steps += 1
    if moved:
        _correlate(tableau)
    value = 0.0
    for node in support[: tableau.size[0]]:
        x = coef[node]
        value += a * (math.sqrt(abs(x)) if p == 0.5 else abs(x))
        value -= 0.5 * x * (tableau.linear[node] + tableau.correlation[node])
        # Charge for the rounding error of this sum, so that a runaway β cannot look good.
        value += 1e-4 * tableau.noise * x * x
    return value if math.isfinite(value) else math.inf
