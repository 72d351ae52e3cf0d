"""The reader's own methods, data and settings, at the level of the runner."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import lsmachines as ls
from replication.elm import experiments as elm
from replication.lssvm import ablation, sinc
from replication.lssvm import experiments as lssvm
from replication.runner.experiment import STORED_ONLY, TrialError
from replication.runner.reproduce import read_runs
from replication.runner.sources import DataChoice
from replication.runner.store import Store

RIDGE = "from sklearn.linear_model import Ridge\ndef build(seed): return Ridge({})\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Regression on Mpg beside the book's RR, with the method `build` of mine.py."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    options = {"datasets": "mpg", "methods": "rr", "trials": 3, "output_dir": "out"}
    options["extra_methods"] = "Mine=mine:build"
    return lambda **changes: lssvm.REGRESSION.run(**options | changes)


def ridge_errors(alpha):
    dataset = ls.load_dataset("mpg")
    X, y = dataset.data, dataset.target
    for seed in range(3):
        A, B, a, b = train_test_split(X, y, test_size=1 / 3, random_state=seed)
        scale = StandardScaler().fit(A).transform
        yield np.mean((Ridge(alpha).fit(scale(A), a).predict(scale(B)) - b) ** 2)


def mine(results):
    return results.query("method == 'Mine'")["mse"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_edit_to_any_of_its_modules_never_returns_old_rows(run, tmp_path, n_jobs):
    (tmp_path / "mine.py").write_text(
        "from sklearn.linear_model import Ridge\nimport helper\n"
        "class Mine(Ridge):\n"
        "    def fit(self, X, y): self.alpha = helper.ALPHA; return super().fit(X, y)\n"
        "def build(seed): return Mine()\n"
    )
    for alpha in (10, 90):
        (tmp_path / "helper.py").write_text(f"ALPHA = {alpha}")
        assert mine(run(n_jobs=n_jobs)) == pytest.approx(list(ridge_errors(alpha)))


def test_adding_a_method_computes_none_of_the_books_trials(run, tmp_path, monkeypatch):
    monkeypatch.setenv(STORED_ONLY, "1")
    (tmp_path / "mine.py").write_text(RIDGE.format(1))
    assert run(methods=None)["method"].nunique() == len(lssvm.REGRESSORS) + 1
    with pytest.raises(LookupError):
        run(methods=None, lam=5)


def test_a_failure_names_the_method_and_the_trial_and_keeps_the_rest(run, tmp_path):
    (tmp_path / "mine.py").write_text(RIDGE.format("-1 if seed == 2 else 1"))
    with pytest.raises(TrialError, match=r"'Mine' on 'mpg' \(seed=2\)"):
        run()
    rows = Store(tmp_path / "out", "lssvm_regression").rows()
    assert [row["seed"] for row in rows if row["method"] == "Mine"] == ["0", "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mine:build", "label=module:function"),
        ("=1+1=mine:build", "label=module:function"),
        ("RR=mine:build", "already taken"),
        ("A=absent:build", "No module named 'absent'"),
        ("A=mine:absent", "absent"),
        ("A=mine:number", "must return an estimator"),
        ("A=mine:classifier", "needs a regressor"),
    ],
)
def test_a_bad_extra_method_is_named_before_any_trial(run, tmp_path, text, message):
    others = "from sklearn.svm import SVC\nnumber = abs\ndef classifier(seed): return SVC()"
    (tmp_path / "mine.py").write_text(RIDGE.format(1) + others)
    with pytest.raises(ValueError, match=message):
        run(extra_methods=text)
    assert not (tmp_path / "out").exists()


BAD = [{"lam": -1}, {"lam": "big"}, {"trials": 0}, {"seed": 1.5}, {"methods": "nothing"}]
BAD_ELM = [{"gamma": float("nan")}, {"eps": -1}, {"n_hidden": 2.5}, {"datasets": "mpg"}]
BAD_LSSVM = [{"lam": 0}, {"r": 1}, {"coupling": -1}, {"n_kernels": 501}]


@pytest.mark.parametrize(
    ("experiment", "bad"),
    [
        *((elm.ELM_UCI, bad) for bad in [*BAD, *BAD_ELM, {"table": "absent.csv"}]),
        *((lssvm.REGRESSION, bad) for bad in [*BAD, {"datasets": "sonar"}, {"target": "y"}]),
        *(
            (e, bad)
            for e in (lssvm.DIGITS, sinc.EXPERIMENT, ablation.EXPERIMENT)
            for bad in BAD_LSSVM
        ),
    ],
    ids=lambda each: getattr(each, "name", str(each)),
)
def test_a_bad_value_is_named_before_any_trial(experiment, bad, tmp_path):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=next(iter(bad))):
        experiment.run(output_dir=tmp_path / "out", **bad)
    assert not (tmp_path / "out").exists()


def test_the_readers_penalties_reach_the_model(tmp_path):
    given = {"lam": 5, "gamma": 0.02, "eps": 0.3, "n_hidden": 50}
    chosen = {"datasets": "sonar", "methods": "l2-l0.5", "trials": 1, "output_dir": tmp_path}
    row = elm.ELM_UCI.run(**given, **chosen).query("split == 'fresh'").squeeze()

    dataset = ls.load_dataset("sonar")
    X, y = dataset.data, dataset.target
    train = np.random.default_rng(0).permutation(208)[: round(208 * 400 / 690)]
    X = 2 * (X[train] - X[train].min(axis=0)) / np.ptp(X[train], axis=0) - 1
    plain = {"weight_scale": 1.0, "scale": False, "fit_intercept": False, "random_state": 0}
    model = ls.ELMClassifier(**given, **plain).fit(X, y[train])
    assert row["objective"] == pytest.approx(model.objective_)
    assert not row["as_printed"]


def test_an_edited_table_never_returns_old_rows(run, tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 2))
    errors = []
    for unit in (1, 10):
        pd.DataFrame({"x": x[:, 0], "007": unit * x.sum(axis=1)}).to_csv("t.csv", index=False)
        errors.append(run(datasets=None, extra_methods=None, table="t.csv", target=7)["mse"])
    assert errors[1].tolist() == pytest.approx((100 * errors[0]).tolist())


def test_gaps_and_categories_are_filled_from_the_training_rows_alone(tmp_path):
    frame = pd.DataFrame(
        {"x": [np.nan, *range(1, 60)], "kind": [*"ab" * 29, *"cc"], "y": range(60)}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    (source,) = DataChoice(table=tmp_path / "t.csv").sources([], has_classes=False)
    X = source.inputs(np.arange(6))
    assert X[[0, 1, 59]].tolist() == [[3, 1, 0], [1, 0, 1], [59, 0, 0]]


def test_a_yaml_file_keeps_names_as_text_and_refuses_unknown_parameters(tmp_path):
    file, accepted = tmp_path / "runs.yaml", {"a": {"target", "lam"}, "b": {"lam"}}
    file.write_text("- {notebook: a, target: 010}\n- {lam: 2}")
    runs = [("a", {"target": "010"}), ("a", {"lam": 2}), ("b", {"lam": 2})]
    assert read_runs(file, [], accepted) == runs
    file.write_text("lamda: 2")
    with pytest.raises(ValueError, match="b has no parameter lamda"):
        read_runs(file, ["b"], accepted)
