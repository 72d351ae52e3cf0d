"""What a comparison over a reader's own tables and methods rests on."""

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import lsmachines as ls
from replication.benchmarks import real_tables
from replication.benchmarks.resources import timed
from replication.ranks import rank_test
from replication.runner.clock import timed_without_compiling
from replication.runner.methods import size_of
from replication.runner.sources import DataChoice

X = np.random.default_rng(0).normal(size=(60, 6))


def write(path, seed, target="y"):
    path.parent.mkdir(exist_ok=True)
    cells = np.random.default_rng(seed).normal(size=(50, 2))
    pd.DataFrame(cells, columns=[target, "x"]).to_csv(path, index=False)
    return cells[:, 0]


def test_table_takes_several_files_and_a_target_for_each(tmp_path):
    first, second = write(tmp_path / "a.csv", 0), write(tmp_path / "b.csv", 1, "z")
    names = [str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]
    for table, target in [(", ".join(names), "y,z"), (names, ["y", "z"])]:
        a, b = DataChoice(table=table, target=target).sources([], has_classes=False)
        assert (a.name, b.name) == ("a.csv", "b.csv")
        assert np.append(a.y, b.y) == pytest.approx(np.append(first, second))
    assert len(DataChoice(table=names, target="x").sources([], has_classes=False)) == 2


def test_a_comma_can_still_be_part_of_one_files_name_and_of_its_target(tmp_path):
    write(tmp_path / "north, south.csv", 0, "price, net")
    choice = DataChoice(table=str(tmp_path / "north, south.csv"), target="price, net")
    assert [each.name for each in choice.sources([], False)] == ["north, south.csv"]


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        ("a.csv,absent.csv", "y", "'absent.csv', and there is no such file"),
        ("a.csv,other/a.csv", "y", "two files named 'a.csv'"),
        ("a.csv,copy.csv", "y", "have the same rows"),
        ("a.csv,b.csv", "y", r"target is 'y'.*In b\.csv"),
        ("a.csv,b.csv", "x,y,z", "3 names, but table has 2 files"),
    ],
)
def test_a_fault_among_several_files_is_named(table, target, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in {"a.csv": 0, "copy.csv": 0, "other/a.csv": 1}.items():
        write(tmp_path / name, seed)
    write(tmp_path / "b.csv", 2, "z")
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        DataChoice(table=table, target=target).sources([], has_classes=False)


def test_a_model_reports_its_size():
    y = 3 * X[:, 0] - 2 * X[:, 4]
    lasso = Lasso(alpha=0.5)
    for model in (lasso, make_pipeline(lasso), GridSearchCV(lasso, {"alpha": [0.5]})):
        assert size_of(model.fit(X, y)) == {"n_active": 2}
    assert size_of(ls.SparseLinearRegressorCV(max_active=1).fit(X, y)) == {"n_active": 1}
    assert size_of(LogisticRegression().fit(X, np.arange(60) % 3)) == {"n_active": 6}
    assert size_of(DecisionTreeRegressor().fit(X, y)) == {}


def test_compiling_is_no_part_of_a_fits_time():
    def fit():
        return numba.njit(lambda values: values.sum())(X)

    (total, seconds), with_compiling = timed(lambda: timed_without_compiling(fit))
    assert total == pytest.approx(X.sum())
    assert seconds < with_compiling / 2


def test_ranks_on_a_case_worked_by_hand():
    # Of 14 sets, a wins 13 and b one. The statistic is 12N/(k(k + 1))·(ΣR² − k(k + 1)²/4).
    losses = pd.DataFrame([[1, 2, 3]] * 13 + [[2, 1, 3]], columns=["a", "b", "c"])
    test = rank_test(losses)
    assert test.mean_ranks.tolist() == pytest.approx([15 / 14, 27 / 14, 3])
    statistic = 14 * ((15 / 14) ** 2 + (27 / 14) ** 2 + 9 - 12)
    assert test.p == pytest.approx(np.exp(-statistic / 2))
    # Demšar's Table 5 has 2.343 for three methods.
    assert test.critical_difference == pytest.approx(2.343 * np.sqrt(12 / 84), rel=1e-3)
    gaps = abs(test.mean_ranks.to_numpy()[:, None] - test.mean_ranks.to_numpy())
    assert ((test.differs < 0.05) == (gaps > test.critical_difference)).all(axis=None)


def test_ranks_claim_nothing_from_three_sets_or_from_ties():
    few = rank_test(pd.DataFrame([range(10)] * 3))
    assert np.isnan(few.p)
    assert (few.differs == 1).all(axis=None)
    assert rank_test(pd.DataFrame(np.ones((9, 3)))).p == 1
    assert rank_test(pd.DataFrame([[1, 2]] * 6 + [[1, 1]])).p == pytest.approx(2 / 2**6)


@pytest.mark.parametrize(("name", "time"), [("penguins", "year"), ("hotels", "arrival_date")])
def test_a_table_with_times_is_tested_on_later_rows(name, time):
    data = real_tables.fair_split(name, 0, n_train=1000, n_test=5000, least_test_share=0.25)
    assert data.X_train[time].max() < data.X_test[time].min()
    X_all, y_all = real_tables.load(name)
    assert (pd.Series(y_all, X_all.index)[data.X_test.index] == data.y_test).all()
