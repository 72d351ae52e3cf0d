"""Change the support one node at a time: exactly for ℓ1, and by tabu search for ℓ½."""

import math

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats
from lsmachines.elm.solvers.tableau import Tableau, advance, enter, leave, reoptimise

# The tabu tenure: a node that has moved may not move back for this many moves, unless that would
# give the lowest objective so far.
TENURE = 7


@compiled
def pivot_to_minimum(tableau: Tableau, a: float, max_moves: int) -> int:
    """Minimise the ℓ1 objective over the pool by an active-set method; return the moves made."""
    coef, correlation = tableau.coef, tableau.correlation
    lowest, lowest_move = math.inf, 0
    for move in range(max_moves):
        value = reoptimise(tableau, a, 1.0)
        if value < lowest:
            lowest, lowest_move = value, move
        elif move > lowest_move + 20:
            return move  # rounding errors are driving the moves
        size = tableau.size[0]
        # Steepest edge: rank the violators by descent for each unit of distance moved.
        length = np.ones(coef.size)
        for i in range(size):
            for k in range(coef.size):
                length[k] += tableau.table[i, k] ** 2
        node, best = -1, 0.0
        for k in range(coef.size):
            excess = abs(correlation[k]) - a
            if coef[k] == 0.0 and excess > 1e-7 * a and excess**2 > best * length[k]:
                node, best = k, excess**2 / length[k]
        if node < 0:
            return move
        sign = math.copysign(1.0, correlation[node])
        limit = (abs(correlation[node]) - a) / max(tableau.schur[node], 0.01 * tableau.noise)
        direction = np.empty(size)
        for i in range(size):
            direction[i] = -sign * tableau.table[i, node]
        step, blocking = advance(tableau, direction, limit)
        if blocking >= 0:
            leave(tableau, blocking)
        if step > 0.0:
            enter(tableau, node)
            coef[node] = sign * step
    return max_moves


@compiled
def drop_cost(beta_j: float, A_jj: float, a: float) -> float:
    """The most by which F changes when node j leaves and the other nodes adjust."""
    return beta_j**2 / (2 * A_jj) - a / 2 * math.sqrt(abs(beta_j))


@compiled
def add_cost(c_k: float, sigma_k: float, a: float) -> float:
    """About the least of ½σₖx² − cₖx + a·√|x| away from 0; infinite if it has no minimum there.

    The exact minimum needs trigonometry, which is too slow for every pair of nodes.
    """
    root_x = math.sqrt(abs(c_k) / sigma_k)  # the quadratic part is least at |x| = |cₖ|/σₖ
    ratio = abs(c_k) * root_x / a  # there the whole is a·√|x|·(1 − ratio/2)
    # At that x the slope is a/(2√|x|). A Newton step gains slope²/2σₖ, which is the last term.
    cost = a * root_x * (1.0 - 0.5 * ratio - 0.125 / ratio)
    # A minimum away from 0 exists when |x| exceeds half-thresholding's t_c, with μ = a/σₖ.
    return cost if ratio > 0.75 * math.sqrt(3.0) else math.inf


@compiled
def _best_move(
    tableau: Tableau, a: float, is_free: Floats, aspiration: float, max_active: int
) -> tuple[int, int]:
    """The row to drop and the node to add, either of which may be −1, that promise the most.

    A move that involves a node with is_free = 0 counts only if it changes F by less than
    `aspiration`, which is what would give the lowest objective so far.
    """
    coef, schur, correlation = tableau.coef, tableau.schur, tableau.correlation
    best, best_row, best_node = math.inf, -1, -1
    response, costs = np.zeros(coef.size), np.empty(coef.size)
    first_row = -1 if tableau.size[0] < max_active else 0
    for row in range(first_row, tableau.size[0]):
        exit_cost, shift, inverse_pivot, row_is_free = 0.0, 0.0, 0.0, 1.0
        if row >= 0:
            node, response = tableau.support[row], tableau.table[row]
            inverse_pivot, row_is_free = 1.0 / response[node], is_free[node]
            shift = coef[node] * inverse_pivot
            exit_cost = drop_cost(coef[node], response[node], a)
            if exit_cost < best and (row_is_free > 0.0 or exit_cost < aspiration):
                best, best_row, best_node = exit_cost, row, -1
        # This loop has no branches, so it vectorises; the next one rarely runs.
        n_better = 0
        for k in range(coef.size):
            # Node k's correlation and curvature once the other node has left.
            c_k = correlation[k] + response[k] * shift
            sigma_k = schur[k] + response[k] ** 2 * inverse_pivot
            cost = exit_cost + add_cost(c_k, sigma_k, a)
            costs[k] = cost if sigma_k > tableau.noise else math.inf
            n_better += (costs[k] < best) & (coef[k] == 0.0)
        for k in range(coef.size if n_better else 0):
            allowed = row_is_free * is_free[k] > 0.0 or costs[k] < aspiration
            if costs[k] < best and coef[k] == 0.0 and allowed:
                best, best_row, best_node = costs[k], row, k
    return best_row, best_node


@compiled
def tabu_search(
    tableau: Tableau, a: float, patience: int, max_moves: int, max_active: int
) -> tuple[Floats, int]:
    """Add, drop and swap nodes, uphill if need be, until `patience` moves find nothing lower.

    Returns the best coefficients seen and the number of moves.
    """
    coef, table, support = tableau.coef, tableau.table, tableau.support
    value = best_value = reoptimise(tableau, a, 0.5)
    best, best_move = coef.copy(), 0
    free_from, is_free = np.zeros(coef.size), np.ones(coef.size)
    move = 0
    while move < max_moves and move - best_move <= patience:
        margin = 0.0
        for k in range(coef.size):
            is_free[k] = 1.0 if free_from[k] <= move else 0.0
            margin += 1e-4 * a * math.sqrt(abs(coef[k])) / max(tableau.size[0], 1)
        row, node = _best_move(tableau, a, is_free, best_value - value - 10.0 * margin, max_active)
        if row < 0 and node < 0:
            break
        move += 1
        c_k = tableau.correlation[node]
        if row >= 0:
            leaving = support[row]
            shift = coef[leaving] / table[row, leaving]
            c_k += table[row, node] * shift
            for i in range(tableau.size[0]):
                coef[support[i]] -= shift * table[i, leaving]
            leave(tableau, row)
            free_from[leaving] = move + TENURE
        if node >= 0:
            x = c_k / tableau.schur[node]
            x *= 1.0 - 0.5 * a / (abs(c_k) * math.sqrt(abs(x)))  # the step that add_cost assumes
            for i in range(tableau.size[0]):
                coef[support[i]] -= x * table[i, node]
            enter(tableau, node)
            coef[node] = x
            free_from[node] = move + TENURE
        value = reoptimise(tableau, a, 0.5)
        if value < best_value - margin:
            best_value, best, best_move = value, coef.copy(), move
    return best, move
