"""What the self-tuning estimators share: the first and last steps of a fit, and `novelty`."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from lsmachines._columns.encoding import encode_training, learn_encoding
from lsmachines._estimator.domain import Domain, learn_domain, least_novelty, novelty
from lsmachines._estimator.duplicates import merge_copies
from lsmachines._estimator.folds import given_folds
from lsmachines._estimator.row_order import order_by_content
from lsmachines._estimator.table_input import TableEstimator, column_shares, feature_scaling
from lsmachines._estimator.training_data import output_shape
from lsmachines._estimator.tuning import CheckedTable, EncodedTable, Training, TunedModel, Tuner
from lsmachines._estimator.unfamiliar import CLEARLY, warn_of_unfamiliar_rows
from lsmachines._numeric.typing import Floats, Indices


class SelfTuningEstimator(TableEstimator):
    # With metadata routing, groups reach `fit` unasked, as they reach a group splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    cv: Any
    scale: Any
    feature_importances_: Floats | None = None  # an ELM from release 0.1.0 has none
    # A model from release 0.1.0 or 0.2.0 has neither of these.
    _domain: Domain | None = None
    _target_name: str | None = None

    @abstractmethod
    def _tuner(self) -> Tuner:
        """The family's tuning function, with this estimator's parameters filled in."""

    @abstractmethod
    def _calibrated(self, outputs: Floats) -> Floats:
        """From the model's outputs to a classifier's scores, or to a regressor's predictions."""

    def _check(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> CheckedTable:
        """As scikit-learn asks, this also notes the columns' names and the classes."""
        # With the target's name, `lsmachines predict` can score a file that holds it.
        name = getattr(y, "name", None)
        self._target_name = str(name) if isinstance(name, str) else None
        data, kinds = self._read_training(X, y, sample_weight)
        rows, weighted = self._coded(data)
        if len(weighted) < 2:
            raise ValueError("Holding rows out needs at least 2 of them, got n_samples=1.")

        rows, originals = merge_copies(rows)
        kept = weighted[originals]
        copies = np.delete(weighted, originals)
        order = order_by_content(rows)
        rows = rows.take(order)
        kept = kept[order]
        folds = given_folds(self.cv, groups, data, kept, copies, is_classifier(self))
        shape = output_shape(data.y.shape, self.label_coding_)
        return CheckedTable(rows, kept, kinds, folds, shape, is_classifier(self))

    def _encode(self, table: CheckedTable) -> EncodedTable:
        columns = learn_encoding(table.kinds, table.rows)
        features = encode_training(table.rows, columns, table.folds)
        rows = table.rows._replace(X=features.X)
        scaling = feature_scaling(features, rows, self.scale, len(columns))
        training = Training(rows, scaling, table.folds)
        return EncodedTable(
            training, table.positions, columns, features, table.output_shape, table.has_classes
        )

    def _watched_features(self, model: TunedModel, table: EncodedTable) -> Indices:
        """Those on which a row's novelty and the width of its interval may depend."""
        return np.arange(table.features.X.shape[1])

    def _store(self, model: TunedModel, table: EncodedTable) -> None:
        sample_weight = table.training.rows.sample_weight
        self.columns_ = table.columns
        self.feature_importances_ = column_shares(
            model.importances, table.features, sample_weight, len(table.columns)
        )
        self._domain = learn_domain(table, self._watched_features(model, table))
        self._set_fitted(model.attributes(table))

    def novelty(self, X: ArrayLike) -> Floats:
        """Say how unlike the training rows each row is. See :ref:`novelty`.

        A row scores high if a value is out of its column's range, or if its values are ordinary
        one by one but were never seen together. The target plays no part in that.

        Returns
        -------
        ndarray of shape (n_rows,)
            Above 1 for about 1% of rows that are like the training rows.

        Raises
        ------
        ValueError
            If the model was fitted by a release before 0.3.0, which did not learn this.
        """
        cells = self._new_cells(X)
        if self._domain is None:
            raise ValueError(
                "This model comes from an earlier release, which did not learn where its training "
                "rows lie. Fit it again before calling novelty."
            )
        return np.maximum(novelty(self._features(cells), self._domain), self._least_novelty(cells))

    def _least_novelty(self, cells: Floats) -> Floats:
        if self._domain is None or self.columns_ is None:
            return np.zeros(len(cells))
        return least_novelty(cells, self.columns_, self._domain)

    def _check_novelty(self, features: Floats, exact_above: float = CLEARLY) -> Floats:
        """Warn of rows that are clearly unfamiliar. To an earlier release's model, none is."""
        if self._domain is None:
            return np.zeros(len(features))
        novelties = novelty(features, self._domain, exact_above)
        warn_of_unfamiliar_rows(novelties, self._domain)
        return novelties
