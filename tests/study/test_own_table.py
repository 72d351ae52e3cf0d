"""The deprecated steps behind the released guide to your own table."""

import warnings

import numpy as np
import pandas as pd
import pytest

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from lsmachines.study import own_table

TABLE = pd.DataFrame(
    {"size": np.arange(30) / 7, "grade": np.arange(30) % 3, "kind": ["a", "b"] * 15}
)


@pytest.mark.parametrize(
    ("target", "task", "expected"),
    [
        ("size", "auto", "regression"),
        ("grade", "auto", "classification"),
        ("grade", "regression", "regression"),
        (None, "auto", "classification"),
    ],
)
def test_tells_regression_from_classification(target, task, expected):
    assert own_table.pose(TABLE, target, task).task == expected


@pytest.mark.parametrize("kinds", [[np.nan, np.nan], [1, 2], ["c", np.nan]])
def test_a_pipeline_takes_new_rows_whose_categories_it_has_not_seen(kinds):
    problem = own_table.pose(TABLE, "size", "auto")
    model = own_table.candidates(problem, 0)["ridge regression"].fit(problem.X, problem.y)
    assert np.isfinite(model.predict(pd.DataFrame({"grade": [0, np.nan], "kind": kinds}))).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sise", "auto"), r"Did you mean 'size'\? The columns are \['size', 'grade', 'kind'\]"),
        (("kind", "regression"), "needs numbers"),
        (("size", "classification"), "too many classes"),
        (("size", "auto", "grade,kind"), "No column is left"),
    ],
)
def test_a_bad_request_names_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        own_table.pose(TABLE, *arguments)
