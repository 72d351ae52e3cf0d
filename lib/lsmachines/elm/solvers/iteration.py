"""The fixed-point iteration β ← Γβ, compiled."""

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats
from lsmachines.elm.certificate import DualVector, lower_bound
from lsmachines.elm.fixed_point import extreme_eigenvalues, prox_each, step_length
from lsmachines.elm.objective import F, Penalty
from lsmachines.elm.solvers.solution import Solution, gradient_scale, largest_violation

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
    scale: Floats,
    tol: float,
    n_steps: int,
) -> tuple[int, float]:
    """Steps of Γ. `matrix` is HᵀH if `is_gram` and otherwise H, and `linear` is HᵀT."""
    inverse_step = np.full(coef.size, 1.0 / delta)
    taken = 0
    while True:
        image = matrix @ coef
        correlation = linear - (image if is_gram else image @ matrix)
        violation = largest_violation(coef, correlation, inverse_step, scale, g.a, g.b, g.p)
        if violation <= tol or taken == n_steps:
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
        self._L = np.sum(H**2, axis=0) + 2 * g.b
        self._is_gram = 2 * H.shape[0] > H.shape[1]
        self._matrix = np.array(H.T @ H if self._is_gram else H, order="C")

    def advance(self, T: Floats, coef: Floats, n_steps: int, tol: float = 0.0) -> tuple[int, float]:
        """Apply Γ to `coef` in place, `n_steps` times or until its relative violation is `tol`.

        Returns the number of steps taken and that violation.
        """
        linear = T @ self.H
        scale = gradient_scale(linear, self._L, F(coef, self.H, T, self.g), float(T @ T))
        return _iterate(
            self._matrix, self._is_gram, linear, coef, self.delta, self.g, scale, tol, n_steps
        )


def solve_fixed_point(
    H: Floats, T: Floats, g: Penalty, tol: float, max_iter: int, start: Floats | None = None
) -> list[Solution]:
    iteration = Iteration(H, g)
    solutions = []
    starts = np.zeros((T.shape[1], H.shape[1])) if start is None else start
    for target, first in zip(T.T, starts, strict=True):
        coef, n_iter, taken = first.copy(), 0, 1
        # The scale of the violations falls with F, so the last call is one that takes no step.
        while taken:
            n_steps = min(STEPS_PER_CALL, max_iter - n_iter)
            taken, violation = iteration.advance(target, coef, n_steps, tol)
            n_iter += taken
        bound = lower_bound(DualVector.of(target - H @ coef, H, target), g)
        solutions.append(Solution(coef, F(coef, H, target, g), bound, n_iter, violation))
    return solutions
