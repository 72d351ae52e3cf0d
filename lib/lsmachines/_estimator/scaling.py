"""Standardising the input columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsmachines._numeric.checks import check_flag, check_real
from lsmachines._numeric.moments import mean_and_variance, standard_deviation
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats


@dataclass(frozen=True)
class Scaling:
    """What is subtracted from each column, and what the column is then divided by."""

    mean: Floats
    scale: Floats

    def __call__(self, X: Floats) -> Floats:
        return (X - self.mean) / self.scale

    @classmethod
    def of(cls, model: Any) -> "Scaling":
        return cls(model.input_mean_, model.input_scale_)

    def attributes(self) -> dict[str, Any]:
        return {"input_mean_": self.mean, "input_scale_": self.scale}


def choose_scaling(
    scale: object, n_columns: int, measure: Callable[[], tuple[Floats, Floats]]
) -> Scaling:
    """From an estimator's `scale`. `measure` gives the columns' means and variances, if needed."""
    if isinstance(scale, tuple | list) and len(scale) == 2:
        mean, spread = (check_real("Each part of scale", part, ndims=(1,)) for part in scale)
        if not mean.shape == spread.shape == (n_columns,) or (spread <= 0).any():
            raise ValueError(f"scale must hold {n_columns} means and as many positive spreads.")
        return Scaling(mean.copy(), spread.copy())
    if not check_flag("scale", scale):
        return Scaling(np.zeros(n_columns), np.ones(n_columns))
    mean, variance = measure()
    return Scaling(mean, standard_deviation(mean, variance))


def scaling_of(rows: Rows, scale: object) -> Scaling:
    X, _, sample_weight = rows
    return choose_scaling(scale, X.shape[1], lambda: mean_and_variance(X, sample_weight))
