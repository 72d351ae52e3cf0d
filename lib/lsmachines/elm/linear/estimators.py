"""The sparse linear models as scikit-learn estimators. `tuning.py` does their work."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse

from lsmachines._estimator.calibration import Calibration
from lsmachines._estimator.classifier import SelfTuningClassifier
from lsmachines._estimator.regressor import SelfTuningRegressor
from lsmachines._estimator.self_tuning import SelfTuningEstimator
from lsmachines._estimator.tuning import CheckedTable, EncodedTable, TunedModel, Tuner
from lsmachines._numeric.checks import check_count, check_seed
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.linear.terms import column_coefficients, with_terms
from lsmachines.elm.linear.tuning import (
    LinearFit,
    LinearSettings,
    TunedLinear,
    require_room,
    tune_linear,
)
from lsmachines.elm.tuning import N_FOLDS

# A fit holds the table once more, in another order, and briefly a second time if rows repeat.
N_COPIES = 2


class BaseSparseLinearCV(SelfTuningEstimator):
    max_active: int | None
    verbose: bool
    random_state: Any
    path_: dict[str, Any]
    coef_: Floats
    intercept_: Any
    # The features in use, and their weights in the shape of the outputs.
    _nodes: Indices
    _weights: Floats

    def _check(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> CheckedTable:
        # Before anything reads the cells, which in a huge table takes long.
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) == 2 and not issparse(X):
            n_rows, n_columns = shape
            require_room(n_rows, n_columns, N_FOLDS, N_COPIES * 8 * n_rows * n_columns)
        return super()._check(X, y, sample_weight, groups)

    def _tuner(self) -> Tuner:
        check_seed(self.random_state)
        no_limit = np.iinfo(np.int32).max
        max_active = no_limit if self.max_active is None else self.max_active
        settings = LinearSettings(
            check_count("max_active", max_active), self.label_coding_, self.verbose
        )
        return Tuner(partial(tune_linear, settings=settings), keeps_scale=True)

    def _watched_features(self, model: TunedModel, table: EncodedTable) -> Indices:
        assert isinstance(model, TunedLinear)
        return model.fit.nodes

    def _store_weights(
        self, model: TunedModel, table: EncodedTable, slopes: Floats, offsets: Floats
    ) -> None:
        """Of the model whose outputs are `slopes` times this one's, plus `offsets`."""
        assert isinstance(model, TunedLinear)
        fit = model.fit.mapped(np.diag(slopes), offsets)

        def coefficients(each: LinearFit) -> Floats:
            return column_coefficients(each, table.features, table.columns)

        mixing = model.mixing * slopes
        on_path = [coefficients(point.fits[0].mapped(mixing, offsets)) for point in model.path]
        # As in scikit-learn, only a regressor of one target has no axis for the outputs.
        shape = (len(slopes),) if table.has_classes else table.output_shape
        self.coef_ = coefficients(fit).reshape(*shape, -1)
        self.intercept_ = fit.intercept.reshape(shape)[()]
        self.path_["coef"] = np.reshape(on_path, (len(on_path), *self.coef_.shape))
        self.columns_ = with_terms(table.columns, fit, table.features)
        self.n_active_ = len(fit.nodes)
        self._nodes = fit.nodes
        self._weights = fit.weights.reshape(len(fit.nodes), *table.output_shape)
        if not self.n_active_:
            self.feature_importances_ = np.zeros(len(table.columns))

    def _outputs(self, X: Floats) -> Floats:
        intercept = np.reshape(self.intercept_, self._weights.shape[1:])
        return X[:, self._nodes] @ self._weights + intercept


class SparseLinearRegressorCV(SelfTuningRegressor, BaseSparseLinearCV):
    """A linear regression that chooses a few of the columns, and tunes itself.

    It minimises ½‖Hβ + intercept − y‖² + Σⱼ (gamma·√‖βⱼ‖ + eps·‖βⱼ‖²), where H holds the scaled
    columns. Several outputs share one choice of columns. For a weak and for a strong eps, a
    regularisation path lowers gamma from the value that leaves no column. The model kept has the
    fewest columns among those within 2% of the least held-out squared error.

    See :doc:`/notebooks/guides/choose_columns`.

    Parameters
    ----------
    max_active : int, optional
        The most features that the model may use. A column of numbers is one feature, and each level
        of a category is one.
    cv : int, splitter or iterable of (train, test), optional
        Which rows are held out. By default, five stratified folds. That leaks between rows that
        belong together, so give grouped rows `groups` in `fit`, and time-ordered rows a
        ``TimeSeriesSplit``.
    scale : bool or (mean, spread), default=True
        Whether to standardise the columns, so that the penalty ignores their units. A pair of
        arrays gives what to subtract from them and what to divide them by.
    robust : bool, default=False
        Whether to give little or no weight to rows whose target is far from its held-out
        prediction: see :ref:`robust`.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState or None, default=None
        Has no effect, for nothing in the fit is random. The other estimators take it too.

    Attributes
    ----------
    coef_ : ndarray of shape (n_columns,) or (n_outputs, n_columns)
        The slope along each column, in the column's own units, and 0 if it is not used. A category
        or a date that is used has no single slope, and gets NaN.
    intercept_ : float or ndarray
        For a table of numbers without gaps, the prediction is ``X @ coef_.T + intercept_``.
    columns_ : list of dict
        Each column's "name" and "kind", and what was learnt of it: see :doc:`/book/tables`. One
        that is used has "terms", which lists for each of its features the outputs' weights.
    feature_importances_ : ndarray of shape (n_columns,)
        The size of the slope along each scaled column, as shares of 1. All are 0 if none is used.
    n_active_ : int
        The number of features in use.
    gamma_, eps_ : float
        The penalties chosen.
    path_ : dict of ndarray
        For each point of the two paths: "gamma", "eps", "n_active", the held-out mean squared
        "error", and "coef", which is what `coef_` would be there.
    best_index_ : int
        The point that was kept.
    objective_, lower_bound_ : float
        The objective reached, and a proven lower bound on its global minimum. With the weak eps
        it is hardly above the loss of least squares on all columns, which on a wide table is 0. It
        ignores `max_active`.
    held_out_residuals_, held_out_weights_, held_out_rows_, n_held_out_, interval_models_
        What `predict_interval` rests on, as in :class:`ELMRegressorCV`.

    Notes
    -----
    A chosen column predicts the target. It need not cause it, and a column like it might have done
    as well. The coefficients have no standard errors, which would have to allow for the choice.

    `novelty` looks only at the columns in use, for no other can change a prediction. New rows must
    still have all the columns. So that `coef_` keeps its meaning, a skewed target is never
    transformed, a prediction may be negative, and a wild cell is taken as it stands.

    Examples
    --------
    >>> import numpy as np
    >>> from lsmachines import SparseLinearRegressorCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 500))
    >>> y = 3 * X[:, 7] - 2 * X[:, 40] + rng.normal(0, 0.1, size=100)
    >>> model = SparseLinearRegressorCV().fit(X, y)
    >>> np.flatnonzero(model.coef_), model.coef_[[7, 40]].round(1)
    (array([ 7, 40]), array([ 3., -2.]))
    """

    def __init__(
        self,
        *,
        max_active: int | None = None,
        cv: Any = None,
        scale: Any = True,
        robust: bool = False,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.max_active = max_active
        self.cv = cv
        self.scale = scale
        self.robust = robust
        self.verbose = verbose
        self.random_state = random_state

    def _store(self, model: TunedModel, table: EncodedTable) -> None:
        super()._store(model, table)
        n_outputs = table.training.rows.n_outputs
        self._store_weights(model, table, np.ones(n_outputs), np.zeros(n_outputs))


class SparseLinearClassifierCV(SelfTuningClassifier, BaseSparseLinearCV):
    """A linear classifier that chooses a few of the columns, and tunes itself.

    It is :class:`SparseLinearRegressorCV` on targets that code each class as +1 against −1. Three
    classes or more share one choice of columns, and get the linear discriminant on them. The scores
    are then scaled on held-out rows, so that they give probabilities.

    See :doc:`/notebooks/guides/choose_columns`.

    Parameters
    ----------
    max_active : int, optional
        The most features that the model may use. A column of numbers is one feature, and each level
        of a category is one.
    cv : int, splitter or iterable of (train, test), optional
        Which rows are held out. By default, five stratified folds. That leaks between rows that
        belong together, so give grouped rows `groups` in `fit`, and time-ordered rows a
        ``TimeSeriesSplit``.
    scale : bool or (mean, spread), default=True
        Whether to standardise the columns, so that the penalty ignores their units. A pair of
        arrays gives what to subtract from them and what to divide them by.
    class_weight : dict, list of dicts, "balanced" or None, default=None
        Multiplies each row's weight by its class's; a list has one dict for each output.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState or None, default=None
        Has no effect, for nothing in the fit is random. The other estimators take it too.

    Attributes
    ----------
    classes_ : ndarray, or a list of them if y has several columns
    coef_ : ndarray of shape (1, n_columns) for two classes, or else (n_classes, n_columns)
        The slope of the log-odds along each column, in the column's own units, and 0 if it is not
        used. A category or a date that is used has no single slope, and gets NaN.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        For a table of numbers without gaps, `decision_function` is ``X @ coef_.T + intercept_``.
    path_ : dict of ndarray
        As for the regressor. Each point's "coef" is scaled as the kept point's was.
    columns_, feature_importances_, n_active_, gamma_, eps_, best_index_, objective_, lower_bound_
        As for the regressor. The last two refer to the targets of ±1.

    Notes
    -----
    The regressor's notes on the chosen columns, on `novelty` and on wild cells hold here too.

    Examples
    --------
    >>> from lsmachines import SparseLinearClassifierCV, load_dataset
    >>> cells = load_dataset("breast_cancer")
    >>> model = SparseLinearClassifierCV(max_active=3).fit(cells.data[::2], cells.target[::2])
    >>> model.score(cells.data[1::2], cells.target[1::2]) > 0.93, model.n_active_
    (True, 3)
    """

    def __init__(
        self,
        *,
        max_active: int | None = None,
        cv: Any = None,
        scale: Any = True,
        class_weight: Any = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.max_active = max_active
        self.cv = cv
        self.scale = scale
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state

    def _store_calibration(
        self, calibration: Calibration, model: TunedModel, table: EncodedTable
    ) -> None:
        self._store_weights(model, table, calibration.slopes, calibration.offsets)

    def _calibrated(self, outputs: Floats) -> Floats:
        return outputs
