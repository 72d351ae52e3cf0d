"""The self-tuning ensemble's kernels, and the folds that validate each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lsmachines._estimator.folds import stratified_folds
from lsmachines._numeric.rows import Fold, HeldOut, Rows
from lsmachines._numeric.threads import MOST_BLOCKS, map_anywhere
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.lssvm.kernels import Exponential, Kernel, Matern, Polynomial
from lsmachines.lssvm.solvers.held_out import KernelFold
from lsmachines.lssvm.solvers.in_cells import fit_in_cells
from lsmachines.lssvm.tuning.column_weights import learn
from lsmachines.lssvm.views import CLIPPED, RANKS, VALUES

# The narrow kernel catches rows that nearly repeat one another.
CITYBLOCK, NARROW = Exponential(1, metric="cityblock"), Exponential(1 / 8, metric="cityblock")
LEARNT = ((Matern(3**0.5), CLIPPED), (CITYBLOCK, RANKS), (CITYBLOCK, CLIPPED))
# With fewer rows than this, column weights that have seen a row understate its residual.
ROWS_PER_COLUMN, ENOUGH_ROWS, N_FOLDS = 30, 2500, 3
# On fewer rows, threads mostly wait for each other at Python's interpreter lock.
THREADED_ROWS = 150


class Candidates(NamedTuple):
    """Every kernel's folds test the rows `held`. `ridges` are first guesses."""

    kernels: list[Kernel]
    folds: list[list[KernelFold]]
    held: Indices
    ridges: Sequence[float] = ()
    importances: Floats | None = None


def most_threads(n_rows: int) -> int:
    return MOST_BLOCKS if n_rows >= THREADED_ROWS else 1


def given_candidates(kernels: list[Kernel], n_rows: int, folds: list[Fold] | None) -> Candidates:
    pairs: Sequence[tuple] = folds or [(None, np.arange(n_rows))]
    validation = [[KernelFold(kernel, *pair) for pair in pairs] for kernel in kernels]
    return Candidates(kernels, validation, np.concatenate([test for _, test in pairs]))


def learnt_candidates(
    rows: Rows, folds: list[Fold] | None, is_logistic: bool, seed: int, verbose: object
) -> Candidates:
    """X holds the three views side by side."""
    views, n_rows = [rows._replace(X=X) for X in np.hsplit(rows.X, 3)], len(rows.X)
    would_leak = n_rows < min(ROWS_PER_COLUMN * views[0].X.shape[1], ENOUGH_ROWS)
    # The column weights are learnt again in each of these, without its test rows.
    apart = folds or (stratified_folds(rows.T, N_FOLDS) if would_leak else [])
    samples = [fold.train for fold in apart] + [slice(None)] * bool(folds or not apart)
    tasks = [
        (kernel, views[view], sample, is_logistic, seed + i)
        for i, sample in enumerate(samples)
        for kernel, view in LEARNT
    ]
    learnt = map_anywhere(learn, tasks, "Column weights", verbose, most_threads(n_rows))
    logs = np.reshape(learnt, (len(samples), len(LEARNT), -1))
    *in_folds, (kernels, ridges, shares) = map(
        _bank, [*logs, logs[-1] if folds else logs.mean(axis=0)]
    )
    bank = given_candidates(kernels, n_rows, apart)._replace(ridges=ridges, importances=shares)
    for i, validation in enumerate(bank.folds if apart else ()):
        for k, fold in enumerate(apart):
            validation[k] = KernelFold(in_folds[k][0][i], fold.train if folds else None, fold.test)
    return bank


def pilot(rows: Rows) -> HeldOut:
    """The leave-one-out outputs of the first learnt member alone. X holds the scaled columns."""
    kernel, rows = (
        LEARNT[0][0],
        rows._replace(sample_weight=rows.sample_weight / rows.sample_weight.mean()),
    )
    ridge, *factors = np.exp(learn(kernel, rows, slice(None), False, 0))
    member = fit_in_cells(replace(kernel, column_weights=tuple(factors)), ridge, rows, False)[1]
    return HeldOut(np.arange(len(rows.X)), member.left_out)


def _bank(logs: Floats) -> tuple[list[Kernel], list[float], Floats]:
    """Kernels, ridges and importances. The first and the last kernel borrow column weights."""
    ridges, factors = np.exp(logs[:, 0]), np.exp(logs[:, 1:])
    specified = [(Polynomial(1, 0, 1), VALUES), *LEARNT, (NARROW, RANKS)]
    kernels = [
        replace(kernel, column_weights=tuple(np.outer(np.eye(3)[view], each).ravel()))
        for (kernel, view), each in zip(specified, factors[[0, 0, 1, 2, 1]], strict=True)
    ]
    shares = np.mean(factors.T / factors.sum(axis=1), axis=1)
    return kernels, [ridges[0], *ridges, 0.3], shares.round(9)
