"""Tune an ELM, from scaled columns to a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lsmachines._estimator.folds import stratified_folds
from lsmachines._estimator.tuning import EncodedTable, Training
from lsmachines._numeric.checks import check_seed
from lsmachines._numeric.memory import require_memory
from lsmachines._numeric.ridge_path import feature_path, mean_squared_errors
from lsmachines._numeric.rows import Fold, HeldOut, Rows
from lsmachines._numeric.threads import available_threads, map_in_threads
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.fitting.updating import KeptSums
from lsmachines.elm.hidden import HiddenLayer, auto_scale
from lsmachines.elm.learnt.discriminant import with_discriminant
from lsmachines.elm.learnt.losses import Loss
from lsmachines.elm.learnt.tuning import Learning, tune_sampled, tune_trained
from lsmachines.elm.path import PrunedNetwork, RegularisationPath, path_table
from lsmachines.elm.seeds import Seeds, next_draw
from lsmachines.elm.skewed import skewed_columns, step_nodes, with_steps

N_FOLDS = 5
# In multiples of weight_scale="auto".
SCALE_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
# In multiples of the mean weight of a row.
RIDGES = np.logspace(-7, 4, 23)
# Fewer nodes need larger coefficients, and so less ridge than the whole layer does.
RIDGE_FRACTIONS = (1 / 10, 1 / 100)
# The columns' importances are measured on about so many rows.
SLOPE_ROWS = 1000


class ELMSettings(NamedTuple):
    """The estimator's parameters, and the loss that a layer would be learnt on."""

    n_nodes: int
    max_active: int
    hidden: str
    activation: str
    loss: Loss
    random_state: Any
    verbose: object


@dataclass(frozen=True)
class TunedELM:
    """A `TunedModel`, and the rows that it was fitted to."""

    pruned: PrunedNetwork
    rows: Rows
    # Only a random layer has these two, and only a learnt one the next two.
    weight_scale: float | None = None
    seeds: Seeds = ()
    discriminant: Floats | None = None
    imagined_rows: float = 1.0

    @property
    def held_out(self) -> HeldOut:
        return self.pruned.held_out

    @property
    def importances(self) -> Floats:
        X = self.rows.X
        return self.pruned.network.slopes(X[:: len(X) // SLOPE_ROWS + 1])

    def outputs(self, X: Floats) -> Floats:
        return with_discriminant(self.pruned.network, self.discriminant).predict(X)

    def attributes(self, table: EncodedTable) -> dict[str, Any]:
        pruned = self.pruned
        # If synthetic rows swelled the sums, a later row must still count as much as a real one.
        row_weight = self.rows.sample_weight.sum() / table.training.rows.sample_weight.sum()
        sums = KeptSums.of(pruned.network, self.rows)
        attributes = {
            **pruned.network.attributes(table.output_shape),
            "objective_": pruned.objective,
            "lower_bound_": pruned.lower_bound,
            "weight_scale_": self.weight_scale,
            "gamma_": pruned.penalty.a,
            "eps_": pruned.penalty.b,
            "best_index_": pruned.best,
            "path_": path_table(pruned.path),
            "sums_": replace(sums, row_weight=float(row_weight)),
            "_seeds": self.seeds,
        }
        if table.has_classes:
            attributes["discriminant_"] = self.discriminant
        return attributes


def tune_elm(training: Training, settings: ELMSettings) -> TunedELM:
    folds = training.folds or stratified_folds(training.rows.T, N_FOLDS)
    n_nodes = settings.n_nodes
    n_matrices = 8 + 2 * len(folds)
    require_memory(8 * n_matrices * n_nodes**2, f"Tuning {n_nodes:,} nodes", "Lower n_hidden.")
    if settings.hidden == "random":
        return _tune_random(training, folds, settings)
    return _tune_learnt(training, folds, settings)


def _tune_random(training: Training, folds: list[Fold], settings: ELMSettings) -> TunedELM:
    rows, scaling, given_folds = training
    seeds = next_draw(settings.random_state)
    scaled_rows = rows._replace(X=scaling(rows.X))
    layer, weight_scale, ridge = _random_layer(scaled_rows, given_folds, settings)

    path = RegularisationPath([layer] * (1 + len(folds)), scaling, rows, folds)
    ridges = [fraction * ridge / 2 for fraction in RIDGE_FRACTIONS]  # the objective halves its loss
    pruned = path.tuned(ridges, settings.max_active, settings.verbose)
    return TunedELM(pruned, rows, weight_scale=weight_scale, seeds=seeds)


def _random_layer(
    rows: Rows, folds: list[Fold] | None, settings: ELMSettings
) -> tuple[HiddenLayer, float, float]:
    """The layer that is best with all its nodes on these scaled rows, its scale and its ridge."""
    n_columns = rows.X.shape[1]
    generator = check_seed(settings.random_state)
    unit_layer = HiddenLayer.draw(n_columns, settings.n_nodes, settings.activation, 1.0, generator)
    skewed = skewed_columns(rows.X, settings.n_nodes)
    steps = step_nodes(rows.X, skewed, settings.n_nodes, settings.activation)
    scales = [factor * auto_scale(settings.activation, n_columns) for factor in SCALE_FACTORS]
    ridges = RIDGES * rows.sample_weight.mean()

    # A wide table's layer is larger than the table, so each exists only while it is judged.
    def layer_at(scale: float) -> HiddenLayer:
        return with_steps(unit_layer.scaled(scale), skewed, steps)

    def errors_at(scale: float) -> Floats:
        return _ridge_errors(layer_at(scale), rows, folds, ridges)

    n_threads = available_threads()
    table = np.array(
        map_in_threads(errors_at, scales, n_threads, "Weight scales", settings.verbose)
    )
    best_scale, best_ridge = np.unravel_index(table.argmin(), table.shape)
    scale = scales[best_scale]
    return layer_at(scale), scale, float(ridges[best_ridge])


def _ridge_errors(
    layer: HiddenLayer, rows: Rows, folds: list[Fold] | None, ridges: Floats
) -> Floats:
    """The held-out error with all nodes, for each ridge; by default by leave-one-out."""
    X, T, sample_weight = rows
    splits: Sequence[tuple[Indices | None, Indices]] = folds or [(None, np.arange(len(X)))]
    tested = np.concatenate([test for _, test in splits])

    def nodes(which: Indices) -> Floats:
        return layer(X[which])

    paths = [feature_path(nodes, T, sample_weight, ridges, *split) for split in splits]
    residuals = np.concatenate(paths, axis=1) - T[tested]
    return mean_squared_errors(residuals, sample_weight[tested])


def _tune_learnt(training: Training, folds: list[Fold], settings: ELMSettings) -> TunedELM:
    rows = training.rows
    loss = settings.loss
    learning = Learning(rows, training.scaling, folds, loss)
    seed = check_seed(settings.random_state).randint(2**31 - 1)
    sampled = tune_sampled(
        learning, settings.n_nodes, settings.activation, settings.max_active, seed, settings.verbose
    )
    pruned = sampled.pruned
    if settings.hidden == "trained":
        pruned = tune_trained(learning, sampled, settings.verbose)
    discriminant = loss.discriminant(pruned.network, rows, pruned.penalty)
    return TunedELM(pruned, rows, discriminant=discriminant, imagined_rows=loss.imagined_rows)
