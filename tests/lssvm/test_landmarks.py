import tracemalloc

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge

import lsmachines as ls
from lsmachines._numeric import blocks
from lsmachines._numeric.rows import Rows
from lsmachines.lssvm.coupled import Settings
from lsmachines.lssvm.solvers.fast import solve_coupled
from problems import table

X, Y, LABELS, WEIGHTS = table(200)
Z = X - 50
KERNELS = [ls.Gaussian(1), ls.Polynomial(0.5, 1, 2), ls.Exponential(3, metric="cityblock")]


def test_with_every_row_a_landmark_it_is_the_exact_model(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8 * 200 * 30)
    problem = KERNELS, Rows(Z, Y, WEIGHTS + 0.5), Settings(lam=0.1, r=2, c=1.0)
    exact, exact_path = solve_coupled(*problem)
    approximate, path = solve_coupled(*problem, landmarks=Z)
    assert path[-1] == pytest.approx(exact_path[-1], rel=1e-6)
    np.testing.assert_allclose(approximate.predict(Z + 0.1), exact.predict(Z + 0.1), atol=1e-4)


def test_one_member_is_ridge_on_scikit_learns_nystroem_features():
    model = ls.CoupledLSSVMRegressor(
        kernels=KERNELS[:1], n_landmarks=30, scale=False, random_state=0
    )
    model.fit(Z, Y)
    features = Nystroem(gamma=0.5, n_components=30).fit(model.centres_).transform(Z)
    np.testing.assert_allclose(
        model.predict(Z), Ridge(0.1).fit(features, Y).predict(features), atol=1e-7
    )


@pytest.mark.parametrize("cls", [ls.CoupledLSSVMRegressor, ls.CoupledLSSVMRegressorCV])
def test_more_landmarks_come_closer_to_the_exact_model(cls):
    exact = cls().fit(X, Y[:, 0]).predict(X)
    models = [cls(n_landmarks=n, random_state=0).fit(X, Y[:, 0]) for n in (4, 20, 190, 200)]
    distances = [np.std(model.predict(X) - exact) for model in models]
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] == 0
    assert len(models[1].centres_) <= 20


@pytest.mark.parametrize("cls", [ls.CoupledLSSVMClassifier, ls.CoupledLSSVMClassifierCV])
def test_landmarks_fit_what_the_exact_model_refuses(cls):
    inputs = np.random.default_rng(0).normal(size=(200_000, 2))
    labels, model = inputs[:, 0] > inputs[:, 1], cls(kernels=[ls.Gaussian(2)], random_state=0)
    with pytest.raises(MemoryError, match="n_landmarks"):
        model.fit(inputs, labels)
    tracemalloc.start()
    model.set_params(n_landmarks=12).fit(inputs, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600e6
    assert model.score(inputs, labels) > 0.97


def test_a_constant_target_and_a_bad_count():
    model = ls.CoupledLSSVMRegressor(n_landmarks=5).fit(X, np.full(len(X), 7.0))
    np.testing.assert_allclose(model.predict(X), 7)
    with pytest.raises(ValueError, match="n_landmarks must be an integer"):
        ls.CoupledLSSVMRegressor(n_landmarks=0).fit(X, Y)
