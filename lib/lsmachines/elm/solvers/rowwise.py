"""The row-wise penalty Σⱼ a·√‖βⱼ‖ + b·‖βⱼ‖², where βⱼ holds node j's weights for all outputs.

a·√‖βⱼ‖ lies below a parabola that touches it at any radius rⱼ > 0. With those parabolas in its
place the problem is a ridge regression, which one factorisation solves for all outputs. Nodes
enter and leave when that lowers the upper bound, so every step lowers the objective. The
method is known as majorisation–minimisation.
"""

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.linalg import Cholesky, add_to_diagonal, solve_if_definite
from lsmachines._numeric.threads import single_threaded_blas
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import DualVector, lower_bound
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers import admm
from lsmachines.elm.solvers.closed_form import least_squares_bounds
from lsmachines.elm.solvers.coordinates import descend_by_nodes
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.solvers.solution import Solution, gradient_scale
from lsmachines.elm.sparsity import best_coordinate
from lsmachines.elm.threshold import threshold

# Coordinate descent takes over from so many nodes, below which a factorisation is cheap, if the
# ridge is at least this share of a node's mean sum of squares, below which it needs many sweeps.
MANY_NODES = 32
STRONG_RIDGE = 0.1


def norms(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def largest_penalty(correlations: Floats, curvatures: Floats) -> float:
    """The a above which none of these unused nodes can lower the objective."""
    return float(np.max((correlations / threshold(1.0)) ** 1.5 / np.sqrt(curvatures), initial=0.0))


class RowSearch:
    """Descends from any start, so a path of penalties can begin each at the last one's answer."""

    def __init__(self, design: Design) -> None:
        self._gram, self._linear = design.gram(np.arange(design.n_nodes)), design.linear.T
        self._damping, self._sum_of_squares = design.node_damping, design.sum_of_squares.sum()
        self._size = norms(self._linear).max()

    def largest_penalty(self, b: float) -> float:
        """The a above which no single node lowers the objective from β = 0."""
        curvature = self._gram.diagonal() + np.maximum(2 * b, self._damping)
        return largest_penalty(norms(self._linear), curvature)

    def descend(
        self, start: Floats, penalty: Penalty, tol: float, max_iter: int, max_active: int
    ) -> tuple[Floats, int, float]:
        """Return β, of shape (nodes, outputs), the steps taken and the relative violation."""
        a, ridge = penalty.a, np.maximum(2 * penalty.b, self._damping)
        nodes = np.flatnonzero(norms(start))
        radii, previous, step = norms(start[nodes]), None, 0
        while step < max_iter:
            step += 1
            system = add_to_diagonal(self._gram[np.ix_(nodes, nodes)], ridge[nodes])
            linear, curvature = self._linear[nodes], _parabola_curvature(radii, a)
            root = Cholesky(add_to_diagonal(system.copy(), curvature)).inverse_root()
            inverse = root.T @ root
            if previous is None:
                coef = root.T @ (root @ linear)
            else:
                # As a correction, so that the solve's rounding errors do not persist.
                descent = linear - system @ previous - curvature[:, None] * previous
                coef = previous + inverse @ descent
            result, violation = (nodes, coef), np.inf
            if not (kept := _survivors(inverse, coef, radii, a)).all():
                nodes, radii, previous = nodes[kept], radii[kept], None
                continue
            entering, new_radii = self._entrants(nodes, root, coef, a, ridge, max_active)
            if entering:
                nodes, radii = np.append(nodes, entering), np.append(radii, new_radii)
                previous = None
                continue
            if previous is not None:
                coef = _newton(system, linear, inverse, previous, coef, a)
            result, radii, previous = (nodes, coef), norms(coef), coef
            gradient = linear - system @ coef - _parabola_curvature(radii, a)[:, None] * coef
            scale = self._scale(nodes, system, coef, a, ridge)
            violation = float((norms(gradient) / scale).max(initial=0.0))
            # The penalty's slope can be far below the gradient's size, which `tol` refers to.
            allowed = np.maximum(1e-2 * a / np.sqrt(radii), 1e-10 * scale)
            if violation <= tol and (norms(gradient) <= allowed).all():
                break
        answer = np.zeros_like(start)
        answer[result[0]] = result[1]
        return answer, step, violation

    def step_of_path(
        self, start: Floats, penalty: Penalty, tol: float, max_iter: int, max_active: int
    ) -> Floats:
        """β, by whichever of `sweep` and `descend` is the quicker."""
        is_large = np.count_nonzero(norms(start)) >= MANY_NODES
        is_uncoupled = 2 * penalty.b >= STRONG_RIDGE * self._gram.diagonal().mean()
        if is_large and is_uncoupled:
            start, has_settled = self.sweep(start, penalty, tol, max_active)
            if has_settled:
                return start
        coef, *_ = self.descend(start, penalty, tol, max_iter, max_active)
        return coef

    def sweep(
        self, start: Floats, penalty: Penalty, tol: float, max_active: int
    ) -> tuple[Floats, bool]:
        """Descend one node at a time, which suits a strong ridge. Also say whether β settled."""
        coef, has_settled = descend_by_nodes(
            self._gram, self._linear.T, start.T.copy(), penalty.a, penalty.b, tol, max_active
        )
        return coef.T, has_settled

    def _scale(
        self, nodes: Indices, system: Floats, coef: Floats, a: float, ridge: Floats
    ) -> Floats:
        smooth = self._sum_of_squares / 2 + np.vdot(coef, system @ coef / 2 - self._linear[nodes])
        objective = max(smooth, 0.0) + a * np.sqrt(norms(coef)).sum()
        L = self._gram.diagonal()[nodes] + ridge[nodes]
        return gradient_scale(self._size, L, objective, self._sum_of_squares)

    def _entrants(
        self, nodes: Indices, root: Floats, coef: Floats, a: float, ridge: Floats, max_active: int
    ) -> tuple[list[int], list[float]]:
        """Add the best node while one lowers the bound, allowing for how the others adjust."""
        room = min(min(max_active, len(self._gram)) - len(nodes), 4 + len(nodes) // 4)
        if room <= 0:
            return [], []
        products = self._gram[nodes]
        factor = np.vstack([root @ products, np.zeros((room, len(self._gram)))])
        correlation = self._linear - products.T @ coef
        curvature = self._gram.diagonal() + ridge - norms(factor.T) ** 2
        curvature[nodes] = 0.0
        entering, radii = [], []
        for row in range(len(nodes), len(factor)):
            node, radius = _best_entry(norms(correlation), curvature, a, self._damping)
            if node < 0:
                break
            pivot = np.sqrt(curvature[node] + a / 2 * radius**-1.5)
            factor[row] = (self._gram[node] - factor[:row, node] @ factor[:row]) / pivot
            correlation -= np.outer(factor[row], correlation[node] / pivot)
            curvature -= factor[row] ** 2
            curvature[node] = 0.0
            entering.append(node)
            radii.append(radius)
        return entering, radii


def _parabola_curvature(radii: Floats, a: float) -> Floats:
    """The second derivative of the parabola that touches a·√r at each radius."""
    return a / 2 * np.maximum(radii, 1e-150) ** -1.5


def _survivors(inverse: Floats, coef: Floats, radii: Floats, a: float) -> np.ndarray:
    """Drop nodes one by one. Each saves its parabola's value at 0, which is ¾·a·√r."""
    kept, saving = np.ones(len(coef), dtype=bool), 0.75 * a * np.sqrt(radii)
    diagonal, factor = inverse.diagonal().copy(), np.empty_like(inverse)
    for count in range(len(coef)):
        cost = np.where(kept, norms(coef) ** 2 / np.maximum(2 * diagonal, 1e-300) - saving, np.inf)
        if cost[node := cost.argmin()] >= 0:
            break
        pivot = np.sqrt(max(diagonal[node], 1e-300))
        factor[count] = (inverse[node] - factor[:count, node] @ factor[:count]) / pivot
        coef = coef - np.outer(factor[count], coef[node] / pivot)
        diagonal -= factor[count] ** 2
        kept[node] = False
    return kept


@compiled
def _best_entry(
    correlations: Floats, curvatures: Floats, a: float, floor: Floats
) -> tuple[int, float]:
    best_node, best_radius, best_gain = -1, 0.0, 0.0
    for node in range(len(correlations)):
        v, L = correlations[node], curvatures[node]
        if floor[node] / 2 < L:
            radius = best_coordinate(v, L, a, 0.5)
            gain = v * radius - L * radius**2 / 2 - 1.001 * a * np.sqrt(radius)
            if gain > best_gain:
                best_node, best_radius, best_gain = node, radius, gain
    return best_node, best_radius


def _newton(
    system: Floats, linear: Floats, inverse: Floats, start: Floats, safe: Floats, a: float
) -> Floats:
    """Newton's step from `start` if that beats the safe one.

    The Hessian is the parabolas' less one rank-one term a node, which Woodbury's identity undoes.
    """
    radii = norms(start)
    if not len(radii) or radii.min() == 0:
        return safe
    axes = start / radii[:, None]
    inner = add_to_diagonal(-inverse * (axes @ axes.T), 1 / (1.5 * _parabola_curvature(radii, a)))
    lengths = solve_if_definite(inner, np.sum(axes * (safe - start), axis=1))
    if lengths is None:
        return safe
    change = inverse @ (axes * lengths[:, None])
    smooth = np.vdot(change, system @ (safe + change / 2) - linear)
    sparse = a * np.sum(np.sqrt(norms(safe + change)) - np.sqrt(norms(safe)))
    return safe + change if smooth + sparse <= 1e-13 * a * np.sqrt(radii).sum() else safe


def row_objective(design: Design, coef: Floats, penalty: Penalty) -> tuple[float, float]:
    """The objective at β, and the lower bound that its residual gives."""
    # For each output, the `DualVector` of its residual T − Hβ.
    columns = [design.residual(output, beta) for output, beta in enumerate(coef.T)]
    Theta = DualVector(  # the residuals of all outputs, side by side
        dot_itself=sum(theta.dot_itself for theta in columns),  # ‖Θ‖²
        dot_target=sum(theta.dot_target for theta in columns),  # ⟨Θ, T⟩
        dot_nodes=norms(np.array([theta.dot_nodes for theta in columns]).T),  # ‖hⱼᵀΘ‖
    )
    objective = Theta.dot_itself / 2 + float(penalty(norms(coef)).sum())
    return objective, lower_bound(Theta, penalty)


def relax_rows(design: Design, penalty: Penalty) -> tuple[Floats, float]:
    """A sparse β near the convex envelope's minimum, and a lower bound on the true one."""
    state = admm.RowADMM(design, np.arange(design.n_outputs), penalty)
    state.run(admm.N_STEPS)
    if penalty.b == 0:
        return state.z.T.copy(), float(least_squares_bounds(design).sum())
    return state.z.T.copy(), row_objective(design, state.x.T, penalty)[1]


def solve_row_wise(
    design: Design, penalty: Penalty, tol: float, max_iter: int, start: Floats | None = None
) -> list[Solution]:
    """Descend from `start`, or else take the better descent from the envelope's minimum and 0."""
    with single_threaded_blas():
        relaxed, bound = relax_rows(design, penalty)
        starts = (relaxed, 0 * relaxed) if start is None else (start.T,)
        search = RowSearch(design)
        ends = [search.descend(each, penalty, tol, max_iter, design.n_nodes) for each in starts]
        coef, n_iter, violation = min(
            ends, key=lambda end: row_objective(design, end[0], penalty)[0]
        )
    value, own_bound = row_objective(design, coef, penalty)
    # The outputs share one objective, so each reports an equal part of it.
    parts = value / design.n_outputs, max(bound, own_bound) / design.n_outputs
    return [Solution(column, *parts, n_iter, violation) for column in coef.T]
