import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

import lsmachines as ls
from problems import table

X, Y, LABELS, _ = table(330)
NEW = table(15, seed=1)[0]
ENSEMBLES = [ls.CoupledLSSVMRegressor, ls.CoupledLSSVMRegressorCV]


class Wider(ls.Gaussian):
    def __call__(self, X, Y=None):
        return super().__call__(X, Y) ** 0.25


def overwrites_its_input(A, B):
    A /= 2
    B /= 2
    return rbf_kernel(A, B, gamma=0.5)


@pytest.mark.parametrize("cls", ENSEMBLES)
@pytest.mark.parametrize("n_landmarks", [None, 25])
@pytest.mark.parametrize("kernel", [Wider(1), gp.RBF(2), overwrites_its_input], ids=type)
def test_each_way_to_write_one_kernel_gives_the_same_model(cls, n_landmarks, kernel):
    def fit(first):
        model = cls(kernels=[first, ls.Exponential(9)], n_landmarks=n_landmarks, random_state=0)
        return clone(model).fit(X, Y[:, 0])

    model = pickle.loads(pickle.dumps(fit(kernel)))
    assert type(model.kernels_[0]) is type(kernel)
    np.testing.assert_allclose(model.predict(NEW), fit(ls.Gaussian(2)).predict(NEW), atol=1e-4)


@pytest.mark.parametrize("cls", ENSEMBLES)
@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: rbf_kernel(A, B + 1), "not symmetric"),
        (lambda A, B: sigmoid_kernel(A, B, gamma=2, coef0=-1), "not positive semidefinite"),
        (lambda A, B: -rbf_kernel(A, B), "not positive semidefinite"),
        (lambda A, B: rbf_kernel(A, B, gamma=1 / A.var()), "when the other rows change"),
        (lambda A, B: np.sum(A * B, axis=1), r"its shape was \(40,\)"),
        (lambda A, B: np.full((len(A), len(B)), np.nan), "not finite"),
        (ls.Gaussian, "kernels must"),
    ],
)
def test_what_is_no_kernel_is_refused(cls, kernel, message):
    with pytest.raises(ValueError, match=message):
        cls(kernels=[ls.Gaussian(1), kernel]).fit(X[:40], Y[:40])


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_matern_matches_scikit_learn_and_is_saved(nu, tmp_path):
    np.testing.assert_allclose(ls.Matern(1.7, nu)(X, NEW), gp.Matern(1.7, nu=nu)(X, NEW))
    model = ls.CoupledLSSVMRegressor(kernels=[ls.Matern(1.7, nu)]).fit(X[:30], Y[:30])
    ls.save_model(model, tmp_path / "model.lsm")
    assert ls.load_model(tmp_path / "model.lsm").kernels_ == [ls.Matern(1.7, nu=nu)]
    with pytest.raises(ValueError, match="nu must be"):
        ls.Matern(1, nu + 0.5)


@pytest.mark.parametrize(
    "cls", [*ENSEMBLES, ls.CoupledLSSVMClassifier, ls.CoupledLSSVMClassifierCV]
)
def test_the_members_blend_into_the_output(cls):
    model = cls().fit(X[:60], LABELS[:60] if hasattr(cls(), "class_weight") else Y[:60, 0])
    expected = getattr(model, "decision_function", model.predict)(NEW)
    members = model.predict_members(NEW)
    assert members.shape == (len(model.kernels_), *expected.shape)
    np.testing.assert_allclose(np.tensordot(model.weights_, members, 1), expected, atol=1e-9)


def test_uncoupled_members_are_the_single_models():
    kernels = [ls.Gaussian(2), ls.Matern(3)]
    model = ls.CoupledLSSVMRegressor(kernels=kernels, coupling=0).fit(X[:60], Y[:60])
    singles = [ls.CoupledLSSVMRegressor(kernels=[k]).fit(X[:60], Y[:60]) for k in kernels]
    np.testing.assert_allclose(model.predict_members(NEW), [m.predict(NEW) for m in singles])
