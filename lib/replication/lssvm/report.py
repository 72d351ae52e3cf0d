"""Tables and figures that set the coupled LS-SVM trials beside the printed values."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns

from lsmachines.datasets.catalogue import CATALOGUE
from replication.display import COLOURS, label, say, show_table
from replication.lssvm.protocol import MNIST_ROWS, TEST_SHARE
from replication.published import published
from replication.verdicts.inference import compare

TABLES = {"mse": (1,), "mae": (2,), "accuracy": (3, 7, 9)}
MEASURES = {"mse": "MSE", "mae": "MAE", "accuracy": "Accuracy (%)"}
RANDOM, VALIDATED = "c-lssvem-grid", "c-lssvem-validated"


@cache
def printed(measure: str) -> pd.DataFrame:
    tables = [published(f"lssvm_table{number}") for number in TABLES[measure]]
    return pd.concat(tables).rename(columns={measure: "mean"}).set_index(["dataset", "method"])


def printed_name(method: str) -> str:
    """The paper's row that one of ours stands beside."""
    return "c-lssvem" if method.startswith("c-lssvem") else method.removesuffix("-raw")


def number(value: float) -> str:
    """Three decimals as in the paper, and fewer as the value grows."""
    if abs(value) >= 1e5:
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{2 if abs(value) >= 10 else 3}f}"


def short(value: float) -> str:
    return number(value) if value >= 1000 else f"{value:.{0 if value >= 100 else 1}f}"


def spread(mean: float, sd: float) -> str:
    if 10 <= mean < 1000 and sd < 1000:
        return f"{mean:.2f} ± {sd:.2f}"
    return f"{number(mean)} ± {number(sd)}"


def ours(values: pd.Series) -> str:
    return spread(values.mean(), values.std())


def printed_cell(dataset: str, method: str, measure: str) -> str | None:
    key = (dataset, printed_name(method))
    return spread(*printed(measure).loc[key]) if key in printed(measure).index else None


def show_comparison(results: pd.DataFrame, dataset: str, measures: Sequence[str]) -> None:
    """One set's table: each method's printed value and ours, as mean ± standard deviation."""
    rows = []
    for method, trials in results[results["dataset"] == dataset].groupby("method", sort=False):
        row: dict[str, Any] = {"Method": label(method)}
        for measure in measures:
            name = "" if len(measures) == 1 else f" {MEASURES[measure]}"
            row[f"Printed{name}"] = printed_cell(dataset, method, measure)
            row[f"Ours{name and ','}{name}"] = ours(trials[measure])
        rows.append(row | {"Trials": len(trials)})
    if rows:
        say(f"**{label(dataset)}**")
        show_table(pd.DataFrame(rows).dropna(axis=1, how="all"))


def show_sets(table: str) -> None:
    shapes = {name: entry.shape for name, entry in CATALOGUE.items()}
    shapes["mnist"] = MNIST_ROWS, shapes["mnist"][1]
    show_table(
        [
            {
                "Set": label(row.dataset),
                "Printed rows": f"{row.rows:,}",
                "Our rows": f"{shapes[row.dataset][0]:,}",
                "Printed columns": row.columns,
                "Our columns": shapes[row.dataset][1],
            }
            for row in published(table).itertuples()
        ]
    )


def box_plot(results: pd.DataFrame, dataset: str, measure: str, axis: Any) -> None:
    """The trials by method, with a cross at the printed mean."""
    trials = results[results["dataset"] == dataset]
    methods = list(trials["method"].unique())
    axis.set(title=label(dataset), xlabel=MEASURES[measure])
    if not methods:
        return
    is_wide = trials[measure].max() > 5 * trials[measure].min()
    shown = {"x": trials[measure], "y": trials["method"].map(label), "ax": axis}
    sns.boxplot(**shown, log_scale=is_wide, color=COLOURS[5], width=0.6, fliersize=3)
    means = printed(measure)["mean"]
    marks = [means.get((dataset, printed_name(method)), np.nan) for method in methods]
    axis.plot(marks, range(len(methods)), "X", color=COLOURS[1])
    axis.set(xlabel=MEASURES[measure], ylabel="Method")


def beside_printed(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For each cell that the paper prints: its mean, and our trials' mean, median and range."""
    groups = results.groupby(["dataset", "method"], sort=False)[measure]
    cells = groups.agg(ours="mean", median="median", sd="std", low="min", high="max").reset_index()
    keys = zip(cells["dataset"], cells["method"].map(printed_name), strict=True)
    cells["printed"] = [printed(measure)["mean"].get(key, np.nan) for key in keys]
    return cells.dropna(subset="printed")


def paired(
    results: pd.DataFrame, measure: str, pairs: Sequence[tuple[str, str]], level: float = 0.05
) -> pd.DataFrame:
    """Paired tests. Errors are compared as logarithms, because a few are enormous."""
    is_error = measure != "accuracy"
    trials = results.dropna(subset=measure)
    trials = trials.assign(score=np.log(trials[measure]) if is_error else trials[measure])
    overlap = dict.fromkeys(trials["dataset"], TEST_SHARE / (1 - TEST_SHARE))
    return compare(trials, "score", pairs, overlap, higher_is_better=not is_error, level=level)
