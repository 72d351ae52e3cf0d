"""A regressor's errors on held-out rows, and what its intervals learn from them."""

from typing import NamedTuple

import numpy as np

from lsmachines._estimator import intervals, robust, skew
from lsmachines._estimator.folds import block_numbers
from lsmachines._estimator.target_scale import ScaledModel
from lsmachines._estimator.tuning import CheckedTable
from lsmachines._numeric.typing import Floats, Indices


class HeldOutErrors(NamedTuple):
    """`positions` are in the caller's X, and `n_rows` is how many rows the residuals are worth."""

    residuals: Floats
    weights: Floats
    positions: Indices
    n_rows: float
    interval_models: list[intervals.IntervalModel | None] | None
    stops_at_zero: bool


def held_out_errors(
    best: ScaledModel, table: CheckedTable, shares: Floats, watched: Indices, keeps_scale: bool
) -> HeldOutErrors:
    """`best` was fitted to the rows with a share. The others come last, with a weight of zero.

    An interval's width may depend on the `watched` features.
    """
    training = best.table.training
    test, predicted = best.held_out
    if training.folds is None:
        as_given = np.argsort(best.table.positions[test], kind="stable")
        test = test[as_given]
        predicted = predicted[as_given]
    X = training.rows.X[np.ix_(test, watched)]
    T = training.rows.T[test]
    tested = np.flatnonzero(shares)[test]
    # An interval should hold a row that a robust fit only doubted, so that has its whole weight.
    weights = table.rows.sample_weight[tested]
    # A skewed target that is never negative piles up near zero, where a model can overshoot.
    stops_at_zero = not keeps_scale and bool(skew.functions_to_try(training.rows))
    if stops_at_zero:
        predicted = np.maximum(predicted, 0.0)

    n_rows = intervals.effective_size(np.bincount(test, weights))
    models = None
    if round(n_rows) >= intervals.ENOUGH_ROWS:
        blocks = block_numbers(test, training.folds)
        models = [
            intervals.fit_intervals(X, y, its_predictions, weights, blocks, watched)
            for y, its_predictions in zip(T.T, predicted.T, strict=True)
        ]

    rejected = np.flatnonzero(shares == 0)
    rejected = rejected[np.argsort(table.positions[rejected])]
    misses = (table.rows.T - robust.predictions(best, table, shares))[rejected]
    return HeldOutErrors(
        residuals=np.vstack([T - predicted, misses]),
        weights=np.append(weights, np.zeros(len(rejected))),
        positions=table.positions[np.append(tested, rejected)],
        n_rows=n_rows,
        interval_models=models,
        stops_at_zero=stops_at_zero,
    )
