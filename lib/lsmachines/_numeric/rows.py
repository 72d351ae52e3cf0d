"""Training rows, and a division of them for cross-validation."""

from typing import NamedTuple

import numpy as np

from lsmachines._numeric.blocks import row_blocks
from lsmachines._numeric.typing import Floats, Indices

ALL_ROWS = slice(None)


class Rows(NamedTuple):
    """Inputs, targets with one column for each output, and a positive weight for each row."""

    X: Floats
    T: Floats
    sample_weight: Floats

    @property
    def n_outputs(self) -> int:
        return self.T.shape[1]

    def take(self, which: Indices | slice) -> "Rows":
        return Rows(self.X[which], self.T[which], self.sample_weight[which])


class Fold(NamedTuple):
    """The numbers of the rows to fit on, and of the rows to hold out."""

    train: Indices
    test: Indices


class HeldOut(NamedTuple):
    """The numbers of some rows, and what fits that had not seen those rows predicted for them."""

    test: Indices
    outputs: Floats


class EqualRows(NamedTuple):
    """Sets of equal rows: the number of each set's first row, and the number of each row's set."""

    first: Indices
    set_of_row: Indices


def equal_rows(X: Floats) -> EqualRows:
    values = np.add(X, 0.0, order="C")  # adding 0 gives −0 the bits of 0
    as_bytes = values.view(f"V{values.itemsize * values.shape[1]}").ravel()
    # np.unique would make three more copies of a table that may be large.
    order = np.argsort(as_bytes, kind="stable")
    is_new = np.ones(len(X), dtype=bool)
    for block in row_blocks(len(X) - 1, 4 * X.shape[1]):
        is_new[1:][block] = as_bytes[order[1:][block]] != as_bytes[order[:-1][block]]
    set_of_row = np.empty(len(X), dtype=np.intp)
    set_of_row[order] = np.cumsum(is_new) - 1
    return EqualRows(order[is_new], set_of_row)


def tested_rows(folds: list[Fold]) -> Indices:
    """The rows that the folds hold out, fold after fold."""
    return np.concatenate([fold.test for fold in folds])
