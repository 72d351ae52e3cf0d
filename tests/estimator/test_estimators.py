"""What all the estimators have in common."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lsmachines import (
    CoupledLSSVMClassifier,
    CoupledLSSVMClassifierCV,
    CoupledLSSVMRegressor,
    CoupledLSSVMRegressorCV,
    ELMClassifier,
    ELMClassifierCV,
    ELMRegressor,
    ELMRegressorCV,
    Gaussian,
    Polynomial,
    SparseLinearClassifierCV,
    SparseLinearRegressorCV,
    TwoDirectionalPCA,
)

# Few nodes keep the many fits of the checks quick.
REGRESSORS = [ELMRegressor, CoupledLSSVMRegressor]
REGRESSORS += [partial(ELMRegressorCV, n_hidden=25), CoupledLSSVMRegressorCV]
REGRESSORS += [SparseLinearRegressorCV]
CLASSIFIERS = [ELMClassifier, CoupledLSSVMClassifier]
CLASSIFIERS += [partial(ELMClassifierCV, n_hidden=25), CoupledLSSVMClassifierCV]
CLASSIFIERS += [SparseLinearClassifierCV]
X = np.random.default_rng(0).normal(size=(90, 3))
X[:, 0] += np.sign(X[:, 0])
SIDE = (X[:, 0] > 0).astype(int)


def with_checks(is_self_tuning):
    models = [cls() for cls in (*REGRESSORS, *CLASSIFIERS, TwoDirectionalPCA)]
    return parametrize_with_checks([m for m in models if hasattr(m, "cv") == is_self_tuning])


def run_check(estimator, check):
    if check.func.__name__.endswith("predict_proba") and not hasattr(estimator, "predict_proba"):
        # scikit-learn would skip this one. Only the self-tuning classifiers have probabilities.
        assert not hasattr(estimator, "cv")
    else:
        check(estimator)


@with_checks(is_self_tuning=False)
def test_scikit_learn_checks(estimator, check):
    run_check(estimator, check)


@parametrize_with_checks([ELMClassifierCV(n_hidden=8, cv=2)])
def test_scikit_learn_checks_of_one_small_self_tuning_model(estimator, check):
    run_check(estimator, check)


@pytest.mark.slow
@with_checks(is_self_tuning=True)
def test_scikit_learn_checks_of_the_self_tuning_models(estimator, check):
    run_check(estimator, check)


@pytest.mark.parametrize("cls", CLASSIFIERS)
@pytest.mark.parametrize("labels", [(-1, 1), (0, 3), ("cat", "dog"), (False, True)])
def test_the_same_labels_come_back(cls, labels):
    y = np.array(labels)[SIDE]
    predicted = cls(random_state=0).fit(X, y).predict(X)
    np.testing.assert_array_equal(predicted, y, strict=True)


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_several_outputs_with_their_own_classes(cls):
    y = np.column_stack(
        [np.array(["a", "b"])[SIDE], np.array(["x", "y", "z"])[SIDE + (X[:, 0] > 2)]]
    )
    model = cls(random_state=0).fit(X, y)
    assert model.decision_function(X).shape == (90, 4)
    assert np.mean(model.predict(X) == y) > 0.95


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_class_weights_are_sample_weights(cls):
    y = (X[:, 1] > 0.8).astype(int)
    balanced = cls(class_weight="balanced", random_state=0).fit(X, y)
    weighted = cls(random_state=0).fit(X, y, sample_weight=45 / np.bincount(y)[y])
    np.testing.assert_allclose(
        balanced.decision_function(X), weighted.decision_function(X), atol=1e-7
    )
    with pytest.raises(ValueError, match="class_weight"):
        cls(class_weight={0: -1, 1: 1}).fit(X, y)


@pytest.mark.parametrize("cls", REGRESSORS)
def test_a_constant_target_is_predicted_everywhere(cls):
    model = cls(random_state=0).fit([[0], [1], [2]], [1000, 1000, 1000])
    np.testing.assert_allclose(model.predict([[1], [50]]), 1000)


@pytest.mark.parametrize("cls", REGRESSORS[:2])
def test_a_singular_system_without_a_ridge(cls):
    model = cls(lam=0, random_state=0).fit([[0], [0], [1]], [0, 2, 5])
    np.testing.assert_allclose(model.predict([[0], [1]]), [1, 5], atol=1e-3)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (
            ELMRegressor(n_hidden=40),
            {"model__penalty": ["l0.5", "l1"], "model__lam": [0, 0.1, 1e4]},
        ),
        (
            CoupledLSSVMRegressor(),
            {"model__kernels": [[Gaussian(0.01)], [Polynomial(1, 1, 2)]], "model__lam": [0, 1]},
        ),
    ],
)
def test_penalties_and_kernels_can_be_searched_in_a_pipeline(model, grid):
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model.set_params(random_state=0))])
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, X[:, 0] + X[:, 1])
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.score(X, X[:, 0] + X[:, 1]) > 0.95


@pytest.mark.parametrize("cls", CLASSIFIERS)
def test_data_frames(cls):
    frame, y = pd.DataFrame(X, columns=list("abc")), pd.Series(SIDE).map({0: "no", 1: "yes"})
    model = cls(random_state=0).fit(frame, y.astype("category"))
    assert model.score(frame, y) == 1
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize("cls", REGRESSORS + CLASSIFIERS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(X > 2, np.inf, X)}, "X contains infinity"),
        ({"X": 1e200 * X}, "X holds a value"),
        ({"X": X[:0], "y": SIDE[:0]}, "0 sample"),
        ({"y": np.where(SIDE, np.nan, 1)}, "y contains NaN"),
        ({"y": np.array([None, *SIDE[1:]])}, "^y "),
        ({"y": SIDE[1:]}, "inconsistent numbers of samples"),
        ({"sample_weight": -SIDE}, "sample_weight must not be negative"),
        ({"sample_weight": 0 * SIDE}, "sample_weight is zero"),
    ],
)
def test_a_refused_fit_names_the_cause_and_keeps_the_model(cls, change, message):
    model = cls(random_state=0).fit(X[:, :2], SIDE)
    expected = model.predict(X[:, :2])
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": X, "y": SIDE} | change)
    np.testing.assert_array_equal(model.predict(X[:, :2]), expected)


@pytest.mark.parametrize("cls", REGRESSORS[:2] + CLASSIFIERS[:2])
def test_only_the_self_tuning_estimators_take_gaps(cls):
    with pytest.raises(ValueError, match="X contains NaN"):
        cls().fit(np.where(X > 2, np.nan, X), SIDE)


@pytest.mark.parametrize("cls", REGRESSORS + CLASSIFIERS)
@pytest.mark.parametrize("dtype", ["string", "category", "Int64", "boolean", "object"])
def test_a_missing_label_of_any_pandas_type_is_named(cls, dtype):
    y = pd.Series(SIDE).astype(dtype)
    y[7] = pd.NA
    with pytest.raises(
        ValueError, match=r"^y has missing values: 1 in all, the first at position 7"
    ):
        cls().fit(X, y)


def test_so_is_one_in_a_list_a_batch_the_classes_or_the_groups():
    gap, labels = pd.Series(["a", pd.NA] * 45, dtype="string"), np.array(["a", "b"])[SIDE]
    for name, call in [
        ("y", lambda: ELMClassifier().fit(X, [np.nan, *labels[1:]])),
        ("y", lambda: ELMClassifier().partial_fit(X, gap, classes=["a", "b"])),
        ("classes", lambda: ELMClassifier().partial_fit(X, labels, classes=gap.unique())),
        ("groups", lambda: ELMClassifierCV().fit(X, labels, groups=gap)),
    ]:
        with pytest.raises(ValueError, match=f"^{name} has missing values"):
            call()


@pytest.mark.parametrize("cls", [ELMClassifier, CoupledLSSVMClassifierCV])
def test_a_subclass_that_overrides_the_scores_is_obeyed(cls):
    class Contrary(cls):
        def decision_function(self, X):
            return -super().decision_function(X)

    assert Contrary(random_state=0).fit(X, SIDE).score(X, SIDE) == 0


@pytest.mark.parametrize("cls", [REGRESSORS[0], REGRESSORS[2], ELMClassifier])
def test_the_hidden_activations_give_the_output(cls):
    model = cls(random_state=0).fit(3 * X + 5, SIDE)
    H, expected = model.hidden_activations(X), getattr(model, "decision_function", model.predict)(X)
    np.testing.assert_allclose(H @ model.readout_ + model.intercept_, expected, atol=1e-9)
