"""The self-tuning classifiers: their fit, and their probabilities."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from lsmachines._estimator.base import Classification
from lsmachines._estimator.calibration import Calibration, as_logits, calibrate
from lsmachines._estimator.self_tuning import SelfTuningEstimator
from lsmachines._estimator.tuning import EncodedTable, TunedModel
from lsmachines._numeric.typing import Floats


class SelfTuningClassifier(Classification, SelfTuningEstimator):
    """Its scores are calibrated, so that labels, scores and probabilities always agree."""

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
            An array holds numbers, with NaN for a gap. A pandas or polars frame may also hold
            text, categories, booleans and dates: see :doc:`/book/tables`.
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
            table = self._encode(self._check(X, y, sample_weight, groups))
            model = self._tuner().tune(table.training)
            calibration = calibrate(model, table.training, self.label_coding_)

            self._store(model, table)
            self._store_calibration(calibration, model, table)
        return self

    def _store_calibration(
        self, calibration: Calibration, model: TunedModel, table: EncodedTable
    ) -> None:
        self.logit_slope_ = calibration.slopes.reshape(table.output_shape)
        self.logit_offset_ = calibration.offsets.reshape(table.output_shape)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return a calibrated score for each class; for two classes, the log-odds of the second.

        With several outputs, their scores stand side by side.
        """
        features = self._new_rows(X)
        self._check_novelty(features)
        return self._calibrated(self._outputs(features))

    def _calibrated(self, outputs: Floats) -> Floats:
        return outputs * self.logit_slope_ + self.logit_offset_

    def predict_proba(self, X: ArrayLike) -> Floats | list[Floats]:
        """Return each class's probability, calibrated on held-out rows.

        With several outputs this is a list of arrays, except that for a 0/1 indicator matrix it
        is the probability of each 1. With `class_weight`, they refer to the reweighted classes.
        """
        all_scores = self.decision_function(X)
        coding = self.label_coding_
        tables = []
        for scores, classes in zip(coding.by_output(all_scores), coding.classes, strict=True):
            logits = as_logits(scores) if len(classes) == 2 else scores
            tables.append(softmax(logits, axis=1))
        if len(tables) == 1:
            return tables[0]
        if isinstance(self.classes_, list):
            return tables
        pairs = zip(tables, coding.classes, strict=True)
        return np.column_stack([table @ (classes == 1) for table, classes in pairs])
