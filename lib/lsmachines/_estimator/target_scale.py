"""Tune a regressor on the target's own scale and on others, and keep the best."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lsmachines._columns.encoding import is_plain
from lsmachines._estimator import skew
from lsmachines._estimator.tuning import EncodedTable, Training, TunedModel, Tuner
from lsmachines._numeric.ridge_path import mean_squared_errors
from lsmachines._numeric.rows import HeldOut, Rows
from lsmachines._numeric.threads import map_anywhere
from lsmachines._numeric.typing import Floats

# Another scale is kept if it lowers the held-out mean squared error by this share.
MARGIN = 0.02
PILOT_ROWS = 3000


class ScaledModel(NamedTuple):
    """A regressor's model. `held_out` and `error` are in the target's own units."""

    model: TunedModel
    table: EncodedTable
    transform: skew.Transform | None
    held_out: HeldOut
    error: float

    def predict(self, X: Floats) -> Floats:
        return skew.to_own_units(self.model.outputs(X), self.transform)


def tune_on_best_scale(tuner: Tuner, table: EncodedTable) -> ScaledModel:
    """Go on to a stronger transform of the target for as long as the held-out error falls.

    For a table of numbers, programs compute the prediction from the fitted arrays alone, by a
    formula that has no transform in it. There a transformed model can serve only to be copied.
    """
    training = table.training
    needs_copy = is_plain(table.columns)
    mildest, *stronger = _scales_to_try(tuner, training, needs_copy)

    first = _tune_on(mildest, tuner, table)
    best = first
    for function in stronger:
        tried = _tune_on(function, tuner, table)
        if not tried.error < best.error:
            break
        best = tried

    enough = (1 - MARGIN) * first.error
    if needs_copy and best.error < enough:
        best = _distil(best, tuner)
    return best if best.error < enough else first


def _scales_to_try(tuner: Tuner, training: Training, needs_copy: bool) -> list[str]:
    functions = skew.functions_to_try(training.rows)
    if not functions or tuner.keeps_scale or (needs_copy and tuner.distillation is None):
        return [skew.OWN_SCALE]
    # The pilot knows nothing of the caller's folds, and they must have a say.
    if tuner.pilot is None or training.folds is not None:
        return [skew.OWN_SCALE, *functions]
    chosen = _choice_of_pilot(tuner.pilot, training, functions)
    if needs_copy and chosen != skew.OWN_SCALE:
        return [skew.OWN_SCALE, chosen]  # the copy may lose what the transform gained
    return [chosen]


def _choice_of_pilot(
    pilot: Callable[[Rows], HeldOut], training: Training, functions: list[str]
) -> str:
    """The scale on which the pilot errs least in the target's units, on a sample of the rows."""
    order = np.random.RandomState(0).permutation(len(training.rows.X))
    sample = training.rows.take(order[:PILOT_ROWS])
    sample = sample._replace(X=training.scaling(sample.X))
    scales = [skew.OWN_SCALE, *functions]
    tasks = [(skew.on_scale(sample, function),) for function in scales]
    errors = {}
    for function, held_out in zip(scales, map_anywhere(pilot, tasks, "", False), strict=True):
        transform = skew.learn_transform(function, sample, held_out)
        errors[function] = held_out_error(_in_own_units(held_out, transform), sample)
    errors[skew.OWN_SCALE] *= 1 - MARGIN
    return min(errors, key=errors.__getitem__)


def _tune_on(function: str, tuner: Tuner, table: EncodedTable) -> ScaledModel:
    rows = table.training.rows
    model = tuner.tune(table.training._replace(rows=skew.on_scale(rows, function)))
    transform = skew.learn_transform(function, rows, model.held_out)
    held_out = _in_own_units(model.held_out, transform)
    return ScaledModel(model, table, transform, held_out, held_out_error(held_out, rows))


def _distil(original: ScaledModel, tuner: Tuner) -> ScaledModel:
    """Fit a model without a transform to the original's predictions, on real and synthetic rows."""
    assert tuner.distillation is not None
    training = original.table.training
    rows = training.rows
    n_synthetic = tuner.distillation.n_rows
    X = np.vstack([rows.X, skew.synthetic_inputs(rows, n_synthetic)])
    T = original.predict(X)
    weights = np.pad(rows.sample_weight, (0, n_synthetic), "mean")
    # Without any noise the copy would grow large, to gain digits that do not matter.
    noise_size = tuner.distillation.noise * np.sqrt(original.error)
    noise = np.random.RandomState(0).normal(0, noise_size, T.shape)
    copy = tuner.tune(Training(Rows(X, T + noise, weights), training.scaling, folds=None))

    # In each row, the copy's own held-out error adds to that of the original.
    copying_errors = np.zeros_like(T)
    copying_errors[copy.held_out.test] = copy.held_out.outputs - T[copy.held_out.test]
    tested = original.held_out.test
    held_out = HeldOut(tested, original.held_out.outputs + copying_errors[tested])
    error = held_out_error(held_out, rows)
    return original._replace(model=copy, transform=None, held_out=held_out, error=error)


def _in_own_units(held_out: HeldOut, transform: skew.Transform | None) -> HeldOut:
    return held_out._replace(outputs=skew.to_own_units(held_out.outputs, transform))


def held_out_error(held_out: HeldOut, rows: Rows) -> float:
    residuals = rows.T[held_out.test] - held_out.outputs
    return float(mean_squared_errors(residuals, rows.sample_weight[held_out.test]))
