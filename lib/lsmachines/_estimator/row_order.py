"""Put the training rows in an order that depends only on what they hold.

Folds, blocks and samples are all drawn by position. In this order they hold the same rows, however
the caller's table was sorted.
"""

import numpy as np
from pandas.util import hash_array

from lsmachines._estimator.scaling import constant_values
from lsmachines._numeric.blocks import column_blocks
from lsmachines._numeric.rows import Rows, equal_rows
from lsmachines._numeric.typing import Array, Floats, Indices

# A value counts only by its step along its column's range. So neither its unit nor its last digits
# change the order.
N_STEPS = 2**16
GAP = N_STEPS + 1


def order_by_content(rows: Rows) -> Indices:
    """The order looks random, because it follows a hash of each row's inputs."""
    hashes = np.zeros(len(rows.X), np.uint64)
    varying = np.flatnonzero(np.isnan(constant_values(rows.X)))
    for block in column_blocks(len(rows.X), len(varying)):
        hashes += _cell_hashes(rows.X[:, varying[block]].astype(np.float64)).sum(axis=1)
    exact_inputs = equal_rows(rows.X).set_of_row
    return np.lexsort([exact_inputs, rows.sample_weight, *rows.T.T, hashes])


def _cell_hashes(X: Floats) -> Array:
    """A column of nothing but gaps gets zeros."""
    lows = np.fmin.reduce(X, axis=0)
    ranges = np.fmax.reduce(X, axis=0) - lows
    shares = (X - lows) / np.where(ranges > 0, ranges, 1.0)
    steps = np.where(np.isnan(X), GAP, np.rint(N_STEPS * shares)).astype(np.int64)
    # The sum tells the columns apart, in whatever order they stand.
    hashes = hash_array((steps + (GAP + 1) * steps.sum(axis=0)).ravel()).reshape(X.shape)
    return hashes * ~np.isnan(lows)
