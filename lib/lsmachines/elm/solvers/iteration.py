"""The fixed-point iteration β ← Γβ, compiled."""

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats
from lsmachines.elm.certificate import DualVector, lower_bound
from lsmachines.elm.fixed_point import extreme_eigenvalues, prox_each, step_length
from lsmachines.elm.objective import F, Penalty
from lsmachines.elm.solvers.solution import Solution, largest_violation, relative

# Compiled code cannot be interrupted, so it returns to Python this often.
STEPS_PER_CALL = 500


@compiled
def _iterate(
    matrix: Floats,
    is_gram: bool,
    linear: Floats,
    coef: Floats,
    delta: float,
    g: Penalty,
    goal: float,
    n_steps: int,
) -> tuple[int, float]:
    """Steps of Γ. `matrix` is HᵀH if `is_gram` and otherwise H, and `linear` is HᵀT."""
    inverse_step = np.full(coef.size, 1.0 / delta)
    taken = 0
    while True:
        image = matrix @ coef
        correlation = linear - (image if is_gram else image @ matrix)
        violation = largest_violation(coef, correlation, inverse_step, g.a, g.b, g.p)
        if violation <= goal or taken == n_steps:
            return taken, violation
        new = prox_each(coef + delta * correlation, delta, g.a, g.b, g.p)
        for j in range(coef.size):
            coef[j] = new[j]
        taken += 1


class Iteration:
    """Many steps of Γ, with the step δ of `step_length`. It forms HᵀH where that is cheaper."""

    def __init__(self, H: Floats, g: Penalty) -> None:
        self.H, self.g = H, g
        self.delta = step_length(*extreme_eigenvalues(H), g)
        self._is_gram = 2 * H.shape[0] > H.shape[1]
        self._matrix = np.array(H.T @ H if self._is_gram else H, order="C")

    def advance(self, T: Floats, coef: Floats, n_steps: int, tol: float = 0.0) -> tuple[int, float]:
        """Apply Γ to `coef` in place, `n_steps` times or until its relative violation is `tol`.

        Returns the number of steps taken and that violation.
        """
        linear = T @ self.H
        goal = tol * float(np.abs(linear).max())
        taken, violation = _iterate(
            self._matrix, self._is_gram, linear, coef, self.delta, self.g, goal, n_steps
        )
        return taken, relative(violation, linear)


def solve_fixed_point(
    H: Floats, T: Floats, g: Penalty, tol: float, max_iter: int
) -> list[Solution]:
    iteration = Iteration(H, g)
    solutions = []
    for target in T.T:
        coef, n_iter, violation = np.zeros(H.shape[1]), 0, np.inf
        while violation > tol and n_iter < max_iter:
            n_steps = min(STEPS_PER_CALL, max_iter - n_iter)
            taken, violation = iteration.advance(target, coef, n_steps, tol)
            n_iter += taken
            if taken < n_steps:
                break
        bound = lower_bound(DualVector.of(target - H @ coef, H, target), g)
        solutions.append(Solution(coef, F(coef, H, target, g), bound, n_iter, violation))
    return solutions
