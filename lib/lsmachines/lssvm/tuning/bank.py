"""The kernels that the ensembles use when they are given none."""

import math
from typing import NamedTuple

import numpy as np

from lsmachines._estimator.folds import stratified_folds
from lsmachines._numeric.moments import mean_and_variance
from lsmachines._numeric.rows import Fold, Rows
from lsmachines._numeric.threads import available_threads, map_in_threads
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.lssvm.kernels import Exponential, Gaussian, Kernel, Polynomial
from lsmachines.lssvm.tuning.column_weights import CLIPPED, RANKS, VALUES, View
from lsmachines.lssvm.tuning.ridges import KernelFold

RELEVANCE_ROWS = 1000
# With fewer rows a column than this, column weights that have seen a row understate its residual.
ROWS_PER_COLUMN = 30
N_FOLDS = 3


def default_bank(rows: Rows) -> list[Kernel]:
    """Six kernels from smooth to rough, in units of the rows' distance from their centre.

    None is very narrow, because the ensemble's weights favour whichever member fits best.
    """
    mean, variances = mean_and_variance(rows.X, rows.sample_weight)
    variance = float(variances.sum())
    variance = variance if variance > 1e-28 * (mean @ mean) else 1.0
    radius = math.sqrt(variance)
    return [
        Polynomial(1 / (variance + float(mean @ mean)), 1.0, 2),
        Gaussian(2 * radius),
        Gaussian(radius),
        Exponential(8 * radius),
        Exponential(4 * radius),
        Gaussian(radius / 2),
    ]


def plain_kernels(rows: Rows) -> list[Kernel]:
    """The self-tuning ensemble's members that treat all columns alike."""
    values, clipped, ranks = (View(rows.X, rows.sample_weight, i) for i in (VALUES, CLIPPED, RANKS))
    return [
        Polynomial(1, 0, 1, **values.options),
        Gaussian(1, **clipped.options),
        Exponential(4, **clipped.options),
        ranks.cityblock(1),
    ]


def learnt_kernels(clipped: View, ranks: View) -> list[Kernel]:
    """Its members on views that have learnt which columns matter."""
    return [
        ranks.cityblock(1),
        Gaussian(1, **ranks.options),
        clipped.cityblock(8),
        Exponential(4, **clipped.options),
        Gaussian(1, **clipped.options),
        Gaussian(3, **clipped.options),
    ]


class Candidates(NamedTuple):
    """The kernels, the folds that validate each, and the columns' importances.

    Every kernel's folds have the same test rows, so that their residuals can be blended.
    """

    kernels: list[Kernel]
    folds: list[list[KernelFold]]
    importances: Floats


def given_candidates(kernels: list[Kernel], rows: Rows, folds: list[Fold] | None) -> Candidates:
    n_rows, n_columns = rows.X.shape
    validation = [_validation(kernel, folds, np.arange(n_rows)) for kernel in kernels]
    return Candidates(kernels, validation, np.full(n_columns, 1 / n_columns))


def learnt_candidates(
    rows: Rows, folds: list[Fold] | None, generator: np.random.RandomState, verbose: object
) -> Candidates:
    """The self-tuning ensemble's own ten kernels. X holds the three views side by side."""
    all_rows, n_columns = np.arange(len(rows.X)), rows.X.shape[1] // 3
    would_leak = len(all_rows) < min(ROWS_PER_COLUMN * n_columns, 2 * RELEVANCE_ROWS)
    # The column weights are learnt again in each of these, without its test rows.
    weight_folds = folds or (stratified_folds(rows.T, N_FOLDS) if would_leak else [])
    held = np.concatenate([fold.test for fold in weight_folds] or [all_rows])
    samples = [
        generator.choice(each, RELEVANCE_ROWS, replace=False)
        if len(each) > RELEVANCE_ROWS
        else each
        for each in (all_rows, *(fold.train for fold in weight_folds))
    ]

    def learn(task: tuple[Indices, int]) -> View:
        X, T, sample_weight = rows.take(task[0])
        return View(X, sample_weight, task[1]).learn(T)

    tasks = [(sample, position) for sample in samples for position in (CLIPPED, RANKS)]
    views = map_in_threads(learn, tasks, available_threads(), "Column weights", verbose)
    learnt, *in_folds = map(learnt_kernels, views[::2], views[1::2])
    plain = plain_kernels(rows)
    validation = [_validation(kernel, folds, held) for kernel in plain]
    for i, kernel in enumerate(learnt):
        relearnt = [
            KernelFold(bank[i], fold.train if folds else None, fold.test)
            for bank, fold in zip(in_folds, weight_folds, strict=True)
        ]
        validation.append(relearnt or _validation(kernel, folds, held))
    importances = np.mean([view.factors / view.factors.sum() for view in views[:2]], axis=0)
    return Candidates(plain + learnt, validation, importances)


def _validation(kernel: Kernel, folds: list[Fold] | None, held: Indices) -> list[KernelFold]:
    """The given folds, or else leave-one-out on the rows `held`."""
    return [KernelFold(kernel, *fold) for fold in folds or []] or [KernelFold(kernel, None, held)]
