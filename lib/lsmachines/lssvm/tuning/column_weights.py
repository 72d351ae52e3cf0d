"""Three views of the columns, and the weights that the self-tuning ensemble learns for them.

The kernels see the views side by side, and each has zero column weights for those it does not use.
"""

from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from lsmachines._numeric.moments import mean_and_variance
from lsmachines._numeric.ridge_path import KernelPath, mean_squared_errors
from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.geometry import Geometry
from lsmachines.lssvm.kernels import Exponential, Kernel

VALUES, CLIPPED, RANKS = range(3)
N_KNOTS = 128
RELEVANCE_ROUNDS = 3
RELEVANCE_LENGTH = 4.0
RELEVANCE_RIDGES = np.logspace(-5, 3, 17)


def rank_knots(X: Floats) -> Floats:
    return np.quantile(X, np.linspace(0, 1, min(N_KNOTS, len(X))), axis=0, method="nearest")


def with_views(X: Floats, knots: Floats) -> Floats:
    """The columns clipped loosely, clipped to the knots' range, and as ranks among the knots.

    A smooth kernel with little ridge extrapolates badly, and held-out rows hardly show that. So
    only the linear member extrapolates, and its inputs are clipped too: if a column spanned 0 to
    10, new values are clipped to −10 to 20. That guards against codes such as 999 for "unknown".
    """
    low, high = knots[0], knots[-1]
    levels = np.linspace(-np.sqrt(3), np.sqrt(3), len(knots))
    ranks = [
        (np.interp(column, known, levels) - np.interp(-column, -known[::-1], levels)) / 2
        for column, known in zip(X.T, knots.T, strict=True)
    ]
    return np.column_stack([X.clip(2 * low - high, 2 * high - low), X.clip(low, high), *ranks])


class View:
    """One of the three, under weights that put the rows at distance 1 from their centre."""

    def __init__(self, X: Floats, sample_weight: Floats, position: int) -> None:
        self._X, self._sample_weight, self._position = (
            np.hsplit(X, 3)[position],
            sample_weight,
            position,
        )
        self._variance = mean_and_variance(self._X, sample_weight)[1]
        self.factors = self._normalised(np.ones(self._X.shape[1]))

    def _normalised(self, factors: Floats) -> Floats:
        return factors / (np.sqrt(factors**2 @ self._variance) or 1.0)

    @property
    def options(self) -> dict[str, Any]:
        return {"column_weights": np.outer(np.eye(3)[self._position], self.factors).ravel()}

    def cityblock(self, length: float) -> Kernel:
        """`length` is in units of the mean distance between rows."""
        sample = self._X[:: len(self._X) // 200 + 1] * self.factors
        mean = pdist(sample, "cityblock").mean() if len(sample) > 1 else 0.0
        return Exponential(length * (mean or 1.0), metric="cityblock", **self.options)

    def learn(self, T: Floats) -> "View":
        """Weigh each column by the root mean square of a fitted model's slope along it."""
        X, sample_weight = self._X - self._X.mean(axis=0), self._sample_weight
        for _ in range(RELEVANCE_ROUNDS):
            distances = np.sqrt(Geometry(X * self.factors, X * self.factors).squared_distances)
            K = np.exp(-distances / RELEVANCE_LENGTH)
            steepness = np.divide(K, distances, out=np.zeros_like(K), where=distances > 1e-8)
            path = KernelPath(K, T, sample_weight, RELEVANCE_RIDGES * sample_weight.mean())
            alpha = path.alpha[
                mean_squared_errors(path.leave_one_out() - T, sample_weight).argmin()
            ]
            squares = sum(
                sample_weight @ ((steepness @ a)[:, None] * X - steepness @ (a[:, None] * X)) ** 2
                for a in alpha.T
            )
            slopes = np.sqrt(squares) * self.factors**2
            if not slopes @ self._variance > 0:
                break
            self.factors = self._normalised(slopes / slopes.max())
        return self
