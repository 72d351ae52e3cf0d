"""Made-up regressions whose true columns are known."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from lsmachines._numeric.typing import Floats
from replication.runner.store import Row


class World(NamedTuple):
    """Columns j and k have the correlation `correlation`^|j − k|. True coefficients are ±1.

    `snr` is the signal-to-noise ratio: the variance of X·coef over that of the noise.
    """

    coef: Floats
    correlation: float
    snr: float

    @classmethod
    def drawn(
        cls, n_columns: int, n_true: int, correlation: float, snr: float, rng: np.random.Generator
    ) -> "World":
        coef = np.zeros(n_columns)
        coef[rng.choice(n_columns, n_true, replace=False)] = rng.choice([-1.0, 1.0], n_true)
        return cls(coef, correlation, snr)

    def variance(self, coef: Floats) -> float:
        """Of X·coef, over new rows."""
        used = np.flatnonzero(coef)
        covariance = self.correlation ** np.abs(used[:, None] - used)
        return float(coef[used] @ covariance @ coef[used])

    def rows(self, n_rows: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        fresh = rng.normal(size=(n_rows, len(self.coef)))
        fresh[:, 1:] *= np.sqrt(1 - self.correlation**2)
        X = lfilter([1.0], [1.0, -self.correlation], fresh, axis=1)
        noise = rng.normal(0, np.sqrt(self.variance(self.coef) / self.snr), n_rows)
        return X, X @ self.coef + noise

    def f1(self, coef: Floats) -> float:
        """The columns that are both chosen and true, over the mean size of those two sets."""
        n_found = np.count_nonzero(coef * self.coef)
        return 2 * n_found / (np.count_nonzero(coef) + np.count_nonzero(self.coef))

    def scores(self, coef: Floats) -> Row:
        """The excess error is that of the slopes, as a share of the signal's variance."""
        return {
            "f1": self.f1(coef),
            "n_active": np.count_nonzero(coef),
            "excess_error": self.variance(coef - self.coef) / self.variance(self.coef),
        }
