"""The least-squares part of the problem, in the forms that the fast solver needs.

Vectors over the nodes are stored as rows, one for each output.
"""

import numpy as np

from lsmachines._numeric.linalg import Cholesky, add_to_diagonal, solve_if_definite
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import DualVector

# BLAS repacks a matrix for each block operation, which only pays for more vectors than this.
FEW = 4


def _product(rows: Floats, matrix: Floats) -> Floats:
    return np.array([row @ matrix for row in rows]) if 1 < len(rows) <= FEW else rows @ matrix


class Design:
    """HᵀH, `linear` = TᵀH and `sum_of_squares` = ‖T‖² by output: all that F depends on."""

    is_wide = False

    def __init__(self, gram: Floats, linear: Floats, sum_of_squares: Floats) -> None:
        self._gram = gram
        self._describe(gram.diagonal().copy(), linear, sum_of_squares)

    def _describe(self, squared_norms: Floats, linear: Floats, sum_of_squares: Floats) -> None:
        self.squared_norms, self.linear, self.sum_of_squares = squared_norms, linear, sum_of_squares
        self.n_outputs, self.n_nodes = self.linear.shape
        # The least ridge that outweighs the rounding errors of a Gram matrix.
        self.damping = max(1e-14 * float(squared_norms.sum()), 1e-100)
        # A Cholesky factor errs by a fraction of each node's own size, so a small node needs less.
        self.node_damping = np.clip(1e-13 * self.n_nodes * squared_norms, 1e-100, self.damping)
        self._factors: dict[float, Cholesky] = {}

    def gram(self, nodes: Indices) -> Floats:
        """A new array with the given rows and columns of HᵀH."""
        return self._gram.take(nodes, axis=0).take(nodes, axis=1)

    def restricted_to(self, nodes: Indices) -> "Design":
        return Design(self.gram(nodes), self.linear[:, nodes], self.sum_of_squares)

    def residual(self, output: int, coef: Floats) -> DualVector:
        """The products of the residual T − Hβ."""
        correlation = self.linear[output] - coef @ self._gram
        dot_target = float(self.sum_of_squares[output] - self.linear[output] @ coef)
        return DualVector(max(dot_target - float(correlation @ coef), 0.0), dot_target, correlation)

    def ridge_step(self, outputs: Indices, anchors: Floats, rho: float) -> Floats:
        """Minimise ‖Hβ − T‖² + ρ‖β − anchor‖² for each of several outputs."""
        return self._shifted_solve(self._gram, rho, self.linear[outputs] + rho * anchors)

    def newton_step(self, nodes: Indices, diagonal: Floats, right: Floats) -> Floats | None:
        """Solve (HₛᵀHₛ + diag(diagonal))·x = right; None if that is not positive definite."""
        return solve_if_definite(add_to_diagonal(self.gram(nodes), diagonal), right)

    def _shifted_solve(self, matrix: Floats, rho: float, rows: Floats) -> Floats:
        if rho not in self._factors:
            self._factors[rho] = Cholesky(add_to_diagonal(matrix.copy(), max(rho, self.damping)))
        return self._factors[rho].solve(rows.T).T


class TallDesign(Design):
    """Also keeps H, whose residuals lose less to rounding than those from HᵀH."""

    def __init__(self, H: Floats, T: Floats) -> None:
        super().__init__(H.T @ H, T.T @ H, np.sum(T**2, axis=0))
        self._H, self._T = H, T

    def residual(self, output: int, coef: Floats) -> DualVector:
        target = self._T[:, output]
        return DualVector.of(target - self._H @ coef, self._H, target)


class WideDesign(Design):
    """Fewer rows than nodes: systems are solved in their n × n form, and HᵀH is never whole."""

    is_wide = True

    def __init__(self, H: Floats, T: Floats) -> None:
        self._nodes, self._targets = np.ascontiguousarray(H.T), np.ascontiguousarray(T.T)
        self._kernel = H @ H.T
        self._describe(np.einsum("ij,ij->j", H, H), T.T @ H, np.sum(T**2, axis=0))

    def gram(self, nodes: Indices) -> Floats:
        chosen = self._nodes[nodes]
        return chosen @ chosen.T

    def residual(self, output: int, coef: Floats) -> DualVector:
        target, support = self._targets[output], np.flatnonzero(coef)
        if 3 * len(support) < self.n_nodes:
            residual = target - coef[support] @ self._nodes[support]
        else:
            residual = target - coef @ self._nodes
        return DualVector.of(residual, self._nodes.T, target)

    def ridge_step(self, outputs: Indices, anchors: Floats, rho: float) -> Floats:
        residuals = self._targets[outputs] - _product(anchors, self._nodes)
        return anchors + _product(self._shifted_solve(self._kernel, rho, residuals), self._nodes.T)

    def newton_step(self, nodes: Indices, diagonal: Floats, right: Floats) -> Floats | None:
        # The n × n form divides by the diagonal, so it needs one well clear of rounding.
        if len(nodes) <= 1.2 * len(self._kernel) or diagonal.min() < 1e3 * self.damping:
            return super().newton_step(nodes, diagonal, right)
        root = np.sqrt(diagonal)
        scaled = self._nodes[nodes]
        scaled /= root[:, None]
        inner = solve_if_definite(add_to_diagonal(scaled.T @ scaled, 1.0), (right / root) @ scaled)
        return None if inner is None else (right / root - scaled @ inner) / root


def make_design(H: Floats, T: Floats) -> Design:
    return WideDesign(H, T) if H.shape[0] < H.shape[1] else TallDesign(H, T)
