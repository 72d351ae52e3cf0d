"""Check an answer where the rounding errors of HᵀH may have hidden a better one.

The solvers work on HᵀH, whose errors follow its largest entries. Those errors can hide an ordinary
column beside a timestamp, or the small difference between two timestamps.
"""

import numpy as np

from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.solvers.solution import Solution

# A variation is at risk if its sum of squares is below this fraction of the trace of HᵀH.
AT_RISK = 1e-10
# Columns whose values are this large can differ from one another by less than that.
LARGE = 1e3
# A smaller gain than this fraction of the objective is not worth a warning.
GAIN = 1e-3
N_REWEIGHTINGS = 8


def check_against_rows(
    H: Floats, T: Floats, g: Penalty, by_row: bool, solutions: list[Solution]
) -> list[Solution]:
    """Replace each answer that a solve without HᵀH clearly beats, and mark it as unconverged."""
    squares = np.einsum("ij,ij->j", H, H)
    level = AT_RISK * squares.sum()
    is_faint = (squares > 0) & (squares - H.sum(axis=0) ** 2 / len(H) < level)
    at_risk = np.flatnonzero(is_faint | (squares > LARGE**2 * len(H)))
    if not len(at_risk):
        return solutions
    checked = list(solutions)
    outputs = np.arange(T.shape[1])
    for part in [outputs] if by_row else outputs[:, None]:
        coef = np.column_stack([solutions[output].coef for output in part])
        value = _objective(H, T[:, part], coef, g)
        if not _could_gain(g, value, level):
            continue
        other = _reweighted_ridge(H, T[:, part], np.union1d(at_risk, coef.nonzero()[0]), g)
        found = _objective(H, T[:, part], other, g)
        if found < (1 - GAIN) * value - 1e-24 * np.sum(T[:, part] ** 2):
            # With no sparse penalty, that solve is exact.
            violation = np.inf if g.a > 0 else 0.0
            for output, beta in zip(part, other.T, strict=True):
                n_iter = solutions[output].n_iter
                checked[output] = Solution(beta, found / len(part), 0.0, n_iter, violation)
    return checked


def check_without_rows(
    design: Design, total_weight: float, g: Penalty, solutions: list[Solution]
) -> list[Solution]:
    """Only HᵀH is left, so mark the answers as unconverged if its rounding errors could matter."""
    squares = design.squared_norms
    if squares.max() <= LARGE**4 * total_weight:
        return solutions
    return [
        each._replace(violation=np.inf) if _could_gain(g, each.objective, design.damping) else each
        for each in solutions
    ]


def _could_gain(g: Penalty, objective: float, level: float) -> bool:
    """Whether the penalty allows a coefficient large enough to make use of so faint a signal."""
    return bool(objective > 0 and g(np.sqrt(2 * objective / level)) < objective)


def _objective(H: Floats, T: Floats, coef: Floats, g: Penalty) -> float:
    """With several outputs, the penalty is the row-wise one."""
    return float(np.sum((H @ coef - T) ** 2) / 2 + g(np.linalg.norm(coef, axis=1)).sum())


def _reweighted_ridge(H: Floats, T: Floats, used: Indices, g: Penalty) -> Floats:
    """Ridge fits on the nodes `used`, each with the parabolas that touch g at the last one's β."""
    coef, ridge = np.zeros((H.shape[1], T.shape[1])), np.full(len(used), 2 * g.b)
    for _ in range(N_REWEIGHTINGS if g.a > 0 else 1):
        stacked = np.vstack([H[:, used], np.diag(np.sqrt(ridge))]) if ridge.any() else H[:, used]
        targets = np.pad(T, ((0, len(stacked) - len(T)), (0, 0)))
        # Least squares on columns of equal length loses nothing to their sizes.
        lengths = np.linalg.norm(stacked, axis=0)
        coef[used] = np.linalg.lstsq(stacked / lengths, targets)[0] / lengths[:, None]
        sizes = np.maximum(np.linalg.norm(coef[used], axis=1), 1e-100)
        ridge = 2 * g.b + g.a * g.p * sizes ** (g.p - 2)
    return coef
