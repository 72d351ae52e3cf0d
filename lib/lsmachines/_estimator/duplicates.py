"""Merge rows that were copied, so that a row is never held out while its copy is trained on.

Not every repeat is a copy. Where the columns take few values, rows repeat by chance, and new rows
will repeat them too. Holding those out together would judge the model on too hard a task.
"""

import numpy as np

from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Array, Floats, Indices

# Repeats of a row count as copies if chance would produce that row fewer times than this.
BY_CHANCE = 0.25


def merge_copies(rows: Rows) -> tuple[Rows, Indices]:
    """Keep the first of each set of copies, with their total weight. Also return its number."""
    X, T, sample_weight = rows
    inputs, targets = _codes(X), _codes(T)
    _, first, row, counts = np.unique(
        inputs * len(X) + targets, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(X):
        return rows, np.arange(len(X))

    # How many rows would share these inputs if the columns were independent? Dependent columns
    # repeat more often than that, which shows as rows with the same inputs and another target.
    with_inputs = np.full(len(first), float(len(X)))
    for column in X.T:
        with_inputs *= _shares(np.unique(column, return_inverse=True)[1])[first]
    with_other_target = np.bincount(inputs)[inputs[first]] - counts
    expected = np.maximum(with_inputs, with_other_target) * _shares(targets)[first]

    original = np.where(expected[row] < BY_CHANCE, first[row], np.arange(len(X)))
    kept = np.unique(original)
    total_weight = np.bincount(original, sample_weight)[kept].astype(np.float64)
    return Rows(X[kept], T[kept], total_weight), kept


def _codes(matrix: Floats) -> Indices:
    """One number for each row, the same for equal rows."""
    values = np.ascontiguousarray(matrix + 0.0)  # adding 0 gives −0 the bits of 0
    as_bytes = values.view(f"V{values.shape[1] * values.itemsize}").ravel()
    return np.unique(as_bytes, return_inverse=True)[1]


def _shares(codes: Array) -> Floats:
    """For each row, the fraction of all rows that have its code."""
    return np.bincount(codes)[codes] / len(codes)
