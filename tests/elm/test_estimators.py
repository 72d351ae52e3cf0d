import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from lsmachines import ELMRegressor
from lsmachines.elm.hidden import HiddenLayer
from lsmachines.elm.solvers import fast
from problems import table

X, y = make_friedman1(150, n_features=5, noise=0.5, random_state=0)
ACTIVATIONS = {"sigmoid": expit, "tanh": np.tanh, "relu": lambda z: z.clip(0)}


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_gamma_zero_is_scikit_learns_ridge_on_the_layer(activation, fit_intercept):
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = ELMRegressor(n_hidden=60, gamma=0, lam=2, eps=0.1, activation=activation)
    model.set_params(fit_intercept=fit_intercept, random_state=0).fit(X, y, sample_weight=weights)
    scaled = StandardScaler().fit(X, sample_weight=weights).transform(X)
    H = ACTIVATIONS[activation](scaled @ model.hidden_weights_.T + model.hidden_biases_)
    ridge = Ridge(0.4, fit_intercept=fit_intercept).fit(H, y, sample_weight=weights)
    np.testing.assert_allclose(model.predict(X), ridge.predict(H), rtol=1e-8)


def test_a_wider_layer_begins_with_the_narrower_one():
    narrow, wide = (ELMRegressor(n_hidden=n, random_state=3).fit(X, y) for n in (20, 50))
    np.testing.assert_array_equal(wide.hidden_weights_[:20], narrow.hidden_weights_)
    np.testing.assert_array_equal(wide.hidden_biases_[:20], narrow.hidden_biases_)


def test_predicting_never_touches_a_pruned_node():
    model = ELMRegressor(random_state=0).fit(X, y)
    expected = model.predict(X)
    assert 0 < model.n_active_ == np.count_nonzero(model.readout_) < 250
    model.hidden_weights_[model.readout_ == 0] = np.nan
    np.testing.assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("penalty", ["l0.5", "l1"])
def test_the_default_does_not_depend_on_the_targets_units(penalty):
    model = ELMRegressor(penalty=penalty, random_state=0)
    plain, objective = model.fit(X, y).predict(X), model.objective_
    model.fit(X, np.column_stack([1e-6 * y, 1e6 * y + 7]))
    np.testing.assert_allclose(model.predict(X), np.column_stack([1e-6 * plain, 1e6 * plain + 7]))
    assert model.objective_ == pytest.approx(1e12 * objective)


def test_reports_the_objective_that_it_documents():
    model = ELMRegressor(lam=2, gamma=0.3, eps=0.1, random_state=0).fit(X, y)
    penalty = 2 * (0.3 * np.sqrt(abs(model.readout_)).sum() + 0.1 * np.sum(model.readout_**2))
    assert model.objective_ == pytest.approx(np.sum((model.predict(X) - y) ** 2) / 2 + penalty)
    assert 0.95 * model.objective_ < model.lower_bound_ <= model.objective_


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_hidden", 0),
        ("n_hidden", 2.5),
        ("penalty", "l0"),
        ("lam", -1),
        ("gamma", "large"),
        ("eps", np.inf),
        ("activation", "sine"),
        ("weight_scale", 0),
        ("scale", "no"),
        ("fit_intercept", None),
        ("solver", "admm"),
        ("tol", -1),
        ("max_iter", 0),
        ("random_state", "seed"),
    ],
)
def test_names_a_bad_parameter(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        ELMRegressor(**{name: value}).fit(X, y)


def test_the_compiled_sigmoid_matches_scipys():
    values = np.concatenate([np.linspace(-40, 40, 100_001), [-1e300, -710, 710, 1e300]])
    H = HiddenLayer(np.ones((1, 1)), np.zeros(1), "sigmoid")(values[:, None])
    np.testing.assert_allclose(H[:, 0], expit(values), rtol=2e-14, atol=1e-300)


def test_a_large_support_is_thinned_to_what_the_search_finds(monkeypatch):
    X, Y, _, _ = table(2000)
    options = {"n_hidden": 120, "gamma": 0.002, "weight_scale": 3, "random_state": 0}
    searched = ELMRegressor(**options).fit(X, Y)
    monkeypatch.setattr(fast, "LARGE_SUPPORT", 20)
    monkeypatch.setattr(fast, "_search", None)
    thinned = ELMRegressor(**options).fit(X, Y)
    grown = ELMRegressor(**options | {"n_hidden": 100}, warm_start=True).fit(X, Y)
    for model in (thinned, grown.set_params(n_hidden=120).fit(X, Y)):
        assert model.objective_ == pytest.approx(searched.objective_, rel=1e-3)
        assert model.lower_bound_ <= searched.objective_
        assert np.count_nonzero(model.readout_) < 240
