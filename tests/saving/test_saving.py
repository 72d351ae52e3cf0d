import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import lsmachines as ls
from lsmachines.saving.fields import FIELDS
from problems import table

X, Y, LABELS, _ = table(60)
FRAME = pd.DataFrame(X, columns=["a", "é", "c", "d"])
METHODS = ("predict", "decision_function", "predict_proba", "predict_interval", "transform")
# Written once by the release that introduced each format, with what the models answered then.
FIXTURES = Path(__file__).parent


def fitted(cls):
    model = cls()
    wanted = {"n_hidden": 12, "random_state": 0, "cv": KFold(3), "class_weight": {"a": 2}}
    model.set_params(
        **{name: value for name, value in wanted.items() if name in model.get_params()}
    )
    return model.fit(FRAME, pd.Series(LABELS) if hasattr(model, "class_weight") else Y[:, 0])


def answers(model, rows=FRAME):
    return {name: getattr(model, name)(rows).tolist() for name in METHODS if hasattr(model, name)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.lsm"


def rewrite(path, change_manifest=lambda manifest: None, **replaced):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change_manifest(manifest := json.loads(entries["model.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, replaced.get(name.partition(".")[2], content))


def pipeline():
    frame = FRAME.assign(kind=LABELS, a=FRAME["a"].mask(X[:, 0] > 51))
    columns = make_column_transformer((SimpleImputer(), ["a", "é"]), (OneHotEncoder(), ["kind"]))
    return make_pipeline(columns, ls.ELMRegressor(n_hidden=12)).fit(frame, Y), frame


@pytest.mark.parametrize("cls", FIELDS)
def test_a_model_comes_back_whole(cls, path):
    model = fitted(cls)
    ls.save_model(model, path)
    again = ls.load_model(path)
    assert repr(again) == repr(model)
    assert answers(again) == answers(model)
    public = lambda each: {name for name in vars(each) if not name.startswith("_")}  # noqa: E731
    assert public(again) == public(model)
    assert {Path(name).suffix for name in zipfile.ZipFile(path).namelist()} == {".json", ".npy"}


@pytest.mark.parametrize(
    ("cls", "version"),
    [
        (cls, f"format_{number}")
        for cls in FIELDS
        for number in (1, 2, 3)
        if number == 3 or not cls.__name__.startswith("SparseLinear")
    ],
)
def test_a_file_of_each_format_still_opens(cls, version):
    stored = json.loads((FIXTURES / version / "answers.json").read_text(encoding="utf-8"))
    model = ls.load_model(FIXTURES / version / f"{cls.__name__}.lsm")
    rows = pd.DataFrame(stored["rows"], columns=FRAME.columns)
    for method, expected in stored[cls.__name__].items():
        found = getattr(model, method)(rows)
        if np.array(expected).dtype.kind == "U":
            assert found.tolist() == expected
        else:
            # The novelty is computed in single precision.
            rtol = 1e-5 if method == "novelty" else 1e-7
            np.testing.assert_allclose(found, expected, rtol=rtol, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "y"), [("stream", Y[:, 0]), ("pruned", Y[:, 0]), ("trained", LABELS)]
)
def test_a_file_with_sums_still_continues(name, y):
    expected = json.loads((FIXTURES / "format_2/continued.json").read_text(encoding="utf-8"))[name]
    model = ls.load_model(FIXTURES / "format_2" / f"{name}.lsm").partial_fit(X[40:], y[40:])
    found = getattr(model, "decision_function", model.predict)(X[:4])
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["sales_ensemble", "sales_elm"])
def test_a_model_of_a_table_still_opens(name):
    """Both have every kind of column. The regressor has a skewed target and uneven intervals."""
    stored = json.loads((FIXTURES / "format_2/sales.json").read_text(encoding="utf-8"))
    model = ls.load_model(FIXTURES / f"format_2/{name}.lsm")
    found = answers(model, pd.read_csv(io.StringIO(stored["rows"])))
    for method, expected in stored[name].items():
        np.testing.assert_allclose(found[method], expected, rtol=1e-7, atol=1e-8)


def test_unusual_parameters_and_labels(path):
    kernels = [ls.Exponential(2, metric="cityblock", column_weights=[1, 0, 2, 1])]
    model = ls.CoupledLSSVMClassifier(
        kernels=kernels,
        lam=np.float32(0.5),
        scale=(X.mean(axis=0), X.std(axis=0)),
        class_weight=[{True: 2}, None],
        random_state=np.random.RandomState(1),
    ).fit(X, X[:, :2] > 50)
    ls.save_model(model, path)
    assert answers(again := ls.load_model(path), X) == answers(model, X)
    assert answers(clone(again).fit(X, X[:, :2] > 50), X) == answers(model, X)


def test_a_saved_elm_holds_no_square_matrix_and_can_still_grow(path):
    options = {"gamma": 0, "random_state": 0}
    ls.save_model(ls.ELMRegressor(n_hidden=200, warm_start=True, **options).fit(X, Y), path)
    assert path.stat().st_size < 8 * 200**2 / 10
    grown = ls.load_model(path).set_params(n_hidden=220).fit(X, Y)
    expected = ls.ELMRegressor(n_hidden=220, **options).fit(X, Y).predict(X)
    np.testing.assert_allclose(grown.predict(X), expected, atol=1e-7)


def test_a_pipeline_comes_back_and_reports_another_scikit_learn(path):
    model, frame = pipeline()
    ls.save_model(model, path)
    np.testing.assert_array_equal(ls.load_model(path).predict(frame), model.predict(frame))
    rewrite(path, lambda manifest: manifest["saved_by"].update({"scikit-learn": "0.1"}))
    with pytest.warns(InconsistentVersionWarning, match="0.1"):
        ls.load_model(path)


def test_a_newer_file_is_named_as_such(path):
    ls.save_model(fitted(ls.ELMRegressor), path)
    rewrite(path, lambda manifest: manifest.update(version=99))
    with pytest.raises(ValueError, match=r"version 99.*newer"):
        ls.load_model(path)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, path = fitted(ls.ELMRegressor), tmp_path_factory.mktemp("saved") / "model.lsm"
    ls.save_model(model, path)
    return path, path.read_bytes(), answers(model)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(saved, place, flip, is_cut):
    path, content, expected = saved
    at = int(place * len(content))
    path.write_bytes(
        content[:at] + (b"" if is_cut else bytes([content[at] ^ flip]) + content[at + 1 :])
    )
    try:
        outcome = answers(ls.load_model(path))
    except ValueError as error:
        outcome = str(error)
    assert outcome == expected or "damaged" in outcome


def test_nothing_that_could_run_code_is_loaded(path):
    ls.save_model(pipeline()[0], path)
    rewrite(path, skops=skops.io.dumps(FunctionTransformer(os.getcwd)))
    with pytest.raises(ValueError, match="could run code"):
        ls.load_model(path)
    ls.save_model(fitted(ls.ELMRegressor), path)
    np.save(pickled := io.BytesIO(), np.array([{}]), allow_pickle=True)
    rewrite(path, npy=pickled.getvalue())
    with pytest.raises(ValueError, match="allow_pickle"):
        ls.load_model(path)


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        ls.save_model(ls.ELMRegressor(), path)
    with pytest.raises(TypeError, match="without trusting"):
        ls.save_model(make_pipeline(FunctionTransformer(table), fitted(ls.ELMRegressor)), path)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        ls.save_model(fitted(ls.ELMRegressor), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
