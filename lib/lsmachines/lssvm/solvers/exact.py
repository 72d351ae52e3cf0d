"""One pass over members that are expansions on all the training rows.

Vectors over the training rows are multiplied by √(sample weight) and have the constant projected
out, which takes care of every bias. Member i then has fitted values f, coefficients α and a
squared norm αᵀKα, and its update is a kernel ridge fit to a blend of y and its neighbours.
"""

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.linalg import cholesky_solve
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.coupled import member_losses
from lsmachines.lssvm.solvers.factorisation import REACH, FactorisedBank, Factors

# A loss below this fraction of the target's own is an exact fit, up to rounding.
EXACT_FIT = 1e-22
# An update through a Cholesky factor covers all but this fraction of the way to the exact one.
# On many rows each solve is costly, and rougher updates reach the same limit for less.
SHORTFALL, SHORTFALL_FOR_MANY = 1e-3, 0.35


class ExactChain:
    """For a centred target. `coef` is on a member's features, where its factor has any."""

    def __init__(self, bank: FactorisedBank, rows: Rows) -> None:
        self._bank = bank
        self._y = np.ascontiguousarray(np.sqrt(rows.sample_weight) * rows.T.T)
        self._f, self._coef = np.zeros((2, len(bank.factors.rank), *self._y.shape))
        self._shortfall = SHORTFALL_FOR_MANY if bank.has_many_rows else SHORTFALL

    def update_members(self, s: Floats, lam: Floats, c: float) -> Floats:
        y, ridges = self._y, lam * s[:, 0]
        self._bank.follow(ridges)
        norms = _one_pass(self._bank.factors, self._f, self._coef, y, s, ridges, self._shortfall)
        zeta = member_losses(self._f, norms, y, lam, c)
        return np.where(zeta > EXACT_FIT * np.vdot(y, y), zeta, 0.0)

    def dual(self, i: int) -> tuple[Floats, Floats]:
        return self._bank.dual(i, self._coef[i])


@compiled
def _one_pass(
    factors: Factors,
    f: Floats,
    coef: Floats,
    y: Floats,
    s: Floats,
    ridges: Floats,
    shortfall: float,
) -> Floats:
    """Update each member in turn, in place, and return each one's αᵀKα."""
    last = len(f) - 1
    norms = np.empty(last + 1)
    for i in range(last + 1):
        tau = s[i, 0] * y + s[i, 1] * f[min(i + 1, last)] + s[i, 2] * f[max(i - 1, 0)]
        rows = factors.rows[factors.start[i] : factors.start[i] + factors.rank[i]]
        spectrum, shift = factors.spectrum[i], factors.shift[i]
        if shift == 0.0:
            norms[i] = _update_on_features(rows, spectrum, tau, ridges[i], f[i], coef[i])
        else:
            norms[i] = _update_on_cholesky(
                rows, shift, spectrum[0], tau, ridges[i], f[i], coef[i], shortfall
            )
    return norms


@compiled
def _update_on_features(
    features: Floats, spectrum: Floats, target: Floats, ridge: float, fitted: Floats, coef: Floats
) -> float:
    """The exact ridge fit, written as a correction so that rounding errors do not persist."""
    rank = len(features)
    if rank == 0:
        return 0.0
    change = (target - fitted) @ features.T
    norm = 0.0
    for output in range(len(coef)):
        for k in range(rank):
            change[output, k] = (change[output, k] - ridge * coef[output, k]) / (
                spectrum[k] + ridge
            )
            coef[output, k] += change[output, k]
            norm += coef[output, k] ** 2
    fitted += change @ features
    return norm


@compiled
def _update_on_cholesky(
    upper: Floats,
    shift: float,
    floor: float,
    target: Floats,
    ridge: float,
    fitted: Floats,
    coef: Floats,
    shortfall: float,
) -> float:
    """Solve (K + ridge·I)α = target by Chebyshev iteration on the factor of K + shift·I.

    The preconditioned spectrum lies between 1 and `ratio`. The iteration shrinks the error
    along every eigenvector of K, so it lowers the objective even when it stops early.
    """
    ratio = max(1.0 + (ridge - shift) / floor, 1.0 / REACH)
    centre, radius = (1.0 + ratio) / 2.0, abs(1.0 - ratio) / 2.0
    step = (target - fitted - ridge * coef) / centre
    damping = left = radius / centre
    while True:
        change = cholesky_solve(upper, step)
        coef += change
        fitted += step - shift * change
        if left <= shortfall:
            return max(np.sum(coef * fitted), 0.0)
        previous, damping = damping, 1.0 / (2.0 * centre / radius - damping)
        step = damping * (previous * step + 2.0 / radius * (target - fitted - ridge * coef))
        left *= damping
