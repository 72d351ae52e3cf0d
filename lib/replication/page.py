"""What every experiment's page says of its run: how it differs, and how the methods compare."""

import pandas as pd

from replication.display import say, show_table
from replication.labels import as_text, label
from replication.ranks import show_ranks
from replication.verdicts import report
from replication.verdicts.comparisons import (
    ACCURACY,
    ERROR,
    LEAST_SETS,
    TOO_FEW,
    Comparison,
    compare,
)

LEFT_OUT = "Left out, because this run's trials are not the book's."


def has_book_trials(results: pd.DataFrame) -> bool:
    """Whether the run has the very trials that the book's discussion was written for."""
    return bool(results.attrs["has_book_trials"])


def say_run(results: pd.DataFrame) -> None:
    if not has_book_trials(results):
        say(
            "**This run's trials are not the book's,** so the book's discussion of the paper is "
            "left out. Printed values appear only for the paper's own data sets and settings."
        )
    count = results.attrs["n_other_trials"]
    if count:
        say(
            f"The results file also holds {count:,} trials of earlier runs, with other parameters "
            "or code. This page leaves them out. For a file without them, use a new `output_dir`."
        )
    for name, summary in results.attrs["tables"].items():
        say(
            f"**{label(name)}** is your table. {as_text(summary)} In each trial a gap takes the "
            "median of the training rows, and each of their categories becomes a column of its "
            "own. A date, a time or a duration is one number."
        )


def show_paired(results: pd.DataFrame, proposed: str, are_sets_distinct: bool = True) -> None:
    """Rank all the methods, and test the reader's, or else the paper's, against every other."""
    extras = list(results.loc[results["is_extra"], "method"].unique())
    has_errors = "mse" in results and results["mse"].notna().any()
    measure = ERROR if has_errors else ACCURACY
    _show_sizes(results[results["is_extra"]])
    if are_sets_distinct:
        scored = results.assign(score=measure.scores(results))
        means = scored.pivot_table("score", "dataset", "method", sort=False)
        show_ranks(means.dropna(subset=extras), f"mean {measure.name}", measure is ACCURACY)
    if has_book_trials(results) and not extras:
        say(
            "{doc}`what_replicates` tests the paper's claims on these trials. With other "
            "parameters, this section tests your run."
        )
        return
    methods = list(results["method"].unique())
    subjects = extras or [proposed if proposed in methods else methods[-1]]
    if len(methods) < 2 or results["seed"].nunique() < 2:
        say("A paired comparison needs at least two methods and two trials.")
        return
    for number, subject in enumerate(subjects, start=1):
        comparison = compare(results, measure, [(subject, m) for m in methods if m != subject])
        if len(comparison.by_set):
            say(f"**{label(subject)}** against each other method:")
            show_table(
                _by_rival(comparison), "paired" if len(subjects) == 1 else f"paired {number}"
            )
            say(_verdict(comparison))
    effect = (
        "the ratio of two errors, each a root mean squared error or a share of misclassified rows"
        if has_errors
        else "the difference in points of accuracy"
    )
    say(
        f"A cell has {effect}, with its 95% interval. {report.KEY} That margin is "
        f'{report.size(measure.margin, measure)}. The chapter "How we test a claim" has the method.'
    )


def _verdict(comparison: Comparison) -> str:
    if comparison.verdict == TOO_FEW:
        return f"We draw no conclusion across fewer than {LEAST_SETS} sets. Read them one by one."
    where = " on this set" if comparison.by_set["dataset"].nunique() == 1 else ""
    return (
        f"The verdict on the claim that it beats them all{where}: {report.qualified(comparison)}."
    )


def _show_sizes(extras: pd.DataFrame) -> None:
    sized = extras.reindex(columns=["dataset", "method", "n_active"]).dropna()
    if len(sized):
        say("The mean number of nodes or columns that your methods use:")
        means = sized.pivot_table("n_active", "method", "dataset", sort=False)
        cells = means.map("{:.1f}".format, na_action="ignore").rename(index=label, columns=label)
        show_table(cells.rename_axis(index="Method", columns=None).reset_index(), "sizes")


def _by_rival(comparison: Comparison) -> pd.DataFrame:
    heading = f"{label(comparison.by_set['method'].iloc[0])} against"
    return report.effects_table(comparison).set_index("Set").T.rename_axis(heading).reset_index()
