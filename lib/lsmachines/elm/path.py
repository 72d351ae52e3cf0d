"""Choose an ELM's penalties by held-out error, along a regularisation path."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from lsmachines._estimator.scaling import Scaling
from lsmachines._numeric.moments import Moments
from lsmachines._numeric.progress import progress
from lsmachines._numeric.rows import Fold, HeldOut, Rows, tested_rows
from lsmachines._numeric.threads import single_threaded_blas
from lsmachines._numeric.typing import Array, Floats, Indices
from lsmachines.elm.fitting.streaming import design_of
from lsmachines.elm.fitting.updating import certify
from lsmachines.elm.fold_sums import squared_error, sums_of_test_rows, sums_of_training_rows
from lsmachines.elm.hidden import HiddenLayer
from lsmachines.elm.network import Network
from lsmachines.elm.objective import Penalty
from lsmachines.elm.readout import MAX_ITER, TOL
from lsmachines.elm.solvers.rowwise import RowSearch

# With many rows the error keeps falling by crumbs, while a step costs the cube of the nodes. From
# so many nodes on, a path's last steps must gain this share, a tenth of `sparsest_good`'s slack.
COSTLY_NODES = 100
LEAST_GAIN = 0.002
# A fold's fit only has to give its held-out error, which needs fewer digits.
FOLD_TOL = 1e-4


class Schedule(NamedTuple):
    """Each step multiplies the sparse penalty by `decay`, for at most `longest` steps.

    A path ends after `patience` steps without a lower held-out error.
    """

    decay: float
    longest: int
    patience: int

    def penalties(self, top: float, b: float) -> list[Penalty]:
        """From `top`, which is 0 if no node is of any use."""
        strengths = (top or 1.0) * self.decay ** np.arange(self.longest)
        return [Penalty(float(a), b, p=0.5) for a in strengths]


SCHEDULE = Schedule(decay=0.6, longest=36, patience=4)


class HasNodes(Protocol):
    @property
    def nodes(self) -> Indices: ...


Fit = TypeVar("Fit", bound=HasNodes)


class SparseFit(NamedTuple):
    """The readout of a layer's active `nodes`. All points of a path share the layer itself."""

    scaling: Scaling
    layer: HiddenLayer
    nodes: Indices
    readout: Floats
    intercept: Floats

    def pruned(self) -> Network:
        return Network(self.scaling, self.layer.select(self.nodes), self.readout, self.intercept)

    def on_all_nodes(self) -> Network:
        readout = np.zeros((self.layer.n_nodes, len(self.intercept)))
        readout[self.nodes] = self.readout
        return Network(self.scaling, self.layer, readout, self.intercept)


class PathPoint(NamedTuple, Generic[Fit]):
    """One penalty and its held-out error. `fits` has that on all rows, and then each fold's."""

    penalty: Penalty
    error: float
    fits: list[Fit]

    @property
    def n_active(self) -> int:
        return len(self.fits[0].nodes)


class PrunedNetwork(NamedTuple):
    """The network that was chosen, and the path whose point `best` it came from."""

    network: Network
    penalty: Penalty
    held_out: HeldOut
    path: list[PathPoint[SparseFit]]
    best: int
    objective: float
    lower_bound: float


def sparsest_good(n_active: Sequence[int], errors: Sequence[float], slack: float = 0.02) -> int:
    """Which point has the fewest nodes, among those whose error is within `slack` of the least."""
    good = [i for i, error in enumerate(errors) if error <= (1 + slack) * min(errors)]
    return min(good, key=lambda i: (n_active[i], errors[i]))


def sparsest_point(points: Sequence[PathPoint]) -> int:
    return sparsest_good([point.n_active for point in points], [point.error for point in points])


def path_table(points: Sequence[PathPoint]) -> dict[str, Array]:
    """The estimators' `path_`."""
    return {
        "gamma": np.array([point.penalty.a for point in points]),
        "eps": np.array([point.penalty.b for point in points]),
        "n_active": np.array([point.n_active for point in points]),
        "error": np.array([point.error for point in points]),
    }


class _ReadoutSearch:
    """The search on the sums over all rows, or over one fold's training rows."""

    def __init__(self, layer: HiddenLayer, scaling: Scaling, sums: Moments, tol: float) -> None:
        n_outputs = len(sums.mean) - layer.n_nodes
        self.design = design_of(sums, n_outputs)
        self.search = RowSearch(self.design)
        self._layer = layer
        self._scaling = scaling
        self._tol = tol
        self._target_mean, self._node_mean = np.split(sums.mean, [n_outputs])

    def descend(self, start: Floats, penalty: Penalty, max_active: int) -> Floats:
        return self.search.step_of_path(start, penalty, self._tol, MAX_ITER, max_active)

    def fit_of(self, coef: Floats) -> SparseFit:
        nodes = np.flatnonzero(coef.any(axis=1))
        intercept = self._target_mean - self._node_mean @ coef
        return SparseFit(self._scaling, self._layer, nodes, coef[nodes], intercept)


class RegularisationPath:
    """From the penalty that leaves no node downwards, each fit warm-started at the one before."""

    def __init__(
        self, layers: list[HiddenLayer], scaling: Scaling, rows: Rows, folds: list[Fold]
    ) -> None:
        """`layers` holds the layer for all rows, and then one for each fold."""
        self._rows = rows
        self._folds = folds
        self._test_sums = sums_of_test_rows(layers[1:], scaling, rows, folds)
        sums = sums_of_training_rows(layers, scaling, rows, folds, self._test_sums)
        self._whole = _ReadoutSearch(layers[0], scaling, next(sums), TOL)
        self._in_folds = [
            _ReadoutSearch(layer, scaling, its_sums, FOLD_TOL)
            for layer, its_sums in zip(layers[1:], sums, strict=True)
        ]

    def tuned(self, ridges: list[float], max_active: int, verbose: object) -> PrunedNetwork:
        """Follow the path for each b in `ridges`, and keep the sparsest good point."""
        points: list[PathPoint[SparseFit]] = []
        with single_threaded_blas(), progress("Penalties", None, verbose) as advance:
            for b in ridges:
                points += while_improving(self._follow(b, max_active), SCHEDULE, advance)
            best = sparsest_point(points)
            kept = points[best]
            network = kept.fits[0].on_all_nodes()
            objective, bound = certify(self._whole.design, network.readout, kept.penalty)
            held_out = self._held_out(kept)
        return PrunedNetwork(network, kept.penalty, held_out, points, best, objective, bound)

    def _follow(self, b: float, max_active: int) -> Iterator[PathPoint]:
        searches = [self._whole, *self._in_folds]
        design = self._whole.design
        coefs = np.zeros((len(searches), design.n_nodes, design.n_outputs))
        for penalty in SCHEDULE.penalties(self._whole.search.largest_penalty(b), b):
            fits = []
            for i, search in enumerate(searches):
                coefs[i] = search.descend(coefs[i], penalty, max_active)
                fits.append(search.fit_of(coefs[i]))
            yield PathPoint(penalty, self._error(fits[1:]), fits)

    def _error(self, fold_fits: list[SparseFit]) -> float:
        """The held-out mean squared error. One that overflows never wins the search."""
        total = 0.0
        for fit, sums in zip(fold_fits, self._test_sums, strict=True):
            total += squared_error(fit.on_all_nodes(), sums)
        error = total / sum(sums.weight for sums in self._test_sums)
        return float(error) if np.isfinite(error) else np.inf

    def _held_out(self, point: PathPoint) -> HeldOut:
        outputs = [
            fit.on_all_nodes().predict(self._rows.X[fold.test])
            for fit, fold in zip(point.fits[1:], self._folds, strict=True)
        ]
        return HeldOut(tested_rows(self._folds), np.concatenate(outputs))


def while_improving(
    path: Iterator[PathPoint[Fit]], schedule: Schedule, advance: Callable[[], object]
) -> list[PathPoint[Fit]]:
    points = []
    for point in path:
        points.append(point)
        advance()
        # The error is level for the first few steps, until nodes enter.
        has_started = point.n_active > 1 and len(points) > 2 * schedule.patience
        if has_started and _has_stalled(points, schedule.patience):
            break
    return points


def _has_stalled(points: list[PathPoint], patience: int) -> bool:
    earlier = min(point.error for point in points[:-patience])
    recent = min(point.error for point in points[-patience:])
    least_gain = LEAST_GAIN if points[-1].n_active >= COSTLY_NODES else 0.0
    return recent >= (1 - least_gain) * earlier
