"""The default solver: ADMM finds the region, single moves the support, and Newton the digits."""

from contextlib import nullcontext

import numpy as np

from lsmachines._numeric.linalg import add_to_diagonal
from lsmachines._numeric.threads import available_threads, map_in_threads, single_threaded_blas
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import lower_bound
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers import admm
from lsmachines.elm.solvers.closed_form import least_squares_bounds
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.solvers.newton import OutputProblem, Point, polish
from lsmachines.elm.solvers.solution import Solution
from lsmachines.elm.solvers.support_search import pivot_to_minimum, tabu_search
from lsmachines.elm.solvers.tableau import build_tableau
from lsmachines.elm.solvers.thinning import thin

# Moves choose among the support and this many of the most promising other nodes.
N_CANDIDATES = 150
# How many (drop, add) pairs the tabu search may weigh without finding a lower objective.
PAIRS_OF_PATIENCE = 600_000
# ℓ½ searches a new pool only while the last one gained, and the next could gain, this fraction.
WORTHWHILE = 2e-3
# A certified gap this small leaves a search nothing to find.
NEGLIGIBLE_GAP = 1e-6
# Beyond this many nodes in use, single moves cost much and each gains almost nothing.
LARGE_SUPPORT = 600
# Below this many nodes times outputs, threads cost more than they save.
THREADED_SIZE = 4000


def solve_fast(
    design: Design,
    penalty: Penalty,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    hint: Floats | None = None,
) -> list[Solution]:
    """Solve every output of a problem with a > 0.

    The search begins at `start` if that is given, and ADMM then serves only for the lower bound.
    `hint` is a nearby problem's answer, for ADMM to begin at. It is used only for large supports.
    On small ones it would save little, and could lead to another minimum than a fresh fit finds.
    """
    if hint is not None and np.count_nonzero(hint, axis=1).min() <= LARGE_SUPPORT:
        hint = None
    n_threads = available_threads() if design.n_nodes * design.n_outputs >= THREADED_SIZE else 1
    n_admm_steps = min(admm.N_STEPS if hint is None else admm.N_WARM_STEPS, max_iter)

    def relax(outputs: Indices) -> admm.ADMM:
        state = admm.ADMM(design, outputs, penalty, None if hint is None else hint[outputs])
        state.run(n_admm_steps)
        return state

    def finish(task: tuple[admm.ADMM, int]) -> Solution:
        state, row = task
        problem = OutputProblem(design, state.outputs[row], penalty)
        bound = lower_bound(design.residual(problem.output, state.x[row]), penalty)
        if start is None:
            point, n_moves = _from_admm(problem, state, row, bound, max_iter - n_admm_steps)
            n_iter = n_admm_steps + n_moves
        else:
            point, n_iter = _from_start(problem, start[problem.output], bound, max_iter)
        point, n_steps = polish(problem, point, tol, max_iter - n_iter)
        bound = max(bound, lower_bound(point.residual, penalty))
        return Solution(point.coef, point.objective, bound, n_iter + n_steps, point.violation)

    batches = np.array_split(np.arange(design.n_outputs), min(n_threads, design.n_outputs))
    is_one_and_large = (
        len(batches) == 1 and design.n_nodes > 3 * LARGE_SUPPORT and not design.is_wide
    )
    with nullcontext() if is_one_and_large else single_threaded_blas():
        states = map_in_threads(relax, batches, n_threads)
        # A task for each output, so that Ctrl-C leaves little work running.
        tasks = [(state, row) for state in states for row in range(len(state.outputs))]
        solutions = map_in_threads(finish, tasks, n_threads)
        if not penalty.is_convex and penalty.b == 0:
            floors = least_squares_bounds(design)
            return [s._replace(lower_bound=f) for s, f in zip(solutions, floors, strict=True)]
    return solutions


def _from_admm(
    problem: OutputProblem, state: admm.ADMM, row: int, bound: float, max_moves: int
) -> tuple[Point, int]:
    """A point for Newton's method to finish, and the moves that it took to choose its support."""
    design, output, penalty = problem
    z, is_half = state.z[row], not penalty.is_convex
    # With enough ridge, Newton steps alone settle an ℓ1 support, many nodes at a time.
    if not is_half and penalty.b >= 0.05 * state.rho[row]:
        return problem.at(z), 0
    if is_half and not design.is_wide and np.count_nonzero(z) > LARGE_SUPPORT:
        point, n_moves = problem.at(thin(problem, z)), 0
    elif is_half and _gap(problem, state.x[row], z, bound) < NEGLIGIBLE_GAP:
        point, n_moves = problem.at(z), 0
    else:
        # z is sparse but fits badly, so its own correlations say less than ADMM's multiplier does.
        point, n_moves = _search(problem, z, state.u[row], bound, max_moves)
    if point.objective > design.sum_of_squares[output] / 2:
        point = problem.at(np.zeros(design.n_nodes))
    return point, n_moves


def _from_start(
    problem: OutputProblem, start: Floats, bound: float, max_moves: int
) -> tuple[Point, int]:
    """The same from the caller's coefficients. It is never worse than they are."""
    given = problem.at(start.copy())
    if np.count_nonzero(start) > LARGE_SUPPORT:
        return given, 0
    found, n_moves = _search(problem, start, given.correlation, bound, max_moves)
    return min(given, found, key=lambda point: point.objective), n_moves


def _gap(problem: OutputProblem, x: Floats, z: Floats, bound: float) -> float:
    """The relative gap of the better of ADMM's two iterates."""
    value = min(problem.at(x).objective, problem.at(z).objective)
    return 1 - bound / value if value > 0 else 0.0


def _search(
    problem: OutputProblem, coef: Floats, priority: Floats, bound: float, max_moves: int
) -> tuple[Point, int]:
    """Make moves within a pool of nodes, and renew the pool while that pays."""
    design, output, (a, b, p) = problem
    best, n_moves = None, 0
    while True:
        n_active = np.count_nonzero(coef)
        ranking = np.argsort(-np.where(coef != 0, np.inf, np.abs(priority)), kind="stable")
        pool = np.sort(ranking[: n_active + N_CANDIDATES])
        matrix = add_to_diagonal(design.gram(pool), 2 * b)
        tableau = build_tableau(matrix, design.linear[output, pool], coef[pool])
        coef = np.zeros(design.n_nodes)
        if p == 0.5:
            patience = int(np.clip(PAIRS_OF_PATIENCE / (len(pool) * (n_active + 1)), 2, 100))
            coef[pool], moves = tabu_search(tableau, a, patience, max_moves - n_moves, len(pool))
        else:
            moves = pivot_to_minimum(tableau, a, max_moves - n_moves)
            coef[pool] = tableau.coef
        n_moves += moves
        # Updates of the tableau gather rounding errors, so its answer is judged afresh.
        point, previous = problem.at(coef), best
        if previous is not None and not point.objective < previous.objective:
            return previous, n_moves
        best, priority = point, point.correlation
        if p == 0.5:
            gain = np.inf if previous is None else previous.objective - best.objective
            is_done = min(gain, best.objective - bound) <= WORTHWHILE * best.objective
        else:
            is_done = not (np.abs(np.delete(priority, pool)) > a).any()
        if is_done or n_moves >= max_moves:
            return best, n_moves
