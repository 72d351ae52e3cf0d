"""Fit the coupled ensemble, exactly or on landmarks."""

import numpy as np

from lsmachines._numeric.moments import mean_and_variance
from lsmachines._numeric.progress import progress
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.coupled import Settings, minimise_J, shares
from lsmachines.lssvm.ensemble import Ensemble
from lsmachines.lssvm.kernels import Kernel
from lsmachines.lssvm.solvers.exact import ExactChain
from lsmachines.lssvm.solvers.factorisation import FactorisedBank
from lsmachines.lssvm.solvers.nystroem import LandmarkChain


def solve_coupled(
    kernels: list[Kernel],
    rows: Rows,
    settings: Settings,
    landmarks: Floats | None = None,
    verbose: object = False,
) -> tuple[Ensemble, Floats]:
    """Return the ensemble, and J after each sweep."""
    mean = mean_and_variance(rows.T, rows.sample_weight)[0]
    centred, L = rows._replace(T=rows.T - mean), len(kernels)
    chain: ExactChain | LandmarkChain
    if landmarks is None:
        first_ridges = settings.lam * shares(np.zeros(L), settings.c)[:, 0]
        bank = FactorisedBank(kernels, rows, first_ridges, settings.r is not None, verbose)
        chain = ExactChain(bank, centred)
    else:
        chain = LandmarkChain(kernels, centred, landmarks, verbose)
    with progress("Sweeps", None, verbose) as advance:
        w, objective_path = minimise_J(chain, L, settings, advance)
    alpha, b = map(np.array, zip(*map(chain.dual, range(L)), strict=True))
    used = alpha.any(axis=(0, 2))
    centres = (rows.X if landmarks is None else landmarks)[used]
    return Ensemble(kernels, centres, alpha[:, used], b + mean, w), objective_path
