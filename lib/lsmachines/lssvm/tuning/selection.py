"""The self-tuning ensemble's later steps: each member's ridge and fit, and then their weights."""

from typing import NamedTuple

import numpy as np

from lsmachines._numeric.memory import available_bytes, require_memory
from lsmachines._numeric.rows import HeldOut, Rows
from lsmachines._numeric.threads import map_anywhere
from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.coupled import Settings
from lsmachines.lssvm.ensemble import Ensemble
from lsmachines.lssvm.solvers.factorisation import USE_LANDMARKS
from lsmachines.lssvm.solvers.fast import solve_coupled
from lsmachines.lssvm.solvers.in_cells import cell_rows
from lsmachines.lssvm.tuning.bank import Candidates, most_threads
from lsmachines.lssvm.tuning.ridges import tune_any_kernel, tune_in_cells
from lsmachines.lssvm.tuning.stacking import blend_weights

# An eigendecomposition's input, output and workspace, and the distances behind it.
MATRICES_PER_THREAD = 6


class TunedEnsemble(NamedTuple):
    """`held_out` has each member's outputs, stacked."""

    ensemble: Ensemble
    objective_path: Floats
    ridges: Floats
    held_out: HeldOut


def select_in_cells(
    rows: Rows, bank: Candidates, is_logistic: bool, verbose: object
) -> TunedEnsemble:
    """For the default kernels."""
    tasks = [
        (rows, *each, is_logistic)
        for each in zip(bank.kernels, bank.ridges, bank.folds, strict=True)
    ]
    if len(rows.X) <= cell_rows(is_logistic):
        results = map_anywhere(tune_in_cells, tasks, "Members", verbose, most_threads(len(rows.X)))
    else:  # the cells keep more workers busy than the members would
        results = [tune_in_cells(*task, verbose) for task in tasks]
    ridges, outputs, kernels, members = zip(*results, strict=True)
    held = HeldOut(bank.held, np.array(outputs))
    w = blend_weights(held.outputs, rows.take(held.test), is_logistic)
    alpha, b, fitted, _ = map(np.array, zip(*members, strict=True))
    losses = 2 * np.logaddexp(0, -rows.T * fitted) if is_logistic else (fitted - rows.T) ** 2
    penalties = np.sum(alpha * (fitted - b[:, None]), axis=(1, 2)) * ridges
    objective = np.sum((losses.sum(axis=2) @ rows.sample_weight + penalties)[w > 0], keepdims=True)
    ensemble = Ensemble([*kernels], rows.X, alpha * (w > 0)[:, None, None], b, w)
    return TunedEnsemble(ensemble, objective, np.array(ridges), held)


def select_any(
    rows: Rows, bank: Candidates, landmarks: Floats | None, verbose: object
) -> TunedEnsemble:
    """For any kernels, by least squares on all rows at once, exactly or on landmarks."""
    size = len(rows.X if landmarks is None else landmarks)
    each, way_out = 16 * MATRICES_PER_THREAD * size**2, "Lower n_landmarks."
    require_memory(
        each, f"Tuning kernels on {size:,} rows", USE_LANDMARKS if landmarks is None else way_out
    )
    tasks, most = [(rows, landmarks, folds) for folds in bank.folds], available_bytes() // each
    results = map_anywhere(tune_any_kernel, tasks, "Members", verbose, most)
    ridges, outputs = map(np.array, zip(*results, strict=True))
    w = blend_weights(outputs, rows.take(bank.held), is_logistic=False)
    used = np.flatnonzero(w)
    fitted, objective_path = solve_coupled(
        [bank.kernels[i] for i in used], rows, Settings(ridges[used], None, 0.0), landmarks, verbose
    )
    alpha, b = np.zeros((len(w), *fitted.alpha.shape[1:])), np.zeros((len(w), rows.n_outputs))
    alpha[used], b[used] = fitted.alpha, fitted.b
    ensemble = Ensemble(bank.kernels, fitted.centres, alpha, b, w)
    return TunedEnsemble(ensemble, objective_path, ridges, HeldOut(bank.held, outputs))
