"""Tune the sparse linear model, from a table's features to their weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lsmachines._estimator.folds import stratified_folds
from lsmachines._estimator.labels import LabelCoding
from lsmachines._estimator.tuning import EncodedTable, Training
from lsmachines._numeric.memory import require_memory
from lsmachines._numeric.moments import Moments
from lsmachines._numeric.progress import progress
from lsmachines._numeric.ridge_path import mean_squared_errors
from lsmachines._numeric.rows import HeldOut, Rows, tested_rows
from lsmachines._numeric.threads import single_threaded_blas
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.fitting.updating import certify
from lsmachines.elm.learnt.discriminant import discriminant_from
from lsmachines.elm.learnt.losses import loss_for
from lsmachines.elm.linear.designs import CentredDesign, centred_design, factors_of
from lsmachines.elm.objective import Penalty
from lsmachines.elm.path import PathPoint, Schedule, path_table, sparsest_point, while_improving
from lsmachines.elm.readout import MAX_ITER, TOL
from lsmachines.elm.solvers.rowwise import RowSearch, largest_penalty, norms
from lsmachines.elm.solvers.working_set import WorkingSetSearch
from lsmachines.elm.tuning import N_FOLDS

# The true columns are found only within a narrow range of penalties, so the steps are short.
SCHEDULE = Schedule(decay=0.75, longest=64, patience=6)
# Twice b, as shares of a typical column's sum of squares. Almost no ridge suits a few strong
# columns, and a strong one suits many that are weak or alike.
RIDGES = (1e-7, 0.3)
# Up to so many square matrices exist at once, beside one for each fold.
N_MATRICES = 6


class LinearFit(NamedTuple):
    """The output is X[:, nodes]·weights + intercept, for unscaled features X."""

    nodes: Indices
    weights: Floats
    intercept: Floats

    def predict(self, X: Floats) -> Floats:
        return X[:, self.nodes] @ self.weights + self.intercept

    def mapped(self, matrix: Floats, shift: Floats) -> "LinearFit":
        """The fit whose outputs are these outputs @ matrix + shift."""
        return LinearFit(self.nodes, self.weights @ matrix, self.intercept @ matrix + shift)


class LinearSettings(NamedTuple):
    max_active: int
    coding: LabelCoding | None
    verbose: object


@dataclass(frozen=True)
class TunedLinear:
    """A `TunedModel`. `path` has the least-squares fits, and `mixing` maps them to its outputs."""

    fit: LinearFit
    path: list[PathPoint[LinearFit]]
    best: int
    mixing: Floats
    held_out: HeldOut
    importances: Floats
    imagined_rows: float
    objective: float
    lower_bound: float

    def outputs(self, X: Floats) -> Floats:
        return self.fit.predict(X)

    def attributes(self, table: EncodedTable) -> dict[str, Any]:
        """The coefficients wait for the estimator, because a classifier's are yet to be scaled."""
        penalty = self.path[self.best].penalty
        return {
            "objective_": self.objective,
            "lower_bound_": self.lower_bound,
            "gamma_": penalty.a,
            "eps_": penalty.b,
            "best_index_": self.best,
            "path_": path_table(self.path),
        }


def require_room(n_rows: int, n_columns: int, n_folds: int, table_bytes: int = 0) -> None:
    squares = 8 * min(n_rows, n_columns) ** 2
    n_matrices = N_MATRICES + (n_folds if n_columns <= n_rows else 0)
    task = f"A table of {n_rows:,} rows and {n_columns:,} columns"
    require_memory(table_bytes + n_matrices * squares, task, "Use fewer rows or fewer columns.")


@single_threaded_blas()
def tune_linear(training: Training, settings: LinearSettings) -> TunedLinear:
    folds = training.folds or stratified_folds(training.rows.T, N_FOLDS)
    n_rows, n_features = training.rows.X.shape
    require_room(n_rows, n_features, len(folds))
    path = _ColumnPath(training._replace(folds=folds))
    points: list[PathPoint[LinearFit]] = []
    with progress("Penalties", None, settings.verbose) as advance:
        for b in path.ridges():
            points += while_improving(path.follow(b, settings.max_active), SCHEDULE, advance)
    best = sparsest_point(points)
    kept, objective, bound = path.finished(points[best])
    points[best] = kept

    rows = training.rows
    maps = [
        _link(fit, rows, chosen, kept.penalty, settings.coding)
        for fit, chosen in zip(kept.fits, path.samples, strict=True)
    ]
    whole, *in_folds = [fit.mapped(*link) for fit, link in zip(kept.fits, maps, strict=True)]
    importances = np.zeros(n_features)
    importances[whole.nodes] = norms(whole.weights) * training.scaling.scale[whole.nodes]
    mixing, _ = maps[0]
    return TunedLinear(
        whole,
        points,
        best,
        mixing,
        path.held_out(in_folds),
        importances,
        loss_for(settings.coding).imagined_rows,
        objective,
        bound,
    )


def _link(
    fit: LinearFit, rows: Rows, chosen: Indices, penalty: Penalty, coding: LabelCoding | None
) -> tuple[Floats, Floats]:
    """The matrix and the shift from the least-squares outputs to the model's.

    They change only the scores of three classes or more, to those of the linear discriminant.
    """
    matrix = np.eye(rows.n_outputs)
    shift = np.zeros(rows.n_outputs)
    if coding is None:
        return matrix, shift
    features = rows.X[np.ix_(chosen, fit.nodes)]
    for scores in np.split(np.arange(rows.n_outputs), np.cumsum(coding.widths)[:-1]):
        if len(scores) > 2:
            targets = rows.T[np.ix_(chosen, scores)]
            moments = Moments.of(np.hstack([targets, features]), rows.sample_weight[chosen])
            discriminant = discriminant_from(fit.weights[:, scores], moments, penalty)
            matrix[np.ix_(scores, scores)] = discriminant[:-1]
            shift[scores] = discriminant[-1]
    return matrix, shift


class _ColumnPath:
    """One design for all rows and one for each fold, which serve every penalty."""

    def __init__(self, training: Training) -> None:
        rows, scaling, folds = training
        assert folds is not None
        self._rows = rows
        self._folds = folds
        self._factors = factors_of(scaling)
        self.samples = [np.arange(len(rows.X)), *(fold.train for fold in folds)]
        self._designs = [centred_design(rows, chosen, scaling) for chosen in self.samples]
        self._whole = self._designs[0].design

    def ridges(self) -> list[float]:
        squares = self._whole.squared_norms
        typical = float(np.median(squares[squares > 0])) if squares.any() else 1.0
        return [share * typical / 2 for share in RIDGES]

    def follow(self, b: float, max_active: int) -> Iterator[PathPoint[LinearFit]]:
        searches = [WorkingSetSearch(each.design) for each in self._designs]
        whole = self._whole
        top = largest_penalty(norms(whole.linear.T), whole.squared_norms + 2 * b)
        for penalty in SCHEDULE.penalties(top, b):
            fits = []
            for search, design in zip(searches, self._designs, strict=True):
                search.descend(penalty, max_active)
                fits.append(self._fit(design, search.nodes, search.coef[search.nodes]))
            yield PathPoint(penalty, self._error(fits[1:]), fits)
            # More columns than rows are no longer a few, and each further step costs more.
            if len(fits[0].nodes) >= len(self._rows.X):
                return

    def _fit(self, design: CentredDesign, nodes: Indices, coef: Floats) -> LinearFit:
        weights = coef * self._factors[nodes, None]
        return LinearFit(nodes, weights, design.target_mean - design.feature_mean[nodes] @ weights)

    def held_out(self, fold_fits: list[LinearFit]) -> HeldOut:
        outputs = [
            self._rows.X[np.ix_(fold.test, fit.nodes)] @ fit.weights + fit.intercept
            for fit, fold in zip(fold_fits, self._folds, strict=True)
        ]
        return HeldOut(tested_rows(self._folds), np.concatenate(outputs))

    def _error(self, fold_fits: list[LinearFit]) -> float:
        tested, outputs = self.held_out(fold_fits)
        residuals = self._rows.T[tested] - outputs
        return float(mean_squared_errors(residuals, self._rows.sample_weight[tested]))

    def finished(self, point: PathPoint[LinearFit]) -> tuple[PathPoint[LinearFit], float, float]:
        """Solve the fit on all rows to its last digits. Also return its objective and the bound."""
        nodes, weights, _ = point.fits[0]
        coef = np.zeros((self._whole.n_nodes, self._whole.n_outputs))
        if len(nodes):
            search = RowSearch(self._whole.restricted_to(nodes))
            start = weights / self._factors[nodes, None]
            coef[nodes], *_ = search.descend(start, point.penalty, TOL, MAX_ITER, len(nodes))
        nodes = np.flatnonzero(coef.any(axis=1))
        fit = self._fit(self._designs[0], nodes, coef[nodes])
        objective, bound = certify(self._whole, coef, point.penalty)
        return PathPoint(point.penalty, point.error, [fit, *point.fits[1:]]), objective, bound
