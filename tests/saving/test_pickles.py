"""Pickles that release 0.1.0 wrote, with what its models answered. They are never rewritten."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lsmachines as ls
from problems import table

FOLDER = Path(__file__).parent / "pickles_0.1.0"
ANSWERS = json.loads((FOLDER / "answers.json").read_text(encoding="utf-8"))
COLUMNS = ["a", "é", "c", "d"]
X, Y, LABELS, _ = table(60)
FRAME = pd.DataFrame(X, columns=COLUMNS)

# The fixtures' intervals rest on few rows, and one of their steps is scikit-learn's.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def load(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_answers(model, name):
    for method, expected in ANSWERS[name].items():
        found = getattr(model, method)(pd.DataFrame(ANSWERS["rows"], columns=COLUMNS))
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-7)
        else:
            assert found.tolist() == expected


@pytest.mark.parametrize("name", [name for name in ANSWERS if (FOLDER / f"{name}.pickle").exists()])
def test_answers_as_before_and_can_be_saved_or_pickled_again(name, tmp_path):
    model = load(name)
    ls.save_model(model, tmp_path / "model.lsm")
    for each in (model, ls.load_model(tmp_path / "model.lsm"), pickle.loads(pickle.dumps(model))):
        assert_answers(each, name)


@pytest.mark.parametrize(
    ("name", "y"),
    [("stream_regressor", Y), ("stream_plain", Y[:, 0]), ("stream_classifier", LABELS)],
)
def test_a_paused_stream_goes_on_as_before(name, y):
    assert_answers(load(name).partial_fit(FRAME[30:], y[30:]), f"{name} resumed")


def test_a_warm_start_grows_as_before():
    assert_answers(load("warm_start").set_params(n_hidden=20).fit(FRAME, Y), "warm_start grown")


def test_results_functions_and_unfitted_estimators():
    others = load("others")
    assert all(value is getattr(ls, name) for name, value in others["public"].items())
    assert others["unfitted"].fit(X, LABELS).readout_.shape == (7, 3)
    assert others["readout"].coef.round(4).tolist() == [0, 2.2611]
    assert others["bound"].n_iter == 18
