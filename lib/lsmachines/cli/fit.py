"""Learn to predict one column of a file from the others, and save the model."""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd

from lsmachines._columns.kinds import CONVENTIONS
from lsmachines._estimator.suspects import AbsurdTargetsWarning
from lsmachines.cli import doubts, files, scoring
from lsmachines.cli.messages import say, say_table
from lsmachines.cli.problem import Problem, pose
from lsmachines.cli.validation import choose_folds, cross_validate, fitted, without_copies
from lsmachines.elm.cv import HIDDEN, ELMClassifierCV, ELMRegressorCV
from lsmachines.elm.linear.estimators import (
    BaseSparseLinearCV,
    SparseLinearClassifierCV,
    SparseLinearRegressorCV,
)
from lsmachines.lssvm.cv import CoupledLSSVMClassifierCV, CoupledLSSVMRegressorCV
from lsmachines.saving.archive import save_model

N_SHOWN = 5
MOST_LISTED = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    columns: dict[str, Any] = files.SEVERAL | {"metavar": "COLUMN"}
    add("file", type=files.as_path, help="a CSV, TSV or xlsx file")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--model", required=True, type=files.as_path, metavar="FILE", help="where to save it")
    add("--task", choices=["auto", "regression", "classification"], default="auto")
    add("--ignore", default=[], help="columns not to learn from", **columns)
    add("--keep", default=[], help="numbers to use, though they look like identifiers", **columns)
    related = parser.add_mutually_exclusive_group().add_argument
    related("--groups", metavar="COLUMN", help="hold out together the rows that share its value")
    related("--time", metavar="COLUMN", help="test only on rows later than the training rows")
    add("--method", choices=["ensemble", "elm", "linear"], help="default: ensemble")
    add(
        "--max-active", type=int, metavar="N", help="the most nodes or features; alone, implies elm"
    )
    add("--hidden", choices=HIDDEN, help="an ELM's hidden layer; default: random; implies the ELM")
    add("--robust", action="store_true", help="give little weight to targets that are far off")
    add("--folds", type=int, default=5, help="for the cross-validation; default: 5")
    add("--seed", type=int, default=0, help="fixes the folds and the model; default: 0")
    files.add_reading_options(parser)


def run(options: argparse.Namespace) -> None:
    files.check_output(options.model, options.file)
    if options.folds < 2:
        raise ValueError(f"--folds must be at least 2, got {options.folds}.")
    if options.max_active is not None and options.max_active < 1:
        raise ValueError(f"--max-active must be at least 1, got {options.max_active}.")
    if options.hidden and options.method not in (None, "elm"):
        raise ValueError("--hidden is for --method elm.")
    if options.max_active and options.method == "ensemble":
        raise ValueError("--max-active is for --method elm or --method linear.")
    if options.max_active or options.hidden:
        options.method = options.method or "elm"
    table = files.read(options)
    problem = pose(table, options)
    if options.robust and not problem.is_regression:
        raise ValueError(
            "--robust is for regression, and the target was taken for classes. If it holds "
            "quantities, pass --task regression."
        )
    distinct = without_copies(problem)
    folds = choose_folds(distinct, options.folds, options.seed)

    task = "Regression" if problem.is_regression else f"{len(np.unique(problem.y))} classes"
    say(f"{task}. {len(problem.y):,} of the {len(table):,} rows have a target to learn from.")
    _say_uses(table, problem)
    n_copies = len(problem.y) - len(distinct.y)
    if n_copies:
        say(f"{n_copies:,} rows are copies of others, and are left out of the cross-validation.")

    model = _model(problem, options)
    ours, baseline = cross_validate(model, distinct, folds, not options.quiet)
    simple = "Baseline (the mean)" if problem.is_regression else "Baseline (class shares)"
    scores = [(name, scoring.shown(ours[name]), scoring.shown(baseline.get(name))) for name in ours]
    say_table([(f"Cross-validated in {len(folds)} folds", "Model", simple), *scores])
    # Outliers among the held-out rows would drown the root mean square of both.
    main_measure = scoring.MEDIAN if options.robust else next(iter(ours))
    if not ours[main_measure] < baseline[main_measure]:
        warnings.warn("The model does no better than the baseline.", stacklevel=1)

    model = _fit_and_report(model.set_params(verbose=not options.quiet), problem)
    model._target_name = files.find_column(options.target, table)
    # `predict` must read its file as this one was read.
    for column, as_read in zip(model.columns_, problem.columns, strict=True):
        column["missing"] = options.missing
        column.update({key: as_read[key] for key in CONVENTIONS if key in as_read})
    save_model(model.set_params(verbose=False), options.model)
    _say_columns(model, problem)
    say(f"Saved {options.model}")


def _say_columns(model: Any, problem: Problem) -> None:
    shares = sorted(zip(model.feature_importances_, problem.X, strict=True), reverse=True)
    if not isinstance(model, BaseSparseLinearCV):
        rows = [(name, f"{share:.0%}") for share, name in shares[:N_SHOWN]]
        say_table([("Matters most", "Share"), *rows])
        return
    chosen = [(name, f"{share:.0%}") for share, name in shares if share]
    say(f"The model uses {len(chosen):,} of the {len(shares):,} columns.")
    if chosen:
        say_table([("Column", "Share"), *chosen])


def _say_uses(table: pd.DataFrame, problem: Problem) -> None:
    """A table of genes has thousands of plain columns, which would bury the others."""
    gaps = table.isna().sum()
    uses = problem.uses
    if len(uses) > MOST_LISTED:
        uses = {name: use for name, use in uses.items() if use != "number"}
    rows = [(name, f"{gaps[name]:,}", use) for name, use in uses.items()]
    say_table([("Column", "Gaps", "Used as"), *rows])
    if len(uses) < len(problem.uses):
        say(f"The other {len(problem.uses) - len(uses):,} columns are used as numbers.")


def _model(problem: Problem, options: argparse.Namespace) -> Any:
    settings = {"random_state": options.seed}
    if options.robust:
        settings["robust"] = True
    if options.method == "elm":
        elm = ELMRegressorCV if problem.is_regression else ELMClassifierCV
        return elm(max_active=options.max_active, hidden=options.hidden or "random", **settings)
    if options.method == "linear":
        linear = SparseLinearRegressorCV if problem.is_regression else SparseLinearClassifierCV
        return linear(max_active=options.max_active, **settings)
    ensemble = CoupledLSSVMRegressorCV if problem.is_regression else CoupledLSSVMClassifierCV
    return ensemble(**settings)


def _fit_and_report(model: Any, problem: Problem) -> Any:
    """Fit to all rows, and name by their lines those whose targets are in doubt."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", ".* seems to number the rows")  # kept on purpose
        model = fitted(model, problem)
    lines = problem.X.index
    for warning in (each.message for each in caught):
        if isinstance(warning, AbsurdTargetsWarning):
            advice = "Mend or remove them, declare a code with --missing, or pass --robust."
            doubts.warn_of_absurd_targets(problem.y[warning.rows], lines[warning.rows], advice)
        else:
            warnings.warn(warning, stacklevel=1)
    if problem.is_regression:
        rejected = model.held_out_rows_[model.held_out_weights_ == 0]
        if len(rejected):
            say(f"The robust fit gave no weight to {doubts.on_lines(lines[rejected])}.")
    return model
