"""Turn each column's numbers into features: gaps filled, dates as cycles, levels as indicators."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from lsmachines._columns import Column
from lsmachines._columns.cycles import cycle_features, learn_cycles
from lsmachines._columns.levels import UNKNOWN
from lsmachines._numeric.blocks import column_blocks
from lsmachines._numeric.outliers import wild_cells
from lsmachines._numeric.rows import Fold, Rows
from lsmachines._numeric.typing import Array, Floats, Indices

# A category with more levels than this is target encoded, and only common levels get indicators.
MOST_INDICATORS = 30
COMMON = 0.05
N_FOLDS = 10
# The levels have effects only if chance would make them differ so much less often than this.
SIGNIFICANCE = 0.05


class Features(NamedTuple):
    """A matrix, and for each of its columns the table's column that it came from, and its role.

    A role is "value" for a number as it was given, "unit" for what lies between −1 and 1 by
    design, and "derived" for the rest.
    """

    X: Floats
    origins: Indices
    roles: Array


class Block(NamedTuple):
    """Some of one column's features, which have one role.

    `name` is "value", the name of a cycle, "gap", "indicators" or "effects".
    """

    name: str
    role: str
    X: Array


def is_plain(columns: list[Column]) -> bool:
    """Whether the table had only numbers and no gaps, so that its columns are the features."""
    return all(c["kind"] in ("number", "boolean") and not c["has_gaps"] for c in columns)


def learn_encoding(columns: list[Column], rows: Rows) -> list[Column]:
    """Add to each column's kind what the training rows say about it."""
    summaries = _summaries(rows)
    learnt = []
    for column, values, summary in zip(columns, rows.X.T, summaries, strict=True):
        column = column | {"has_gaps": summary.has_gaps}
        if column["kind"] == "category":
            column |= _learn_category(_level_codes(values, column), column, rows)
        elif column["kind"] != "identifier":
            column |= _learn_quantity(values, column["kind"], summary)
        learnt.append(column)
    return learnt


class _Summary(NamedTuple):
    """Of one column's known values. With none, the first three are NaN."""

    low: float
    high: float
    mean: float
    has_gaps: bool


def _summaries(rows: Rows) -> Iterator[_Summary]:
    """Many columns at a time, because a table of genes has tens of thousands."""
    for block in column_blocks(*rows.X.shape):
        X = rows.X[:, block].astype(np.float64)
        is_gap = np.isnan(X)
        has_gaps = np.count_nonzero(is_gap, axis=0) > 0
        means = np.full(X.shape[1], np.nan)
        means[~has_gaps] = _sound_means(X[:, ~has_gaps], rows.sample_weight)
        for k in np.flatnonzero(has_gaps & ~is_gap.all(axis=0)):
            is_known = ~is_gap[:, k]
            (means[k],) = _sound_means(X[is_known, k, None], rows.sample_weight[is_known])
        lows = np.fmin.reduce(X, axis=0)
        highs = np.fmax.reduce(X, axis=0)
        parts = (lows, highs, means, has_gaps)
        yield from map(_Summary, *(part.tolist() for part in parts))


def _sound_means(X: Floats, weights: Floats) -> Floats:
    """Without wild cells, one of which could carry a mean beyond all the other values."""
    means = weights @ X / weights.sum()
    is_worth_a_search = np.abs(X - X.mean(axis=0)).max(axis=0) > 3 * X.std(axis=0)
    suspects = X[:, is_worth_a_search]
    sound_weights = np.where(wild_cells(suspects), 0.0, weights[:, None])
    means[is_worth_a_search] = np.sum(sound_weights * suspects, axis=0) / sound_weights.sum(axis=0)
    return means


def _learn_quantity(values: Floats, kind: str, summary: _Summary) -> Column:
    varies = summary.high > summary.low
    fill = summary.mean if varies else float(np.nan_to_num(summary.low))
    learnt: Column = {"low": summary.low, "high": summary.high, "fill": fill}
    if kind == "date":
        known = values[~np.isnan(values)].astype(np.float64)
        learnt["cycles"] = learn_cycles(known) if varies else []
    elif kind == "time":
        learnt["cycles"] = ["time of day"]
    return learnt


def _learn_category(codes: Indices, column: Column, rows: Rows) -> Column:
    size = len(column["levels"])
    if column["has_gaps"]:
        size += 1
    shares = np.bincount(codes, rows.sample_weight, size) / rows.sample_weight.sum()
    if size <= MOST_INDICATORS:
        return {"indicators": np.arange(size), "shares": shares, "effects": None}
    common = np.flatnonzero(shares >= COMMON)
    effects = level_effects(codes, rows.T, rows.sample_weight, size)
    # In training, a row's effect comes from the other rows of its level. So a model that can tell
    # the level in another way can work out the row's own target, by subtraction. Effects are
    # therefore left at zero wherever they add nothing: for a level that has an indicator, and for
    # a column whose levels do not differ.
    effects[common] = 0.0
    effects[:, ~_levels_differ(codes, rows)] = 0.0
    return {"indicators": common, "shares": shares[common], "effects": effects}


class _Variances(NamedTuple):
    """A one-way analysis of variance. `counts` and `sums` have a row for each level."""

    counts: Array
    sums: Array
    between_squares: Floats
    within_variance: Floats


def _analyse(codes: Indices, T: Floats, sample_weight: Floats, size: int) -> _Variances:
    weights = sample_weight / sample_weight.mean()
    T = T - weights @ T / len(T)
    counts = np.bincount(codes, weights, size)[:, None]
    sums = np.column_stack([np.bincount(codes, weights * t, size) for t in T.T])
    means = np.divide(sums, counts, np.zeros_like(sums), where=counts > 0)
    within = weights @ (T - means[codes]) ** 2 / (len(T) - np.count_nonzero(counts))
    return _Variances(counts, sums, np.sum(sums * means, axis=0), within)


def _levels_differ(codes: Indices, rows: Rows) -> Array:
    """For each output, by the F test."""
    n_levels = len(np.unique(codes))
    if not 1 < n_levels < len(codes):
        return np.zeros(rows.n_outputs, dtype=bool)
    variances = _analyse(codes, rows.T, rows.sample_weight, codes.max() + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = variances.between_squares / (n_levels - 1) / variances.within_variance
    return fdtrc(n_levels - 1, len(codes) - n_levels, ratios) < SIGNIFICANCE


def level_effects(codes: Indices, T: Floats, sample_weight: Floats, size: int) -> Floats:
    """How far each level's mean target lies from the overall mean, shrunk if it has few rows.

    This is the random-effects estimate, with both variances from a one-way analysis of variance.
    """
    n_rows = len(T)
    n_levels = len(np.unique(codes))
    if not 1 < n_levels < n_rows:
        return np.zeros((size, T.shape[1]))

    counts, sums, between_squares, within = _analyse(codes, T, sample_weight, size)
    excess = between_squares - (n_levels - 1) * within
    effective_rows = max(n_rows - np.sum(counts**2) / n_rows, 1)
    # The floor stops an unlucky estimate from switching the column off in some folds only.
    between = np.maximum(excess / effective_rows, within / 100)
    return sums * between / np.maximum(counts * between + within, 1e-300)


def encode(X: Floats, columns: list[Column]) -> Floats:
    if not is_plain(columns):
        blocks = _blocks_by_column(X, columns)
        return _side_by_side([block.X for own in blocks for block in own])
    gaps = np.isnan(X)
    if not gaps.any():
        return X
    return np.where(gaps, [column["fill"] for column in columns], X)


def encode_training(rows: Rows, columns: list[Column], folds: list[Fold] | None) -> Features:
    """As `encode`, but a row's own target never reaches its features, which would leak it.

    Each row gets the effects of levels that were learnt without its fold.
    """
    if is_plain(columns):
        return Features(rows.X, np.arange(len(columns)), np.full(len(columns), "value"))
    folds = _covering_folds(folds or [], len(rows.X))
    held_out = {}
    for i, column in enumerate(columns):
        if column.get("effects") is not None:
            codes = _level_codes(rows.X[:, i], column)
            effects = _held_out_effects(codes, len(column["effects"]), rows, folds)
            is_left_at_zero = (
                ~column["effects"].any(axis=0) | np.isin(codes, column["indicators"])[:, None]
            )
            held_out[i] = np.where(is_left_at_zero, 0.0, effects)
    return _features(rows.X, columns, held_out)


def _covering_folds(folds: list[Fold], n_rows: int) -> list[Fold]:
    """These folds, and random ones among the rows that they never test."""
    tested = [row for fold in folds for row in fold.test]
    rest = np.setdiff1d(np.arange(n_rows), tested)
    fold_of = np.random.default_rng(0).permutation(len(rest)) % N_FOLDS
    further = [Fold(rest[fold_of != k], rest[fold_of == k]) for k in range(N_FOLDS)]
    return [fold for fold in [*folds, *further] if len(fold.train) and len(fold.test)]


def _held_out_effects(codes: Indices, size: int, rows: Rows, folds: list[Fold]) -> Floats:
    held_out = np.zeros_like(rows.T)
    for fold in folds:
        train = fold.train
        effects = level_effects(codes[train], rows.T[train], rows.sample_weight[train], size)
        held_out[fold.test] = effects[codes[fold.test]]
    return held_out


def _features(X: Floats, columns: list[Column], held_out: dict[int, Floats]) -> Features:
    matrices = []
    origins = []
    roles = []
    for i, blocks in enumerate(_blocks_by_column(X, columns)):
        for block in blocks:
            is_held_out = block.name == "effects" and i in held_out
            matrices.append(held_out[i] if is_held_out else block.X)
            width = block.X.shape[1]
            origins += [i] * width
            roles += [block.role] * width
    return Features(_side_by_side(matrices), np.array(origins), np.array(roles))


def _side_by_side(matrices: list[Array]) -> Floats:
    if not matrices:
        raise ValueError("No column is left to learn from: each one only names the rows.")
    return np.concatenate(matrices, axis=1, dtype=np.float64)


def feature_blocks(values: Floats, column: Column) -> list[Block]:
    """One column's features, in their order."""
    (blocks,) = _blocks_by_column(values[:, None], [column])
    return blocks


def _blocks_by_column(X: Floats, columns: list[Column]) -> list[list[Block]]:
    # The gaps of all columns are filled at once, because a call to NumPy costs more than a row.
    gaps = np.isnan(X)
    fills = np.array([_fill(column) for column in columns], dtype=np.float64)
    filled = np.where(gaps, fills, X)

    blocks: list[list[Block]] = []
    for i, column in enumerate(columns):
        if column["kind"] == "identifier":
            blocks.append([])
        elif column["kind"] == "category":
            blocks.append(_category_blocks(filled[:, i].astype(np.intp), column))
        else:
            blocks.append(_quantity_blocks(X[:, i], filled[:, i], gaps[:, i], column))
    return blocks


def _quantity_blocks(values: Floats, filled: Floats, gaps: Array, column: Column) -> list[Block]:
    role = "derived" if column["kind"] in ("date", "time") else "value"
    blocks = [Block("value", role, filled[:, None])]
    for cycle in column.get("cycles", ()):
        blocks.append(Block(cycle, "unit", cycle_features(values.astype(np.float64), cycle)))
    if column["has_gaps"]:
        blocks.append(Block("gap", "unit", gaps[:, None]))
    return blocks


def _category_blocks(codes: Indices, column: Column) -> list[Block]:
    is_unknown = codes == UNKNOWN
    indicators = codes[:, None] == column["indicators"]
    if np.count_nonzero(is_unknown):
        indicators = np.where(is_unknown[:, None], column["shares"], indicators)
    blocks = [Block("indicators", "unit", indicators)]
    if column["effects"] is not None:
        effects = np.where(is_unknown[:, None], 0.0, column["effects"][codes])
        blocks.append(Block("effects", "derived", effects))
    return blocks


def _fill(column: Column) -> float:
    """The value or the code that stands in for a gap."""
    if column["kind"] == "identifier":
        return 0.0
    if column["kind"] == "category":
        # If training had gaps, they are one more level. Otherwise a gap is like a new level.
        return len(column["levels"]) if column["has_gaps"] else UNKNOWN
    return column["fill"]


def _level_codes(values: Floats, column: Column) -> Indices:
    return np.where(np.isnan(values), _fill(column), values).astype(np.intp)
