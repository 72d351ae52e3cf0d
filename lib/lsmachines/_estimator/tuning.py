"""The self-tuning estimators' base class, and their mixins for intervals and probabilities."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import is_classifier

from lsmachines._estimator.base import Classification, Estimator, Regression
from lsmachines._estimator.calibration import (
    as_logits,
    calibrate_output,
    effective_size,
    half_width,
    warn_if_few,
)
from lsmachines._estimator.duplicates import merge_copies
from lsmachines._estimator.folds import given_folds
from lsmachines._estimator.training_data import output_shape
from lsmachines._numeric.rows import Fold, HeldOut, Rows
from lsmachines._numeric.typing import Floats


class SelfTuningEstimator(Estimator):
    # With metadata routing, groups reach `fit` unasked, as they reach a group splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    cv: Any
    _calibrate: Callable[[HeldOut, Rows, list[Fold] | None, tuple[int, ...]], None]

    @abstractmethod
    def _tune(self, rows: Rows, folds: list[Fold] | None, shape: tuple[int, ...]) -> HeldOut:
        """Choose the settings, and fit with them on all rows. `shape` is that of one output."""

    def _calibrated(self, outputs: Floats) -> Floats:
        """A regressor's outputs need no change."""
        return outputs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the settings and fit the model. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        sample_weight : array-like of shape (n_rows,), optional
            Weighs the fit and the held-out error. A weight of 0 removes the row.
        groups : array-like of shape (n_rows,), optional
            Rows of one group are held out together: in five folds, or as `cv` says.

        Notes
        -----
        Copies of a row are merged into one row with their total weight, so that they are held out
        together. Repeats that chance explains, as in a table of a few yes-or-no columns, are kept.
        """
        with self._all_or_nothing():
            data = self._validated(X, y, sample_weight)
            rows, kept = self._coded(data)
            if len(kept) < 2:
                raise ValueError("Holding rows out needs at least 2 of them, got n_samples=1.")
            rows, originals = merge_copies(rows)
            kept, copies = kept[originals], np.delete(kept, originals)
            folds = given_folds(self.cv, groups, data, kept, copies, is_classifier(self))
            shape = output_shape(data.y.shape, self.label_coding_)
            self._calibrate(self._tune(rows, folds, shape), rows, folds, shape)
        return self


class CalibratedRegression(Regression):
    n_held_out_: float | None = None  # a model from release 0.1.0 has none

    def _calibrate(
        self, held: HeldOut, rows: Rows, folds: list[Fold] | None, shape: tuple[int, ...]
    ) -> None:
        self.held_out_residuals_ = (rows.T[held.test] - held.outputs).reshape(-1, *shape)
        self.held_out_weights_ = rows.sample_weight[held.test]
        self.n_held_out_ = effective_size(np.bincount(held.test, self.held_out_weights_))

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Floats:
        """Return bounds that hold the target for about the fraction `coverage` of new rows.

        The half-width is a quantile of the held-out residuals, and the same for every row. So the
        coverage holds on average over rows like the training rows, not for each one.

        Returns
        -------
        ndarray of shape (n_rows, 2), or (n_rows, n_outputs, 2) if y was 2-D
            The lower and the upper bound.

        Warns
        -----
        UserWarning
            If there were too few held-out rows for that coverage.
        """
        centre = self.predict(X)
        width = half_width(self.held_out_residuals_, self.held_out_weights_, coverage)
        warn_if_few(self.n_held_out_ or effective_size(self.held_out_weights_), coverage)
        return np.stack([centre - width, centre + width], axis=-1)


class CalibratedClassification(Classification):
    """Its scores are calibrated, so that labels, scores and probabilities always agree."""

    def _calibrate(
        self, held: HeldOut, rows: Rows, folds: list[Fold] | None, shape: tuple[int, ...]
    ) -> None:
        by_output = self.label_coding_.by_output
        fits = [
            calibrate_output(held._replace(outputs=scores), rows._replace(T=targets), folds)
            for scores, targets in zip(by_output(held.outputs), by_output(rows.T), strict=True)
        ]
        slopes = np.concatenate([np.full(len(offsets), slope) for slope, offsets in fits])
        self.logit_slope_ = slopes.reshape(shape)
        self.logit_offset_ = np.concatenate([offsets for _, offsets in fits]).reshape(shape)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return a calibrated score for each class; for two classes, the log-odds of the second.

        With several outputs, their scores stand side by side.
        """
        return self._calibrated(super().decision_function(X))

    def _calibrated(self, outputs: Floats) -> Floats:
        return outputs * self.logit_slope_ + self.logit_offset_

    def predict_proba(self, X: ArrayLike) -> Floats | list[Floats]:
        """Return each class's probability, calibrated on held-out rows.

        With several outputs this is a list of arrays, except that for a 0/1 indicator matrix it
        is the probability of each 1. With `class_weight`, they refer to the reweighted classes.
        """
        all_scores = self.decision_function(X)
        parts = zip(
            self.label_coding_.by_output(all_scores), self.label_coding_.classes, strict=True
        )
        tables = [
            (softmax(as_logits(scores) if len(classes) == 2 else scores, axis=1), classes)
            for scores, classes in parts
        ]
        if len(tables) == 1:
            return tables[0][0]
        if isinstance(self.classes_, list):
            return [table for table, _ in tables]
        return np.column_stack([table @ (classes == 1) for table, classes in tables])
