"""The algorithms as printed, and the paper's protocol."""

import numpy as np
import pytest

from lsmachines import ELMClassifier, Exponential, Gaussian, half_threshold
from replication.elm import protocol
from replication.elm.printed import algorithm_1, printed_half
from replication.lssvm.printed import member_outputs, printed_updates
from replication.runner.sources import NamedSet


def test_the_printed_operator_is_ours_at_half_the_weight_with_an_earlier_cut():
    np.testing.assert_allclose(printed_half(1, [0.74, 1.2, 2]), [0, 0.9425, 1.8144], atol=2e-3)
    t = np.linspace(1, 9, 50)
    np.testing.assert_allclose(printed_half(1, t), half_threshold(t, 0.5), rtol=2e-3)


def test_algorithm_1_stops_at_l_max_or_at_the_cap():
    H, T = np.diag([1, 0.5]), np.array([3.0, 5.0])
    iterates = list(algorithm_1(H, T, a=0, b=0.1, xi=1e-6, cap=1000))
    assert 10 < len(iterates) < 100
    np.testing.assert_allclose(iterates[-1], [3 / 1.2, 2.5 / 0.45], rtol=5e-3)
    assert len(list(algorithm_1(np.ones((1, 2)), np.ones(1), a=0.1, b=0.1, xi=1e-6, cap=70))) == 70


@pytest.mark.parametrize("mend", [(), (16,), (17,), (16, 17)])
def test_only_the_fully_mended_equations_make_equation_10_stationary(mend):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(25, 6)), 1 + rng.normal(size=25) / 10
    matrices = [Gaussian(0.5)(X), Exponential(0.3)(X), Gaussian(0.8)(X)]
    alpha, bias, w, _ = printed_updates(matrices, y, lam=1, n_sweeps=400, mend=mend)
    fitted = member_outputs(matrices, alpha, bias)
    links = w[:-1, None] * np.diff(fitted, axis=0)
    gradient = w[:, None] * (fitted - y + alpha) - np.diff(np.pad(links, ((1, 1), (0, 0))), axis=0)
    is_stationary = max(abs(gradient).max(), abs(alpha.sum(axis=1)).max()) < 1e-8
    assert is_stationary == (mend == (16, 17))


def test_splits_have_the_stated_sizes_and_are_scaled_on_training_rows_only():
    data = protocol.split(NamedSet("ionosphere"), seed=5)
    assert (len(data.y_train), len(data.y_test)) == protocol.SETTINGS["ionosphere"][:2]
    colon = protocol.split(NamedSet("colon"), seed=5)
    np.testing.assert_allclose([colon.X_train.min(), colon.X_train.max()], [-1, 1])
    assert colon.X_test.max() > 1.5


def test_every_method_of_a_trial_sees_the_same_layer():
    data = protocol.split(NamedSet("ionosphere"), seed=5)
    model = ELMClassifier(n_hidden=30, weight_scale=1, random_state=5).fit(
        data.X_train, data.y_train
    )
    layer = protocol.hidden_layer(34, 30, seed=5)
    assert model.hidden_weights_ == pytest.approx(layer.input_weights)
