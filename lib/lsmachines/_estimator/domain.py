"""Learn where the training rows lie, which chemists call a model's applicability domain.

A row gets two scores. Its *reach* says how far any one feature goes beyond that feature's range.
Its *distance* is to the nearest of a few prototypes, measured in standard deviations along the
principal axes, so that it is large if the row breaks a relation between features. Each score is
divided by the value that only 1% of held-out rows exceed, and the larger is the row's novelty.
"""

import warnings
from typing import Any

import numpy as np
from scipy.cluster.vq import kmeans2

from lsmachines._columns import Column
from lsmachines._columns.levels import UNKNOWN
from lsmachines._estimator.domain_scores import reach_and_distance
from lsmachines._estimator.folds import block_numbers, folds_from
from lsmachines._estimator.scaling import constant_values
from lsmachines._estimator.tuning import EncodedTable
from lsmachines._numeric.blocks import row_blocks
from lsmachines._numeric.outliers import far_cells, wild_cells
from lsmachines._numeric.rows import equal_rows
from lsmachines._numeric.threads import single_threaded_blas
from lsmachines._numeric.typing import Array, Floats, Indices

# The share of ordinary rows whose novelty is above 1.
UNUSUAL = 0.01
N_FOLDS = 5
# These keep the domain small and quick to learn, whatever the table's size.
MOST_ROWS = 2000
MOST_CELLS = 1_000_000
AXIS_NUMBERS = 4096
PROTOTYPE_NUMBERS = 1024
# Up to so many features, every axis is kept.
FEW_FEATURES = 32
MOST_PROTOTYPES = 64
# No direction counts as narrower than this, in squared standard deviations of the features.
LEAST_VARIANCE = 1e-6
# Standardising would make every row of a rare category unusual, so this is added to the variance
# of an indicator.
INDICATOR_VARIANCE = 0.02
# This share of the rows shows how fast high values thin out. A few rows can make the tail seem
# shorter than it is, so its exponent is kept between that of a light tail and the Cauchy's.
TAIL_SHARE = 0.05
FEWEST_IN_TAIL = 8
TAIL_EXPONENTS = (0.25, 1.0)
# The least novelty of a row with a kind of cell that training never saw.
UNSEEN = 1.5
# Single precision changes a value by less than this share.
SAME_VALUE = 1e-6

# Plain values and arrays, because a saved model holds them. book/saving.md documents the keys.
Domain = dict[str, Any]


@single_threaded_blas()
def learn_domain(table: EncodedTable, watched: Indices) -> Domain:
    """Of the `watched` features. If there is none, one constant stands in for them."""
    watches_all = len(watched) == table.features.X.shape[1]
    subset = None if watches_all else watched
    features = _among(table.features.X, subset)
    is_unit = _among(table.features.roles[None] == "unit", subset)[0]
    sample = _sample(features)
    X = features[sample].astype(np.float64)
    # A mistyped cell must not widen the domain.
    is_sound = ~wild_cells(X).any(axis=1)
    if is_sound.mean() > 0.5:
        sample = sample[is_sound]
        X = X[is_sound]

    # Codes such as 999 are familiar if they are common, but must not set the columns' scales.
    is_core = np.count_nonzero(far_cells(X), axis=1) == 0
    if is_core.mean() <= 0.5:
        is_core[:] = True

    held_out = np.empty((len(X), 2))
    blocks = block_numbers(sample, table.training.folds)
    for train, test in folds_from(blocks % N_FOLDS):
        held_out[test] = _scores(X[test], _shape(X[train], is_core[train], is_unit))
    limits = _limit(held_out)
    limits *= _limit(np.max(held_out / limits, axis=1))

    shape = _shape(X, is_core, is_unit)
    sizes = np.abs(_standardised(X, shape)[:, ~is_unit])
    return shape | {
        "limits": limits,
        "tail": _tail_exponent(np.column_stack([sizes, held_out])[is_core]),
        "closed": _closed_categories(table),
        "watched": subset,
        "watched_columns": None if watches_all else np.unique(table.features.origins[watched]),
    }


def _among(X: Array, watched: Indices | None) -> Array:
    if watched is None:
        return X
    return X[:, watched] if len(watched) else np.zeros((len(X), 1), X.dtype)


def novelty(X: Floats, domain: Domain, exact_above: float = 0.0) -> Floats:
    """Of rows of features. A result below `exact_above` may be too high, which saves time."""
    reach_limit, distance_limit = domain["limits"].tolist()
    X = _among(X, domain.get("watched"))
    result = np.empty(len(X))
    for rows in row_blocks(*X.shape):
        scores = _scores(X[rows], domain, near=exact_above * distance_limit)
        result[rows] = np.maximum(scores[:, 0] / reach_limit, scores[:, 1] / distance_limit)
    return result


def least_novelty(cells: Floats, columns: list[Column], domain: Domain) -> Floats:
    """The features hide three kinds of cell that training never saw, so these are looked for here.

    They are a gap in a column that had none, a new category, and a change in a constant column.
    """
    is_new = np.isnan(cells) & [not column["has_gaps"] for column in columns]
    is_new[:, domain["closed"]] |= cells[:, domain["closed"]] == UNKNOWN
    for i, column in enumerate(columns):
        if column["kind"] == "number" and column["low"] == column["high"]:
            is_changed = np.abs(cells[:, i] - column["low"]) > SAME_VALUE * abs(column["low"])
            is_new[:, i] |= is_changed
    is_new = _among(is_new, domain.get("watched_columns"))
    return np.where(is_new.any(axis=1), UNSEEN, 0.0)


def _sample(X: Floats) -> Indices:
    """Row numbers, in an order that looks random but depends only on the rows' values."""
    generator = np.random.RandomState(0)
    n_rows, n_columns = X.shape
    some_columns = X[:, :: n_columns // 8 + 1]
    order = np.lexsort(some_columns.T)[generator.permutation(n_rows)]
    return order[: min(MOST_ROWS, max(MOST_CELLS // n_columns, 200))]


def _shape(X: Floats, is_core: Array, is_unit: Array) -> Domain:
    """The scales, ranges, axes and prototypes of these rows."""
    n_rows, n_columns = X.shape
    core = X[is_core] if is_core.any() else X
    spread = np.sqrt(core.var(axis=0) + np.where(is_unit, INDICATOR_VARIANCE, 0.0))
    spread = np.where(np.isnan(constant_values(core)), spread, X.std(axis=0))
    varies = np.isnan(constant_values(X)) & (spread > 0)
    factors = np.divide(1.0, spread, out=np.zeros_like(spread), where=varies)
    scales = {"centre": core.mean(axis=0), "factors": factors}
    Z = _standardised(X, scales)

    variances, axes = _principal_axes(_standardised(core, scales))
    # With few rows for each column, the narrowest directions are narrow by chance.
    floor = max(LEAST_VARIANCE, 0.1 * min(n_columns / n_rows, 1.0) ** 2 * np.median(variances))
    variances = variances + floor

    kept = _telling_axes(variances[: len(axes)], n_rows, n_columns)
    others = np.delete(variances, kept)
    gains = 1 / np.sqrt(variances[kept])
    prototypes = _prototypes(Z @ axes[kept].T * gains)
    return scales | {
        # A feature that is bounded by design cannot be out of range.
        "lows": np.where(is_unit, -np.inf, Z.min(axis=0).clip(-1e30, -1.0)).astype(np.float32),
        "highs": np.where(is_unit, np.inf, Z.max(axis=0).clip(1.0, 1e30)).astype(np.float32),
        "axes": np.ascontiguousarray(axes[kept], dtype=np.float32),
        "gains": gains,
        "other_gain": float(1 / np.sqrt(others.mean())) if len(others) else 0.0,
        "prototypes": np.ascontiguousarray(prototypes.T.clip(-1e30, 1e30), dtype=np.float32),
    }


def _telling_axes(variances: Floats, n_rows: int, n_columns: int) -> Indices:
    """The widest and the narrowest axes, if they differ from the others by more than chance."""
    if n_columns <= FEW_FEATURES:
        return np.arange(len(variances))
    # Independent features give variances in this band, by Marchenko and Pastur's law.
    ratio = min(n_rows, n_columns) / max(n_rows, n_columns)
    mean = np.median(variances) / (1 - ratio / 3)
    band = mean * np.array([(1 - np.sqrt(ratio)) ** 2 / 1.2, (1 + np.sqrt(ratio)) ** 2 * 1.2])
    n_telling = np.count_nonzero(variances != variances.clip(*band))
    count = np.clip(n_telling, 1, max(AXIS_NUMBERS // n_columns, 4))
    # Beyond the span of the rows every variance is zero, and so only the wide axes stand out.
    usual = np.median(variances) if n_rows > n_columns else variances.min()
    return np.argsort(-np.abs(np.log(variances / usual)), kind="stable")[:count]


def _principal_axes(Z: Floats) -> tuple[Floats, Floats]:
    """The mean squares along all directions, from the largest, and the axes that are known."""
    n_rows, n_columns = Z.shape
    if n_rows >= n_columns:
        squares, axes = np.linalg.eigh(Z.T @ Z)
        return np.maximum(squares[::-1], 0.0) / n_rows, axes.T[::-1]
    _, lengths, axes = np.linalg.svd(Z, full_matrices=False)
    return np.pad(lengths**2 / n_rows, (0, n_columns - n_rows)), axes


def _prototypes(points: Floats) -> Floats:
    """The centres of a few clusters, or the distinct points if they are no more than that."""
    count = min(MOST_PROTOTYPES, PROTOTYPE_NUMBERS // points.shape[1])
    distinct = points[np.sort(equal_rows(points.round(6)).first)]
    if len(distinct) <= count:
        return distinct
    with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its first point
        centres, _ = kmeans2(points, distinct[:count], iter=5, minit="matrix")
    return centres


def _standardised(X: Floats, shape: Domain) -> Floats:
    return (X - shape["centre"]) * shape["factors"]


def _scores(X: Floats, shape: Domain, near: float = 0.0) -> Floats:
    """Each row's reach and distance, side by side."""
    return reach_and_distance(
        np.ascontiguousarray(X, dtype=np.float64),
        shape["centre"],
        shape["factors"],
        shape["lows"],
        shape["highs"],
        shape["axes"],
        shape["gains"],
        shape["other_gain"],
        shape["prototypes"],
        near,
    )


def _limit(scores: Floats) -> Floats:
    """What the share `UNUSUAL` of new scores will exceed, or with few rows the largest score."""
    limit = np.quantile(scores, 1 - UNUSUAL, axis=0, method="weibull")
    # Rows that tie with the limit must not pass it by rounding.
    return np.maximum(limit, 1.0) * (1 + 1e-6)


def _tail_exponent(sizes: Floats) -> float:
    """The largest γ of any column, whose share of values above v falls like v^(−1/γ).

    This is Hill's estimate: the mean logarithm of the largest values over the next one.
    """
    count = min(max(round(TAIL_SHARE * len(sizes)), FEWEST_IN_TAIL), len(sizes) - 1)
    largest = np.sort(sizes, axis=0)[-count - 1 :]
    logs = np.log(np.maximum(largest, 1.0))  # within a standard deviation there is no tail
    exponents = np.mean(logs[1:] - logs[0], axis=0)
    return float(np.clip(exponents.max(), *TAIL_EXPONENTS))


def _closed_categories(table: EncodedTable) -> Indices:
    """The positions of the categories in which a new level would be unusual.

    By Good and Turing's rule, the chance of a new level is the share of rows that are alone in
    theirs. A category with many levels, which has `effects`, always expects new ones.
    """
    X = table.features.X
    positions = []
    for i, column in enumerate(table.columns):
        if column["kind"] != "category" or column["effects"] is not None:
            continue
        indicators = np.flatnonzero(table.features.origins == i)
        n_alone = np.count_nonzero(X[:, indicators].sum(axis=0) == 1)
        if n_alone < UNUSUAL * len(X):
            positions.append(i)
    return np.array(positions, dtype=np.intp)
