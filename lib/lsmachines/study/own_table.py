"""From a reader's table to a fitted pipeline: the steps behind the guide "Your own table"."""

import difflib
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import lsmachines as ls
from lsmachines._files import atomic_write
from lsmachines._numeric.checks import check_choice, check_count

# Whole numbers with at most this many values are taken for classes.
MOST_CLASSES = 10
MOST_CATEGORIES = 30
LEAST_ROWS = 10
# Above this many rows the ensemble uses landmarks.
EXACT_ROWS, N_LANDMARKS = 3000, 1500
# A spreadsheet would run text that begins with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Problem(NamedTuple):
    """X and y hold the rows whose target is known. `roles` says how each column is used."""

    X: pd.DataFrame
    y: pd.Series
    task: str
    roles: dict[str, str]

    def columns(self, role: str) -> list[str]:
        return [name for name, given in self.roles.items() if given == role]


def names(parameter: Any) -> list[str]:
    """A notebook parameter as column names: a list, or "a,b" from a command line."""
    if parameter is None:
        return []
    items = parameter if isinstance(parameter, list | tuple) else str(parameter).split(",")
    return [str(item).strip() for item in items]


def pose(table: pd.DataFrame, target: Any, task: str, ignore: Any = None) -> Problem:
    target, ignored = str(table.columns[-1] if target is None else target).strip(), names(ignore)
    for name in (target, *ignored):
        if name not in table:
            close = difflib.get_close_matches(name, table.columns, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"There is no column {name!r}.{hint} The columns are {[*table]}.")
    known = table[table[target].notna()]
    if len(known) < LEAST_ROWS or known[target].nunique() < 2:
        raise ValueError(f"{target!r} needs at least {LEAST_ROWS} values, and not all the same.")
    roles = {
        name: "target" if name == target else "ignored" if name in ignored else _role(known[name])
        for name in table
    }
    if not {"number", "category"} & set(roles.values()):
        raise ValueError(f"No column is left to predict {target!r} from: {roles}.")
    numbers = table.drop(columns=ignored).select_dtypes("number")
    if infinite := [name for name in numbers if np.isinf(numbers[name]).any()]:
        raise ValueError(f"The columns {infinite} hold infinite values.")
    return Problem(known.drop(columns=target), *_typed_target(known[target], task), roles)


def _role(column: pd.Series) -> str:
    distinct = column.nunique()
    if distinct + column.isna().any() < 2:
        return "constant, left out"
    if pd.api.types.is_numeric_dtype(column):
        return "number"
    return "names or free text, left out" if distinct > max(column.count() / 2, 5) else "category"


def _typed_target(y: pd.Series, task: str) -> tuple[pd.Series, str]:
    is_numeric = pd.api.types.is_numeric_dtype(y)
    is_whole = is_numeric and bool((y % 1 == 0).all())
    if check_choice("task", task, ("auto", "regression", "classification")) == "auto":
        most = min(MOST_CLASSES, len(y) / 2) if is_whole else 2
        has_classes = not is_numeric or y.nunique() <= most
        task = "classification" if has_classes else "regression"
    if task == "regression":
        if not is_numeric:
            raise ValueError(f"Regression needs numbers, but {y.name!r} holds {y.iloc[0]!r}.")
        return y.astype(float), task
    if y.nunique() > len(y) / 2:
        raise ValueError(f"{y.name!r} has {y.nunique()} values in {len(y)} rows: too many classes.")
    if (y.value_counts() > 1).sum() < 2:
        raise ValueError(f"{y.name!r} needs two classes with more than one row each.")
    return y.astype(int) if is_whole else y.astype(str), task


def candidates(problem: Problem, seed: int) -> dict[str, Pipeline]:
    """Two baselines and the two self-tuning models, each behind the same preparation."""
    # Scaling is done here, so that a rare category is not stretched to unit variance.
    options: dict[str, Any] = {"scale": False, "random_state": seed}
    landmarks = N_LANDMARKS if len(problem.y) > EXACT_ROWS else None
    if problem.task == "regression":
        models = {
            "the mean": DummyRegressor(),
            "ridge regression": RidgeCV(np.logspace(-3, 4, 15)),
            "CV ELM": ls.ELMRegressorCV(**options),
            "CV ensemble": ls.CoupledLSSVMRegressorCV(n_landmarks=landmarks, **options),
        }
    else:
        models = {
            "the commonest class": DummyClassifier(),
            "logistic regression": LogisticRegression(max_iter=2000),
            "CV ELM": ls.ELMClassifierCV(**options),
            "CV ensemble": ls.CoupledLSSVMClassifierCV(n_landmarks=landmarks, **options),
        }
    return {name: make_pipeline(_preparation(problem), model) for name, model in models.items()}


def _preparation(problem: Problem) -> ColumnTransformer:
    filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    labelled = SimpleImputer(strategy="constant", fill_value="(missing)")
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    return ColumnTransformer(
        [
            ("numbers", make_pipeline(filled, StandardScaler()), problem.columns("number")),
            ("categories", make_pipeline(labelled, one_hot), problem.columns("category")),
        ]
    )


def folds(problem: Problem, count: int, seed: int) -> list[Any]:
    count = check_count("folds", count)
    is_stratified = problem.task == "classification" and problem.y.value_counts().max() >= count
    splitter = (StratifiedKFold if is_stratified else KFold)(count, shuffle=True, random_state=seed)
    # A class with fewer rows than folds is still spread as evenly as it can be.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return list(splitter.split(problem.X, problem.y))


def error(problem: Problem, predicted: Any, rows: Any) -> float:
    """The root mean squared error, or the per cent of rows that are misclassified."""
    y, predicted = problem.y.to_numpy()[rows], predicted[rows]
    if problem.task == "regression":
        return float(np.sqrt(np.mean((predicted - y) ** 2)))
    return 100 * float(np.mean(predicted != y))


def with_predictions(
    table: pd.DataFrame, problem: Problem, model: Pipeline, held_out: Any
) -> pd.DataFrame:
    """Every row of the table, those with no target too, beside what the models say of it."""
    X = table[problem.X.columns]
    added = {
        "prediction": model.predict(X),
        "cross-validated prediction": pd.Series(held_out, problem.y.index, dtype=object),
    }
    if hasattr(model[-1], "predict_interval"):
        bounds = model[-1].predict_interval(model[:-1].transform(X), coverage=0.9)
        added |= {"lower 90% bound": bounds[:, 0], "upper 90% bound": bounds[:, 1]}
    if problem.task == "classification":
        added["probability"] = model.predict_proba(X).max(axis=1)
    result = table.copy()
    for name, values in added.items():
        while name in result:
            name += " (new)"
        result[name] = values
    return result


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """For a spreadsheet: with a byte-order mark, and an apostrophe before text like a formula."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    safe = table.astype(object).map(as_text).rename(columns=as_text)
    with atomic_write(path) as file:
        file.write(safe.to_csv(index=False).encode("utf-8-sig"))
