"""The least-squares problem of some rows of a table: centred, scaled and weighted."""

from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from lsmachines._estimator.scaling import Scaling
from lsmachines._numeric.blocks import column_blocks, row_blocks
from lsmachines._numeric.compile import compiled
from lsmachines._numeric.moments import Moments, mean_and_variance
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.certificate import DualVector
from lsmachines.elm.fitting.streaming import design_of
from lsmachines.elm.solvers.design import Design


class CentredDesign(NamedTuple):
    """A design, and the means that were taken out of its targets and of its unscaled features."""

    design: Design
    target_mean: Floats
    feature_mean: Floats


def factors_of(scaling: Scaling) -> Floats:
    """What each feature is multiplied by. A constant one gets 0, and so can never be chosen."""
    assert scaling.constants is not None
    return np.where(np.isnan(scaling.constants), 1 / scaling.scale, 0.0)


def centred_design(rows: Rows, chosen: Indices, scaling: Scaling) -> CentredDesign:
    """Of the chosen rows. With many rows it holds HᵀH, and with few it reads the table itself."""
    n_features = rows.X.shape[1]
    if n_features > len(chosen):
        wide = TableDesign(rows, chosen, scaling)
        return CentredDesign(wide, wide.target_mean, wide.feature_mean)

    def moments_of(block: slice) -> Moments:
        X, T, sample_weight = rows.take(chosen[block])
        H = (X - scaling.mean) * factors_of(scaling)
        return Moments.of(np.hstack([T, H]), sample_weight)

    sums = reduce(add, map(moments_of, row_blocks(len(chosen), n_features)))
    target_mean, node_mean = np.split(sums.mean, [rows.n_outputs])
    feature_mean = scaling.mean + node_mean * scaling.scale
    return CentredDesign(design_of(sums, rows.n_outputs), target_mean, feature_mean)


class TableDesign(Design):
    """H = roots · (X − mean) · factors, on the chosen rows. Neither H nor HᵀH is ever whole.

    So all folds share one copy of the table.
    """

    is_wide = True

    def __init__(self, rows: Rows, chosen: Indices, scaling: Scaling) -> None:
        weights = rows.sample_weight[chosen]
        self._X = np.ascontiguousarray(rows.X)
        self._chosen = chosen
        self._roots = np.sqrt(weights)
        self._feature_factors = factors_of(scaling)
        shares = weights / weights.sum()
        self.feature_mean = scaling.mean + _combine_rows(self._X, chosen, scaling.mean, shares)
        self.target_mean, _ = mean_and_variance(rows.T[chosen], weights)
        self._targets = np.ascontiguousarray((rows.T[chosen] - self.target_mean).T * self._roots)

        squares = _sum_squares(self._X, chosen, self.feature_mean, weights)
        linear = np.array([self._dot_nodes(target) for target in self._targets])
        self._describe(squares * self._feature_factors**2, linear, np.sum(self._targets**2, axis=1))

    def _columns(self, nodes: Indices) -> Floats:
        H = _centred_cells(self._X, self._chosen, self.feature_mean, nodes)
        H *= self._feature_factors[nodes]
        H *= self._roots[:, None]
        return H

    def _dot_nodes(self, theta: Floats) -> Floats:
        """Hᵀθ."""
        sums = _combine_rows(self._X, self._chosen, self.feature_mean, theta * self._roots)
        return sums * self._feature_factors

    def _times(self, coef: Floats) -> Floats:
        """Hβ."""
        support = np.flatnonzero(coef)
        if len(support) < len(self._chosen):
            return self._columns(support) @ coef[support]
        weights = coef * self._feature_factors
        return self._roots * _combine_columns(self._X, self._chosen, self.feature_mean, weights)

    def gram(self, nodes: Indices) -> Floats:
        columns = self._columns(nodes)
        return columns.T @ columns

    def residual(self, output: int, coef: Floats) -> DualVector:
        target = self._targets[output]
        theta = target - self._times(coef)
        return DualVector(float(theta @ theta), float(theta @ target), self._dot_nodes(theta))

    @cached_property
    def _kernel(self) -> Floats:
        """HHᵀ. Only the lower bound needs it, and so only the design of all rows."""
        nodes = np.arange(self.n_nodes)
        n_rows = len(self._chosen)
        kernel = np.zeros((n_rows, n_rows))
        for block in column_blocks(n_rows, self.n_nodes):
            H = self._columns(nodes[block])
            kernel += H @ H.T
        return kernel

    def ridge_step(self, outputs: Indices, anchors: Floats, rho: float) -> Floats:
        residuals = self._targets[outputs] - [self._times(anchor) for anchor in anchors]
        solved = self._shifted_solve(self._kernel, rho, residuals)
        return anchors + [self._dot_nodes(theta) for theta in solved]


@compiled
def _centred_cells(X: Floats, chosen: Indices, mean: Floats, nodes: Indices) -> Floats:
    """NumPy's indexing takes several times as long."""
    cells = np.empty((len(chosen), len(nodes)))
    for i in range(len(chosen)):
        row = X[chosen[i]]
        for k in range(len(nodes)):
            cells[i, k] = row[nodes[k]] - mean[nodes[k]]
    return cells


@compiled
def _combine_rows(X: Floats, chosen: Indices, mean: Floats, weights: Floats) -> Floats:
    """Σᵢ weightsᵢ·(xᵢ − mean). Subtracting first loses no digits to a large mean."""
    total = np.zeros(X.shape[1])
    for i in range(len(chosen)):
        row = X[chosen[i]]
        weight = weights[i]
        for j in range(len(row)):
            total[j] += weight * (row[j] - mean[j])
    return total


@compiled
def _combine_columns(X: Floats, chosen: Indices, mean: Floats, weights: Floats) -> Floats:
    """(xᵢ − mean)·weights, for each chosen row."""
    products = np.empty(len(chosen))
    for i in range(len(chosen)):
        row = X[chosen[i]]
        total = 0.0
        for j in range(len(row)):
            total += (row[j] - mean[j]) * weights[j]
        products[i] = total
    return products


@compiled
def _sum_squares(X: Floats, chosen: Indices, mean: Floats, weights: Floats) -> Floats:
    total = np.zeros(X.shape[1])
    for i in range(len(chosen)):
        row = X[chosen[i]]
        weight = weights[i]
        for j in range(len(row)):
            total[j] += weight * (row[j] - mean[j]) ** 2
    return total
