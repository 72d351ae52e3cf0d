"""The self-tuning regressors: their fit, and their prediction intervals."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lsmachines._estimator import intervals, robust, skew
from lsmachines._estimator.base import Regression
from lsmachines._estimator.held_out import held_out_errors
from lsmachines._estimator.self_tuning import SelfTuningEstimator
from lsmachines._estimator.suspects import warn_of_absurd_targets
from lsmachines._estimator.target_scale import ScaledModel, tune_on_best_scale
from lsmachines._estimator.tuning import CheckedTable
from lsmachines._numeric.checks import check_flag
from lsmachines._numeric.moments import mean_and_variance
from lsmachines._numeric.typing import Floats, Indices


class SelfTuningRegressor(Regression, SelfTuningEstimator):
    # A model from release 0.1.0 has none of these.
    n_held_out_: float | None = None
    target_transform_: skew.Transform | None = None
    interval_models_: list[intervals.IntervalModel | None] | None = None
    # Nor has one from release 0.2.0 any of these.
    robust: bool = False
    held_out_rows_: Indices | None = None
    _target_mean: Floats | None = None
    _target_spread: Floats | None = None
    _stops_at_zero: bool | None = None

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

        Warns
        -----
        UserWarning
            If a few targets are absurd beside the rest, unless `robust` is set.

        Notes
        -----
        Copies of a row are merged into one row with their total weight, so that they are held out
        together. Repeats that chance explains, as in a table of a few yes-or-no columns, are kept.
        """
        with self._all_or_nothing():
            checked = self._check(X, y, sample_weight, groups)
            tuner = self._tuner()

            def encode_and_tune(table: CheckedTable) -> ScaledModel:
                return tune_on_best_scale(tuner, self._encode(table))

            if check_flag("robust", self.robust):
                best, shares = robust.fit_robustly(encode_and_tune, checked)
            else:
                best = encode_and_tune(checked)
                shares = np.ones(len(checked.positions))
                predicted = robust.predictions(best, checked, shares)
                warn_of_absurd_targets(checked.rows.T, predicted, checked.positions)

            watched = self._watched_features(best.model, best.table)
            errors = held_out_errors(best, checked, shares, watched, tuner.keeps_scale)
            rows = best.table.training.rows
            target_mean, target_variance = mean_and_variance(rows.T, rows.sample_weight)

            self._store(best.model, best.table)
            self.target_transform_ = best.transform
            self.held_out_residuals_ = errors.residuals.reshape(-1, *checked.output_shape)
            self.held_out_weights_ = errors.weights
            self.held_out_rows_ = errors.positions
            self.n_held_out_ = errors.n_rows
            self.interval_models_ = errors.interval_models
            self._target_mean = target_mean
            self._target_spread = np.sqrt(target_variance)
            self._stops_at_zero = errors.stops_at_zero
        return self

    def _calibrated(self, outputs: Floats) -> Floats:
        predicted = skew.to_own_units(outputs, self.target_transform_)
        return np.maximum(predicted, 0.0) if self._stops_at_zero else predicted

    def predict(self, X: ArrayLike) -> Floats:
        """Predict, in the shape and the units that y had.

        Warns
        -----
        UserWarning
            If some rows are clearly unfamiliar: see :meth:`novelty`.
        """
        features = self._new_rows(X)
        self._check_novelty(features)
        return self._calibrated(self._outputs(features))

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Floats:
        """Return bounds that hold the target for about the fraction `coverage` of new rows.

        They come from the errors on held-out rows. An interval is wider where those errors were
        larger, and reaches further on the side to which they were skewed. If one width for all
        rows did as well on the held-out rows, that is used instead. The coverage holds on average
        over rows like the training rows, and is not guaranteed for each one.

        Where :meth:`novelty` is above 1, the interval widens with it. That is a rule of thumb, for
        nothing in the training rows says how wrong such a prediction is.

        Returns
        -------
        ndarray of shape (n_rows, 2), or (n_rows, n_outputs, 2) if y was 2-D
            The lower and the upper bound. The prediction lies between them.

        Warns
        -----
        UserWarning
            If there were too few held-out rows for that coverage, or if some rows are clearly
            unfamiliar.
        """
        cells = self._new_cells(X)
        coverage = intervals.check_coverage(coverage)
        features = self._features(cells)
        novelties = self._check_novelty(features, exact_above=1.0)
        novelties = np.maximum(novelties, self._least_novelty(cells))
        centre = self._calibrated(self._outputs(features))
        predicted = centre.reshape(len(centre), -1)

        # A row that a robust fit rejected has no weight, and no part in the intervals.
        counts = self.held_out_weights_ > 0
        weights = self.held_out_weights_[counts]
        residuals = self.held_out_residuals_[counts].reshape(len(weights), -1)
        intervals.warn_if_few(self.n_held_out_ or intervals.effective_size(weights), coverage)

        bounds = np.empty((*predicted.shape, 2))
        for i, model in enumerate(self.interval_models_ or [None] * predicted.shape[1]):
            if model is None:
                width = intervals.half_width(residuals[:, i], weights, coverage)
                offsets = np.array([-width, width])
            else:
                offsets = intervals.offsets(model, features, predicted[:, i], weights, coverage)
            bounds[:, i] = predicted[:, i, None] + offsets
            if self._target_mean is not None and self._target_spread is not None:
                mean = self._target_mean[i]
                spread = self._target_spread[i]
                bounds[:, i] = intervals.widened(bounds[:, i], novelties, mean, spread, coverage)
            if self._stops_at_zero or (model is not None and model["is_positive"]):
                bounds[:, i] = np.maximum(bounds[:, i], np.minimum(predicted[:, i, None], 0))
        return bounds.reshape(*centre.shape, 2)
