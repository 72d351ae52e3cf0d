"""Cross-validation folds for the self-tuning estimators."""

from numbers import Integral
from typing import Any

import numpy as np

from lsmachines._estimator.training_data import TrainingData
from lsmachines._numeric.checks import check_complete
from lsmachines._numeric.rows import Fold
from lsmachines._numeric.typing import Floats, Indices

GROUP_FOLDS = 5


def stratified_folds(T: Floats, count: int) -> list[Fold]:
    """Sort the rows by target and give them to the folds in turn, so that each spans the range."""
    count = min(count, len(T))
    fold_of = np.argsort(np.lexsort(T.T)) % count
    return [Fold(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(count)]


def given_folds(
    cv: Any, groups: Any, data: TrainingData, kept: Indices, copies: Indices, is_classifier: bool
) -> list[Fold] | None:
    """The folds that `cv` and `groups` ask for, if any, numbered among the rows that are kept.

    A row in `copies` is not kept: it was merged into its original, and goes where that goes.
    """
    from sklearn.model_selection import GroupKFold, check_cv  # slow to import

    X, y, _ = data
    if groups is not None and np.shape(groups) != (len(X),):
        raise ValueError(f"groups must have shape ({len(X)},), got {np.shape(groups)}.")
    check_complete("groups", None if groups is None else list(groups))
    position = np.full(len(X), -1)
    position[kept] = np.arange(len(kept))
    if (cv is None or isinstance(cv, Integral)) and len(copies):
        # Only the caller's own splitter can depend on the rows' numbers.
        X, y, position = (np.delete(part, copies, axis=0) for part in (X, y, position))
        groups = None if groups is None else np.delete(np.asarray(groups), copies)
    if groups is not None and (cv is None or isinstance(cv, Integral)):
        cv = GroupKFold(min(GROUP_FOLDS, max(len(np.unique(groups)), 2)) if cv is None else cv)
    if cv is None:
        return None
    folds = []
    for pair in check_cv(cv, y, classifier=is_classifier).split(X, y, groups):
        try:
            train, test = (position[np.asarray(rows)] for rows in pair)
        except IndexError as error:
            raise ValueError(f"cv must give row numbers below {len(X)}: {error}") from error
        train, test = train[train >= 0], test[test >= 0]
        if np.intersect1d(train, test).size:
            raise ValueError("cv has a fold that trains on some of its own test rows.")
        if len(train) and len(test):
            folds.append(Fold(train, test))
    if not folds:
        raise ValueError(
            "cv gives no fold with both training and test rows, once copied rows and those with "
            "no weight are left out."
        )
    return folds
