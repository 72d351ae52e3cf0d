"""The self-tuning ensemble's steps: kernels, ridges, weights and then the coupling."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lsmachines._estimator.folds import stratified_folds
from lsmachines._numeric.memory import available_bytes, require_memory
from lsmachines._numeric.ridge_path import mean_squared_errors
from lsmachines._numeric.rows import Fold, HeldOut, Rows
from lsmachines._numeric.threads import available_threads, map_in_threads
from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.coupled import Settings
from lsmachines.lssvm.ensemble import Ensemble
from lsmachines.lssvm.kernels import Kernel
from lsmachines.lssvm.solvers.factorisation import USE_LANDMARKS
from lsmachines.lssvm.solvers.fast import solve_coupled
from lsmachines.lssvm.tuning.bank import N_FOLDS, given_candidates, learnt_candidates
from lsmachines.lssvm.tuning.ridges import tune_ridge
from lsmachines.lssvm.tuning.stacking import simplex_weights

COUPLINGS = (0.25, 1.0, 4.0)
# Comparing couplings needs only the first digits of each fit.
FOLD_TOL = 1e-4
# An eigendecomposition's input, output and workspace, and the distances behind it.
MATRICES_PER_THREAD = 6


class TunedEnsemble(NamedTuple):
    ensemble: Ensemble
    objective_path: Floats
    ridges: Floats
    member_errors: Floats
    coupling: float
    importances: Floats
    held_out: HeldOut


class Selection(NamedTuple):
    """The training rows, and the landmarks if the fit is not exact."""

    rows: Rows
    landmarks: Floats | None = None
    verbose: object = False

    def tune(
        self,
        kernels: list[Kernel] | None,
        folds: list[Fold] | None,
        generator: np.random.RandomState,
    ) -> TunedEnsemble:
        rows, landmarks, verbose = self
        n_threads = self._affordable_threads()
        if kernels is None:
            kernels, validation, importances = learnt_candidates(rows, folds, generator, verbose)
        else:
            kernels, validation, importances = given_candidates(kernels, rows, folds)
        tune = partial(tune_ridge, rows, landmarks)
        members = map_in_threads(tune, validation, n_threads, "Kernels", verbose)
        ridges = np.array([member.ridge for member in members])
        residuals = np.array([member.residuals for member in members])

        held = np.concatenate([fold.test for fold in validation[0]])
        weighted = (residuals * np.sqrt(rows.sample_weight[held])[:, None]).reshape(
            len(kernels), -1
        )
        w = simplex_weights(weighted @ weighted.T)

        c = self.best_coupling(kernels, ridges, w, folds or stratified_folds(rows.T, N_FOLDS))
        ensemble, objective_path = self.fit(kernels, w, Settings(ridges, None, c))
        errors = mean_squared_errors(residuals, rows.sample_weight[held])
        held_out = HeldOut(held, rows.T[held] - np.tensordot(w, residuals, 1))
        return TunedEnsemble(ensemble, objective_path, ridges, errors, c, importances, held_out)

    def fit(self, kernels: list[Kernel], w: Floats, settings: Settings) -> tuple[Ensemble, Floats]:
        """Minimise Σ ζᵢ over the members that have some weight, and blend them by w."""
        used = np.flatnonzero(w)
        settings = settings._replace(lam=np.asarray(settings.lam)[used])
        fitted, objective_path = solve_coupled(
            [kernels[i] for i in used], self.rows, settings, self.landmarks, self.verbose
        )
        alpha = np.zeros((len(kernels), *fitted.alpha.shape[1:]))
        b = np.zeros((len(kernels), self.rows.n_outputs))
        alpha[used], b[used] = fitted.alpha, fitted.b
        return Ensemble(kernels, fitted.centres, alpha, b, w), objective_path

    def best_coupling(
        self, kernels: list[Kernel], ridges: Floats, w: Floats, folds: list[Fold]
    ) -> float:
        """Raise the coupling from 0 while that clearly lowers the error on the folds."""
        if np.count_nonzero(w) < 2:
            return 0.0
        X, T, sample_weight = self.rows
        held = np.concatenate([fold.test for fold in folds])

        def losses(c: float) -> Floats:
            parts = []
            for train, test in folds:
                in_fold = Selection(self.rows.take(train), self.landmarks)
                ensemble, _ = in_fold.fit(kernels, w, Settings(ridges, None, c, FOLD_TOL))
                parts.append(np.sum((ensemble.predict(X[test]) - T[test]) ** 2, axis=1))
            return np.concatenate(parts)

        best, least = 0.0, losses(0.0)
        for c in COUPLINGS:
            if not _is_clear_gain(least - (tried := losses(c)), sample_weight[held]):
                break
            best, least = c, tried
        return best

    def _affordable_threads(self) -> int:
        """Each thread works on one kernel, so memory can limit their number."""
        if self.landmarks is None:
            size, way_out = len(self.rows.X), USE_LANDMARKS
        else:
            size, way_out = len(self.landmarks), "Lower n_landmarks."
        each = 8 * MATRICES_PER_THREAD * size**2
        require_memory(2 * each, f"Tuning kernels on {size:,} rows", way_out)
        return int(np.clip(available_bytes() / (2 * each), 1, available_threads()))


def _is_clear_gain(gains: Floats, sample_weight: Floats) -> bool:
    """Whether the rows' mean gain is larger than its own standard error."""
    share = sample_weight / sample_weight.sum()
    mean = gains @ share
    return bool(mean > np.sqrt((gains - mean) ** 2 @ share**2))
