"""The alternating direction method of multipliers (ADMM), on the problem's convex version.

It alternates a ridge step x, which is exact however ill-conditioned H is, with a thresholding
step z, and accumulates their difference in u. A few dozen steps come close to the right support.
Several outputs share each factorisation.
"""

import math

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import tangent_point
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.threshold import nonzero_minimum

N_STEPS, N_WARM_STEPS = 50, 25
RELAXATION = 1.7
WARM_UP_STEPS = 3
REBALANCE_AT = (5, 15)


@compiled
def _threshold(
    x: Floats, z: Floats, u: Floats, rho: float, slope: float, x_0: float, a: float, b: float
) -> None:
    """Update z and u, for a penalty that is slope·|z| up to x₀ and a·√|z| + b·z² beyond.

    An infinite x₀ stands for the elastic net, slope·|z| + b·z².
    """
    ridge = rho / (rho + 2.0 * b)
    for j in range(x.size):
        u[j] += RELAXATION * x[j] + (1.0 - RELAXATION) * z[j]
        z[j] = math.copysign(max(abs(u[j]) - slope / rho, 0.0), u[j])
    if x_0 == math.inf:
        z *= ridge
    else:
        for k in np.flatnonzero(np.abs(z) > x_0):
            z[k] = nonzero_minimum(u[k] * ridge, a / (rho + 2.0 * b))
    u -= z


class ADMM:
    """The state of ADMM, with one row for each of `outputs`.

    ℓ2-ℓ½ is replaced by its convex envelope. Pure ℓ½, whose envelope is 0, is replaced by its
    tangent at a typical coefficient. A `start` near the answer fixes ρ, and so saves the
    factorisations that finding it takes.
    """

    def __init__(
        self, design: Design, outputs: Indices, penalty: Penalty, start: Floats | None = None
    ) -> None:
        self.design, self.outputs, self.penalty = design, outputs, penalty
        a, b, p = penalty
        self.x_0 = tangent_point(penalty) if p == 0.5 and b > 0 else math.inf
        self.slope = np.full(len(outputs), 3 * b * self.x_0 if self.x_0 < math.inf else a)
        self.rho = self._rounded(np.full(len(outputs), 1e-2 * design.squared_norms.mean()))
        self.x, self.z, self.u = np.zeros((3, len(outputs), design.n_nodes))
        self._rebalance_at = REBALANCE_AT if start is None else ()
        if start is not None:
            self.z = start.copy()
            self._balance(start)
            return
        for _ in range(WARM_UP_STEPS):
            self._ridge_step()
            # A sparse solution has fewer and larger coefficients than a ridge solution.
            self._balance(3 * self.x)
        self.z = self.x.copy()

    def run(self, n_steps: int) -> None:
        for step in range(n_steps):
            if step in self._rebalance_at:
                self._balance(self.z)
            self._ridge_step()
            self._shrink()

    def _shrink(self) -> None:
        a, b, _ = self.penalty
        for i, (rho, slope) in enumerate(zip(self.rho, self.slope, strict=True)):
            _threshold(self.x[i], self.z[i], self.u[i], rho, slope, self.x_0, a, b)

    def _ridge_step(self) -> None:
        anchors = self.z - self.u
        rhos = set(self.rho.tolist())
        if len(rhos) == 1:  # on a small problem, picking out rows takes as long as the step
            self.x[:] = self.design.ridge_step(self.outputs, anchors, rhos.pop())
            return
        for rho in rhos:
            rows = np.flatnonzero(self.rho == rho)
            self.x[rows] = self.design.ridge_step(self.outputs[rows], anchors[rows], rho)

    def _balance(self, coef: Floats) -> None:
        """Choose ρ so that the threshold, slope/ρ, is the size of a typical coefficient."""
        a, b, p = self.penalty
        squares = np.sum(coef**2, axis=1)
        known = squares > 0
        typical = squares[known] / np.abs(coef[known]).sum(axis=1)
        if p == 0.5 and b == 0:
            self.slope[known] = 0.5 * a / np.sqrt(typical)
        rho = self._rounded(self.slope[known] / typical + b)
        self.u[known] *= (self.rho[known] / rho)[:, None]
        self.rho[known] = rho

    def _rounded(self, rho: Floats) -> Floats:
        """Powers of two let outputs and steps share factorisations."""
        bounded = np.clip(rho, 10 * self.design.damping, 1e15 * self.design.damping)
        return np.exp2(np.round(np.log2(bounded)))


class RowADMM(ADMM):
    """For the row-wise penalty, which shrinks each node's length and keeps its direction."""

    def _shrink(self) -> None:
        a, b, _ = self.penalty
        self.u += RELAXATION * self.x + (1 - RELAXATION) * self.z
        lengths = np.linalg.norm(self.u, axis=0)
        zero, shrunk = np.zeros((2, len(lengths)))
        _threshold(zero, shrunk, lengths.copy(), self.rho[0], self.slope[0], self.x_0, a, b)
        self.z = self.u * (shrunk / np.maximum(lengths, 1e-300))
        self.u -= self.z

    def _balance(self, coef: Floats) -> None:
        super()._balance(np.broadcast_to(np.linalg.norm(coef, axis=0), coef.shape))
