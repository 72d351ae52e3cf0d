"""What tuning is given, and what it returns. Each family of models supplies the function."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from lsmachines._columns import Column
from lsmachines._columns.encoding import Features
from lsmachines._estimator.folds import among
from lsmachines._estimator.scaling import Scaling
from lsmachines._estimator.skew import Distillation
from lsmachines._numeric.rows import Fold, HeldOut, Rows
from lsmachines._numeric.typing import Array, Floats, Indices


class CheckedTable(NamedTuple):
    """The caller's rows that have weight and are no copies, with one number for each cell.

    Their order depends only on their values, and `positions` says where each was in X.
    `output_shape` is that of the output for one row.
    """

    rows: Rows
    positions: Indices
    kinds: list[Column]
    folds: list[Fold] | None
    output_shape: tuple[int, ...]
    has_classes: bool

    def can_do_without(self, is_dropped: Array) -> bool:
        has_folds_left = self.folds is None or bool(among(self.folds, ~is_dropped))
        return has_folds_left and int(np.sum(~is_dropped)) >= 2

    def reweighted(self, shares: Floats) -> "CheckedTable":
        """Each row keeps this share of its weight. A row that keeps none is removed."""
        is_kept = shares > 0
        rows = self.rows._replace(sample_weight=self.rows.sample_weight * shares)
        return self._replace(
            rows=rows.take(np.flatnonzero(is_kept)),
            positions=self.positions[is_kept],
            folds=None if self.folds is None else among(self.folds, is_kept),
        )


class Training(NamedTuple):
    """Rows of unscaled features, how to scale them, and the folds if the caller chose any."""

    rows: Rows
    scaling: Scaling
    folds: list[Fold] | None


class EncodedTable(NamedTuple):
    """A `CheckedTable` as features, and what was learnt of its columns to make them."""

    training: Training
    positions: Indices
    columns: list[Column]
    features: Features
    output_shape: tuple[int, ...]
    has_classes: bool


class TunedModel(Protocol):
    """A model whose settings were chosen, and which was then fitted to all the rows."""

    @property
    def held_out(self) -> HeldOut:
        """The outputs for training rows, from fits with these settings that did not see them."""

    @property
    def importances(self) -> Floats | None:
        """How much the model depends on each scaled feature, if that is known."""

    @property
    def imagined_rows(self) -> float:
        """How many rows of each class a classifier's calibration should imagine."""

    def outputs(self, X: Floats) -> Floats:
        """For rows of unscaled features, with a column for each of T's."""

    def attributes(self, table: EncodedTable) -> dict[str, Any]:
        """The estimator's fitted attributes that hold this model."""


class Tuner(NamedTuple):
    """`tune` does the work. The others serve a regressor whose target is skewed.

    `distillation` says how to copy a model, if that is possible. `pilot`, if there is one, gives a
    cheap model's held-out outputs for scaled rows, to compare the target's scales by. With
    `keeps_scale` the outputs are the predictions: they are neither transformed nor stopped at zero.
    """

    tune: Callable[[Training], TunedModel]
    distillation: Distillation | None = None
    pilot: Callable[[Rows], HeldOut] | None = None
    keeps_scale: bool = False
