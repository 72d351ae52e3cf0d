"""The plain and the ℓ2 readout, which need no iteration."""

import numpy as np

from lsmachines._numeric.linalg import Cholesky
from lsmachines._numeric.typing import Floats
from lsmachines.elm.solvers.design import Design, make_design
from lsmachines.elm.solvers.solution import Solution


def needs_rows(b: float, trace: float) -> bool:
    """HᵀH squares the condition number, which only a ridge well above rounding can absorb."""
    return 2 * b <= 1e-10 * trace


def ridge_by_svd(H: Floats, T: Floats, b: float, n_rows: int = 0) -> tuple[Floats, bool]:
    """β = Σₖ sₖ/(sₖ² + 2b)·(uₖᵀT)·vₖ for each column of T, and whether every sₖ was kept.

    If H is the triangle of a taller matrix, `n_rows` is that one's height.
    """
    U, s, Vt = np.linalg.svd(H, full_matrices=False)
    kept = s > np.finfo(np.float64).eps * max(*H.shape, n_rows) * s[0]  # the rest are rounding
    gain = s[kept] / (s[kept] ** 2 + 2 * b)
    return Vt[kept].T @ (gain[:, None] * (U[:, kept].T @ T)), bool(kept.all())


def solve_smooth(H: Floats, T: Floats, b: float, n_rows: int = 0) -> list[Solution]:
    """Minimise ½‖Hβ − t‖² + b‖β‖² for each column of T; for b = 0, with the shortest β."""
    if not needs_rows(b, float(np.vdot(H, H))):
        return solve_ridge(make_design(H, T), b)
    coef, has_full_rank = ridge_by_svd(H, T, b, n_rows)
    values = 0.5 * np.sum((T - H @ coef) ** 2, axis=0) + b * np.sum(coef**2, axis=0)
    # A direction that was cut off could have lowered the objective, by an unknown amount.
    bounds = values if has_full_rank else np.zeros_like(values)
    return [Solution(*answer, 1, 0.0) for answer in zip(coef.T, values, bounds, strict=True)]


def solve_ridge(design: Design, b: float) -> list[Solution]:
    outputs = np.arange(design.n_outputs)
    solutions = []
    for output, coef in enumerate(design.ridge_step(outputs, np.zeros_like(design.linear), 2 * b)):
        squared_error, _, correlation = design.residual(output, coef)
        value, gradient = squared_error / 2 + b * float(coef @ coef), correlation - 2 * b * coef
        # The duality gap at the residual, which accounts for any rounding in the solve.
        gap = float(gradient @ gradient) / (4 * b)
        solutions.append(Solution(coef, value, max(value - gap, 0.0), 1, 0.0))
    return solutions


def least_squares_bounds(design: Design) -> Floats:
    """min ½‖Hβ − T‖² for each output, which is all that duality gives for ℓ½ with b = 0.

    Where rounding hides the rank of H, a computed residual overestimates it, so this returns 0.
    """
    zeros = np.zeros(design.n_outputs)
    if design.is_wide:
        return zeros
    gram = design.gram(np.arange(design.n_nodes))
    norm = np.abs(gram).sum(axis=0).max()
    try:
        factor = Cholesky(gram)
    except np.linalg.LinAlgError:
        return zeros
    if factor.reciprocal_condition(norm) < 1e-10:
        return zeros
    fits = enumerate(factor.solve(design.linear.T).T)
    return np.array([design.residual(output, coef).dot_itself / 2 for output, coef in fits])
