"""Finish one output: Newton steps on the support, until no coordinate wants to move."""

from typing import NamedTuple

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import DualVector
from lsmachines.elm.objective import Penalty
from lsmachines.elm.solvers.design import Design
from lsmachines.elm.solvers.solution import gradient_scale, largest_violation
from lsmachines.elm.sparsity import best_coordinate, entry_threshold


class Point(NamedTuple):
    """β with its residual T − Hβ, its objective, and its relative violation of stationarity."""

    coef: Floats
    residual: DualVector
    objective: float
    violation: float

    @property
    def correlation(self) -> Floats:
        return self.residual.dot_nodes

    def improves_on(self, other: "Point") -> bool:
        # Near the end the objective is flat to rounding, and only the violation shows progress.
        change = (self.objective - other.objective) / max(other.objective, 1e-300)
        return change < -1e-13 or (change < 1e-10 and self.violation < other.violation / 2)


class OutputProblem(NamedTuple):
    """One output of a design, under a penalty."""

    design: Design
    output: int
    penalty: Penalty

    def at(self, coef: Floats) -> Point:
        design, output, g = self
        residual = design.residual(output, coef)
        objective = residual.dot_itself / 2 + float(g(coef).sum())
        norms, linear = design.squared_norms, design.linear[output]
        scale = gradient_scale(linear, norms + 2 * g.b, objective, design.sum_of_squares[output])
        violation = largest_violation(coef, residual.dot_nodes, norms, scale, *g)
        return Point(coef, residual, objective, violation)


def polish(problem: OutputProblem, point: Point, tol: float, max_steps: int) -> tuple[Point, int]:
    """Descend to a coordinate-wise minimum. Returns it and the number of steps."""
    a, is_half = problem.penalty.a, not problem.penalty.is_convex
    gradient_size = float(np.abs(problem.design.linear[problem.output]).max())
    for step in range(max_steps):
        # Aim below the penalty's own slope too, which can be far smaller than the gradient.
        slope = a / np.sqrt(np.abs(point.coef).max()) if is_half and point.coef.any() else a
        misplaced = _misplaced(problem, point)
        must_jump = is_half and len(misplaced) > 0
        if point.violation <= tol * slope / max(gradient_size, slope) and not must_jump:
            return point, step
        candidate = None if must_jump else _newton_step(problem, point, misplaced)
        if candidate is None or not candidate.improves_on(point):
            candidate = _majorisation_step(problem, _coordinate_pass(problem, point, misplaced))
        if not candidate.improves_on(point):
            return point, step + 1
        point = candidate
    return point, max_steps


def _misplaced(problem: OutputProblem, point: Point) -> Indices:
    """The zeros that a coordinate step would make non-zero and, for ℓ½, the reverse."""
    a, b, p = problem.penalty
    norms = problem.design.squared_norms
    if p == 1:
        return np.flatnonzero((point.coef == 0) & (np.abs(point.correlation) > a))
    passes = np.abs(point.correlation + norms * point.coef) > entry_threshold(a, norms + 2 * b)
    return np.flatnonzero(passes != (point.coef != 0))


def _newton_step(problem: OutputProblem, point: Point, entering: Indices) -> Point | None:
    """A full Newton step, solved again without the nodes that change sign. It may not descend."""
    design, output, penalty = problem
    coef, correlation = point.coef.copy(), point.correlation
    signs = np.sign(coef)
    signs[entering] = np.sign(correlation[entering])
    while len(nodes := np.flatnonzero(signs)):
        x = coef[nodes]
        slope = np.where(x == 0, penalty.a * signs[nodes], penalty.slope(x))
        curvature = penalty.curvature(x) + np.maximum(design.node_damping[nodes] - 2 * penalty.b, 0)
        step = design.newton_step(nodes, curvature, correlation[nodes] - slope)
        if step is None:
            return None
        crossed = nodes[(x + step) * signs[nodes] <= 0]
        if not len(crossed):
            coef[nodes] += step
            break
        coef[crossed] = signs[crossed] = 0
        correlation = design.residual(output, coef).dot_nodes
    return problem.at(coef)


def _majorisation_step(problem: OutputProblem, point: Point) -> Point:
    """Minimise with a·|x|^p replaced by its tangent, dropping one node at each change of sign."""
    design, _, penalty = problem
    while len(nodes := np.flatnonzero(point.coef)):
        coef, x = point.coef.copy(), point.coef[nodes]
        curvature = np.maximum(2 * penalty.b, design.node_damping[nodes])
        step = design.newton_step(nodes, curvature, point.correlation[nodes] - penalty.slope(x))
        if step is None:
            break
        overshoot = -step / x
        coef[nodes] += step / max(overshoot.max(), 1.0)
        if overshoot.max() < 1:
            return problem.at(coef)
        coef[nodes[overshoot.argmax()]] = 0
        point = problem.at(coef)
    return point


def _coordinate_pass(problem: OutputProblem, point: Point, nodes: Indices) -> Point:
    if not len(nodes):
        return point
    coef, x = point.coef.copy(), point.coef[nodes]
    _descend_coordinates(problem.design.gram(nodes), point.correlation[nodes], x, *problem.penalty)
    coef[nodes] = x
    return problem.at(coef)


@compiled
def _descend_coordinates(
    gram: Floats, correlation: Floats, x: Floats, a: float, b: float, p: float
) -> None:
    for j in range(x.size):
        v, L = correlation[j] + gram[j, j] * x[j], gram[j, j] + 2.0 * b
        new = best_coordinate(v, L, a, p) if L > 0.0 else 0.0
        for k in range(x.size):
            correlation[k] -= (new - x[j]) * gram[j, k]
        x[j] = new
