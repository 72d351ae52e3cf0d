"""Choose one member's ridge by held-out error."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from lsmachines._numeric.ridge_path import KernelPath, feature_path, mean_squared_errors
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.lssvm.geometry import Geometry
from lsmachines.lssvm.kernels import Kernel
from lsmachines.lssvm.machine import fit_lssvm, leave_one_out_residuals
from lsmachines.lssvm.solvers.nystroem import Nystroem

# In multiples of a row's mean weight times its mean k(x, x).
RIDGES = np.logspace(-7, 4, 34)
# Up to this many training rows, one eigendecomposition tries every ridge. Beyond, a local search
# tries a few by a Cholesky factor each, and starts from the best ridge on a sample.
EIGEN_ROWS, SAMPLE_ROWS = 1000, 500
# The search visits every second ridge of the grid, and goes on while a step gains this fraction.
STRIDE, WORTHWHILE = 2, 1e-3
# Errors within this fraction of the least are level with it.
LEVEL = 3e-3


class KernelFold(NamedTuple):
    """Fit a kernel on `train` and predict `test`. No `train` means leave-one-out."""

    kernel: Kernel
    train: Indices | None
    test: Indices


class TunedMember(NamedTuple):
    """The best ridge, and its residuals on the folds' test rows, end to end."""

    ridge: float
    residuals: Floats


def tune_ridge(rows: Rows, landmarks: Floats | None, folds: list[KernelFold]) -> TunedMember:
    kernel, train, test = folds[0]
    ridges = RIDGES * (float(kernel.diagonal(rows.X).mean()) or 1.0) * rows.sample_weight.mean()

    def validate(folds: list[KernelFold], ridges: Floats) -> tuple[Floats, Floats]:
        """For each ridge, the held-out residuals and their mean square."""
        held = np.concatenate([fold.test for fold in folds])
        paths = [held_out_path(rows, landmarks, fold, ridges) for fold in folds]
        residuals = rows.T[held] - np.concatenate(paths, axis=1)
        return residuals, mean_squared_errors(residuals, rows.sample_weight[held])

    fitted = np.arange(len(rows.X)) if train is None else train
    if landmarks is not None or len(fitted) <= EIGEN_ROWS:
        residuals, errors = validate(folds, ridges)
        return TunedMember(float(ridges[errors.argmin()]), residuals[errors.argmin()].copy())

    @cache
    def validate_one(i: int) -> tuple[Floats, Floats]:
        return validate(folds, ridges[i : i + 1])

    sample = fitted[:: len(fitted) // SAMPLE_ROWS + 1]
    unseen = np.setdiff1d(fitted, sample) if train is None else test
    rough = validate([KernelFold(kernel, sample, unseen)], ridges)[1]
    best = local_search(lambda i: validate_one(i)[1].item(), rough)
    return TunedMember(float(ridges[best]), validate_one(best)[0][0])


def held_out_path(rows: Rows, landmarks: Floats | None, fold: KernelFold, ridges: Floats) -> Floats:
    """Predictions for the fold's test rows, of shape (ridges, test rows, outputs)."""
    kernel, train, test = fold
    if landmarks is not None:
        nystroem = Nystroem(kernel, landmarks)

        def features(which: Indices) -> Floats:
            return nystroem(Geometry(rows.X[which], landmarks))

        return feature_path(features, rows.T, rows.sample_weight, ridges, train, test)

    X, T, sample_weight = rows if train is None else rows.take(train)
    K = kernel.evaluate(Geometry(X, X))
    if len(ridges) > 1:
        path = KernelPath(K, T, sample_weight, ridges)
        if train is None:
            return path.leave_one_out()[:, test]
        return path.predict(kernel.evaluate(Geometry(rows.X[test], X)))

    mean = sample_weight @ T / sample_weight.sum()  # a large one would cost the solve its digits
    machine = fit_lssvm(K, T - mean, ridges.item() / sample_weight, overwrite=True)
    if train is None:
        return (T - leave_one_out_residuals(machine))[None, test]
    return machine.predict(kernel.evaluate(Geometry(rows.X[test], X)))[None] + mean


def local_search(error: Callable[[int], float], rough_errors: Floats) -> int:
    """A ridge's number at a local minimum of `error`, near the minimum of `rough_errors`.

    Below some ridge the error no longer changes, so the search starts at the top of that plateau.
    """
    best = int(np.flatnonzero(rough_errors <= (1 + LEVEL) * rough_errors.min()).max())
    least = error(best)
    for step in (-STRIDE, STRIDE):
        start = best
        while 0 <= best + step < len(rough_errors):
            if not (tried := error(best + step)) < (1 - WORTHWHILE) * least:
                break
            best, least = best + step, tried
        if best != start:
            break
    return best
