"""Training rows, and a division of them for cross-validation."""

from typing import NamedTuple

from lsmachines._numeric.typing import Floats, Indices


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
