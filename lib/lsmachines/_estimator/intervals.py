"""Prediction intervals from held-out residuals: of one width, or following the row."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from lsmachines._estimator.folds import folds_from
from lsmachines._estimator.spread import fit_spread, predict_spread
from lsmachines._numeric.checks import check_number
from lsmachines._numeric.ranks import ranks
from lsmachines._numeric.typing import Array, Floats, Indices

# The held-out rows also chose the settings, so their residuals are a little too small. With fewer
# rows than this, that costs a 90% interval more than about three points of coverage.
ENOUGH_ROWS = 100
# The two kinds of interval are compared at this coverage. One width is kept unless the other
# kind lowers the interval score by this share.
COVERAGE = 0.9
MARGIN = 0.01
N_FOLDS = 5
# Quantiles are taken in a Gaussian window around each of these ranks of the prediction. Its
# standard deviation is a number of rows that leaves TAIL_ROWS outside the interval.
WINDOWS = np.linspace(0, 1, 11)
TAIL_ROWS = 6
NARROWEST = 0.05
# Residuals below this share of the target are rounding errors.
ROUNDING = 1e-9
# An interval depends on the prediction only if that explains this share of the variance.
LEAST_EXPLAINED = 0.1

IntervalModel = dict[str, Any]


def check_coverage(coverage: object) -> float:
    share = check_number("coverage", coverage, strict=True)
    if share >= 1:
        raise ValueError(f"coverage must be a fraction below 1, such as 0.9, got {coverage!r}.")
    return share


def half_width(residuals: Floats, sample_weight: Floats, coverage: float) -> Floats:
    """The ⌈(n + 1)·coverage⌉-th smallest of n absolute residuals, for each output.

    With unequal sample weights, it is the weighted quantile at the same level.
    """
    count = len(sample_weight)
    level = check_coverage(coverage) * (count + 1) / count - 1e-12  # rounding must not skip a row
    sizes = np.abs(residuals)
    return np.quantile(
        sizes, np.clip(level, 0, 1), axis=0, weights=sample_weight, method="inverted_cdf"
    )


def local_quantiles(
    scores: Floats,
    positions: Floats,
    sample_weight: Floats,
    coverage: float,
    at: Floats,
    window: float,
) -> Floats:
    """The two tails' quantiles of `scores`, among the rows whose position is near each of `at`.

    For one `window`, a higher coverage never gives a narrower interval at either end.
    """
    order = np.argsort(scores)
    scores = scores[order]
    positions = positions[order]
    sample_weight = sample_weight[order]
    n_negative = np.count_nonzero(scores < 0)
    lowers = np.empty(len(WINDOWS))
    uppers = np.empty(len(WINDOWS))
    for i, centre in enumerate(WINDOWS):
        weights = sample_weight * np.exp(-(((positions - centre) / window) ** 2) / 2)
        weights /= weights.sum()
        levels = np.cumsum(weights)
        share = min(coverage * (1 + 1 / effective_size(weights)), 1.0)
        # The tails are equal, unless the interval would then leave out the prediction itself.
        below = levels[n_negative - 1] if n_negative else 0.0
        start = np.clip((1 - share) / 2, below - share, below)
        end = np.clip((1 + share) / 2, below, below + share)
        first, last = np.searchsorted(levels, [start, end]).clip(0, len(scores) - 1)
        lowers[i] = np.minimum(scores[first], 0.0)
        uppers[i] = np.maximum(scores[last], 0.0)
    return np.column_stack([np.interp(at, WINDOWS, lowers), np.interp(at, WINDOWS, uppers)])


def window_for(sample_weight: Floats, coverage: float = COVERAGE) -> float:
    """The window's standard deviation, as a share of the rows."""
    n_rows = TAIL_ROWS / min(1 - coverage, 1 - COVERAGE)
    return max(n_rows / effective_size(sample_weight), NARROWEST)


def interval_score(bounds: Floats, y: Floats, coverage: float) -> Floats:
    """The width, plus a penalty for a miss that makes the true quantiles score lowest."""
    lower, upper = bounds.T
    return upper - lower + 2 / (1 - coverage) * np.abs(y - y.clip(lower, upper))


def fit_intervals(
    X: Floats,
    y: Floats,
    predicted: Floats,
    sample_weight: Floats,
    blocks: Indices,
    features: Indices | None = None,
) -> IntervalModel | None:
    """From one output's held-out rows. None means that one width for all rows scores as well.

    Rows with the same number in `blocks` belong together, and are held out together here too.
    If X holds only some of the features, `features` has their positions.
    """
    residuals = y - predicted
    if not np.abs(residuals).max() > ROUNDING * np.abs(y).max():
        return None
    _, block_of_row = np.unique(blocks, return_inverse=True)
    folds = folds_from(block_of_row % N_FOLDS)
    # Where a model explains next to nothing, a held-out prediction is about the mean of the other
    # rows' targets, and so its rank gives the row's own target away. A new row's rank cannot.
    variance = np.average((y - np.average(y, weights=sample_weight)) ** 2, weights=sample_weight)
    explained = 1 - np.average(residuals**2, weights=sample_weight) / (variance or np.inf)
    follows_prediction = bool(explained >= LEAST_EXPLAINED)
    level = predicted if follows_prediction else np.zeros(len(y))

    inputs = np.column_stack([level, X])
    model, spreads = fit_spread(inputs, np.abs(residuals), sample_weight, folds)
    scores = residuals / spreads
    positions = ranks(level, model["knots"][:, 0])

    constant = np.empty((len(y), 2))
    varying = np.empty((len(y), 2))
    for train, test in folds:
        weights = sample_weight[train]
        width = half_width(residuals[train], weights, COVERAGE)
        constant[test] = -width, width
        tails = local_quantiles(
            scores[train], positions[train], weights, COVERAGE, positions[test], window_for(weights)
        )
        varying[test] = spreads[test, None] * tails
    constant_score = sample_weight @ interval_score(constant, residuals, COVERAGE)
    varying_score = sample_weight @ interval_score(varying, residuals, COVERAGE)
    if not varying_score < (1 - MARGIN) * constant_score:
        return None
    if features is not None:
        model["inputs"] = np.append(0, features + 1)[model["inputs"]]
    return model | {
        "scores": scores,
        "positions": positions,
        "window": window_for(sample_weight),
        "follows_prediction": follows_prediction,
        "is_positive": bool(y.min() >= 0),
    }


def offsets(
    model: IntervalModel, X: Floats, predicted: Floats, sample_weight: Floats, coverage: float
) -> Floats:
    """From each prediction to its lower and its upper bound."""
    # A model from release 0.2.0 lacks these two keys.
    level = predicted if model.get("follows_prediction", True) else np.zeros(len(X))
    window = model.get("window") or window_for(sample_weight, coverage)
    at = ranks(level, model["knots"][:, 0])
    tails = local_quantiles(
        model["scores"], model["positions"], sample_weight, coverage, at, window
    )
    spreads = predict_spread(np.column_stack([level, X]), model)
    return spreads[:, None] * tails


def widened(bounds: Floats, novelty: Floats, mean: float, spread: float, coverage: float) -> Floats:
    """Towards and beyond the interval of a model that knows only the target's mean and spread.

    Each doubling of the novelty adds that interval's half-width at both ends. From a novelty of 4
    on the result also contains it, because a wild input can carry a prediction anywhere.
    """
    doublings = np.log2(np.maximum(novelty, 1))
    half = ndtri((1 + coverage) / 2) * spread
    lower, upper = bounds.T
    pull = np.clip(doublings - 1, 0, 1)
    down = np.maximum(doublings * half, pull * (lower - (mean - half)))
    up = np.maximum(doublings * half, pull * (mean + half - upper))
    return np.column_stack([lower - down, upper + up])


def effective_size(sample_weight: Array) -> float:
    """Kish's effective sample size: how many rows of equal weight would say as much as these."""
    shares = sample_weight / sample_weight.sum()
    return float(1 / (shares @ shares))


def warn_if_few(n_rows: float, coverage: float) -> None:
    # n rows can support a coverage of at most n/(n + 1).
    needed = max(ENOUGH_ROWS, math.ceil(coverage / (1 - coverage) - 1e-9))
    if round(n_rows) < needed:
        warnings.warn(
            f"These intervals rest on the equivalent of {n_rows:.0f} held-out rows, and a coverage "
            f"of {coverage:g} needs {needed:,}. They are likely to cover less than that.",
            stacklevel=3,
        )
