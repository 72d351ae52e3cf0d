"""Factorise a bank of kernels for the sweep, and turn its coefficients back into α and b."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from lsmachines._numeric.linalg import Cholesky, add_to_diagonal
from lsmachines._numeric.memory import require_memory
from lsmachines._numeric.rows import Rows
from lsmachines._numeric.threads import available_threads, map_in_threads, single_threaded_blas
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.lssvm.geometry import Geometry
from lsmachines.lssvm.kernels import Kernel
from lsmachines.lssvm.solvers.low_rank import low_rank_factor

# A Cholesky factor serves ridges up to this many times larger or smaller than its own.
REACH = 10.0
# Beyond this many rows, the factors and the updates trade digits for time.
MANY_ROWS = 4000
# Up to this rank, or a third of the rows, diagonalising costs less than iterating on a factor.
CHEAP_RANK = 300
# The least shift, as a fraction of the trace, at which a Cholesky solve keeps five digits.
LEAST_SHIFT = 1e-11
# For many rows the alternative, an eigendecomposition, takes minutes, and three digits will do.
LEAST_SHIFT_FOR_MANY = 2e-14
# Below this fraction of K's mean eigenvalue, a shift is often below its least eigenvalue too.
SMALL_SHIFT = 1e-3
# A part of K whose trace is this fraction of the ridge has no visible effect on the fit.
NEGLIGIBLE = 1e-7

USE_LANDMARKS = "Set n_landmarks, to 1000 say, and it grows only linearly with the rows."


class Factors(NamedTuple):
    """Member i's factor is the `rank[i]` rows that begin at row `start[i]` of `rows`.

    If `shift[i]` is 0 they are orthogonal features, with squared lengths `spectrum[i]` and with
    K = featuresᵀ·features. Otherwise they are the upper Cholesky factor of K + shift[i]·I, which
    has no eigenvalue below `spectrum[i, 0]`.
    """

    rows: Floats
    start: Indices
    rank: Indices
    spectrum: Floats
    shift: Floats


class Expansion(NamedTuple):
    """How a member's coefficients give α on `rows`, and the mean of Kα, which is coef·means."""

    rows: Indices
    triangle: Floats | None  # None for a Cholesky factor, whose coefficients are α/√sample_weight
    axes: Floats | None  # otherwise triangle·α = axes·coef
    means: Floats


class FactorisedBank:
    """Each kernel at its numerical rank where that is low, and else by one Cholesky factor.

    If the ridges will not move, a Cholesky factor is exact, and a low rank not worth looking for.
    """

    def __init__(
        self,
        kernels: list[Kernel],
        rows: Rows,
        ridges: Floats,
        will_move: bool,
        verbose: object,
    ) -> None:
        X, _, sample_weight = rows
        n_rows, n_members = len(X), len(kernels)
        self.has_many_rows = n_rows > MANY_ROWS
        max_rank = min(max(n_rows // 3, CHEAP_RANK), n_rows)
        bounds = np.array([kernel.rank_bound(*X.shape) for kernel in kernels], dtype=np.intp)
        self._room = np.where(bounds <= max_rank, bounds, n_rows)
        n_threads = available_threads()
        n_threads = n_threads if n_members >= n_threads and n_rows > CHEAP_RANK else 1
        n_shared = 2 * len({kernel.column_weights for kernel in kernels})
        n_working = (n_shared + 3 * n_threads) * int(self._room.max())
        require_memory(
            8 * n_rows * (int(self._room.sum()) + n_working),
            f"Fitting {n_members} kernel{'s' * (n_members > 1)} on {n_rows:,} rows",
            USE_LANDMARKS,
        )
        self._kernels, self._geometry = kernels, Geometry(X, X)
        self._root, self._share = np.sqrt(sample_weight), sample_weight / sample_weight.sum()
        self._trace = np.array([sample_weight @ kernel.diagonal(X) for kernel in kernels])
        self._least_shift = self._trace * (
            LEAST_SHIFT_FOR_MANY if self.has_many_rows else LEAST_SHIFT
        )
        self._expansions: dict[int, Expansion] = {}
        # Rows that a low rank leaves unwritten never take up physical memory.
        self.factors = Factors(
            rows=np.empty((self._room.sum(), n_rows)),
            start=np.cumsum(self._room) - self._room,
            rank=np.zeros(n_members, dtype=np.intp),
            spectrum=np.zeros((n_members, n_rows)),
            shift=np.zeros(n_members),
        )

        def factorise(i: int) -> None:
            ridge = ridges[i]
            needs_spectrum = bounds[i] < n_rows and ridge < 100 * self._least_shift[i]
            may_be_low = will_move or self._room[i] < n_rows
            if needs_spectrum or not (
                (may_be_low and self._diagonalise(i, ridge, max_rank))
                or self._try_cholesky(i, ridge)
            ):
                self._diagonalise(i, ridge, n_rows)

        is_few_and_large = n_threads == 1 and self._room.max() > 5 * CHEAP_RANK
        with nullcontext() if is_few_and_large else single_threaded_blas():
            # The costliest go first, so that the threads finish together.
            order = np.lexsort((-self._least_shift, -bounds)).tolist()
            map_in_threads(factorise, order, n_threads, "Factorising kernels", verbose)

    def follow(self, ridges: Floats) -> None:
        """Renew each Cholesky factor whose member's ridge has moved out of its reach."""
        for i in np.flatnonzero(self.factors.shift).tolist():
            wanted = max(ridges[i], self._least_shift[i])
            ratio = 1 + (wanted - self.factors.shift[i]) / self.factors.spectrum[i, 0]
            if not 1 / REACH <= ratio <= REACH:
                self._cholesky(i, wanted)

    def dual(self, i: int, coef: Floats) -> tuple[Floats, Floats]:
        """Member i's α, of shape (rows, outputs), and the b that gives it a mean of zero."""
        rows, triangle, axes, means = self._expansions[i]
        coef = coef[:, : len(means)]
        alpha = np.zeros((len(self._root), len(coef)))
        if axes is None:
            # The sweep lets rounding errors build up along the constant, where K is not centred.
            coef = coef - np.outer(coef @ self._root, self._share / self._root)
            alpha[rows] = (coef * self._root).T
        else:
            alpha[rows] = solve_triangular(triangle, axes @ coef.T)
        return alpha, -coef @ means

    def _slot(self, i: int) -> Floats:
        return self.factors.rows[self.factors.start[i] :][: self._room[i]]

    def _diagonalise(self, i: int, ridge: float, max_rank: int) -> bool:
        found = low_rank_factor(
            self._kernels[i],
            self._geometry.X,
            self._slot(i),
            max_rank,
            NEGLIGIBLE * ridge / (self._root @ self._root),
        )
        if found is None:
            return False
        features, pivots = found
        triangle, means = features[:, pivots], features @ self._share
        features -= means[:, None]
        features *= self._root
        spectrum, axes = np.linalg.eigh(features @ features.T)
        # Rounding in the eigenvalues, and in what centring leaves of a constant feature.
        noise = 1e-15 * spectrum.max(initial=0.0) + 1e-24 * self._trace[i]
        axes = axes[:, (spectrum + ridge > 100 * noise) & (noise > 0)]
        rank = axes.shape[1]
        features[:rank] = axes.T @ features
        # Overstating the curvature by the noise keeps every update a descent.
        self.factors.spectrum[i, :rank] = np.einsum("ij,ij->i", *[features[:rank]] * 2) + noise
        self.factors.rank[i], self.factors.shift[i] = rank, 0.0
        self._expansions[i] = Expansion(pivots, triangle, axes, means @ axes)
        return True

    def _try_cholesky(self, i: int, ridge: float) -> bool:
        """A ridge near rounding level will do only for a kernel that is invertible without it."""
        least = self._least_shift[i]
        self._cholesky(i, max(ridge, least))
        return bool(ridge >= 100 * least or self.factors.spectrum[i, 0] > max(ridge, least))

    def _cholesky(self, i: int, shift: float) -> None:
        matrix, slot = self._kernels[i].evaluate(self._geometry), self._slot(i)
        means = matrix @ self._share
        # Centre K, but give the constant an ordinary eigenvalue in place of 0.
        lift = self._trace[i] / len(means) / (self._root @ self._root)
        half = means - (means @ self._share + lift) / 2
        np.subtract(matrix, half, out=slot)
        slot -= half[:, None]
        if (self._root != 1).any():
            slot *= self._root
            slot *= self._root[:, None]
        try:
            factor = Cholesky(add_to_diagonal(slot, shift))
        except np.linalg.LinAlgError as error:
            message = f"{self._kernels[i]!r} is not positive definite on these rows."
            raise ValueError(message) from error
        self.factors.rank[i], self.factors.shift[i] = len(slot), shift
        self.factors.spectrum[i, 0] = shift
        if shift < SMALL_SHIFT * self._trace[i] / len(slot):
            # Given a norm of 1, this estimates 1/‖inverse‖₁, which is below the least eigenvalue.
            estimate = factor.reciprocal_condition(1.0)
            self.factors.spectrum[i, 0] = max(shift, estimate / 3)
        self._expansions[i] = Expansion(np.arange(len(slot)), None, None, means * self._root)
