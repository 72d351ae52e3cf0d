"""What every experiment's page says of its run: how it differs, and how the methods compare."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from replication.display import say, show_table, signed
from replication.labels import as_text, label
from replication.verdicts.inference import judged, paired

LEFT_OUT = "Left out, because this run's trials are not the book's."
MARKS = {"better": "**{}** ▲", "worse": "**{}** ▼", "unclear": "{}"}


def has_book_trials(results: pd.DataFrame) -> bool:
    """Whether the run has the very trials that the book's discussion was written for."""
    return bool(results.attrs["has_book_trials"])


def say_run(results: pd.DataFrame) -> None:
    if not has_book_trials(results):
        say(
            "**This run's trials are not the book's,** so the book's discussion of the paper is "
            "left out. Printed values appear only for the paper's own data sets and settings."
        )
    if count := results.attrs["n_other_trials"]:
        say(
            f"The results file also holds {count:,} trials of earlier runs, with other parameters "
            "or code. This page leaves them out. For a file without them, use a new `output_dir`."
        )
    for name, summary in results.attrs["tables"].items():
        say(
            f"**{label(name)}** is your table. {as_text(summary)} In each trial a gap takes the "
            "median of the training rows, and each of their categories becomes a column of its own."
        )


def show_paired(results: pd.DataFrame, proposed: str, measures: Sequence[str]) -> None:
    """Test the reader's methods, or else the paper's, against every other method."""
    extras = list(results.loc[results["is_extra"], "method"].unique())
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
        pairs = [(subject, rival) for rival in methods if rival != subject]
        parts = [paired(results, m, pairs).assign(measure=m) for m in measures if m in results]
        if any(map(len, parts)):
            tests = pd.concat([part for part in parts if len(part)], ignore_index=True)
            say(f"**{label(subject)}** against each other method:")
            table = _differences(judged(tests, tests["is_better"], level=0.05))
            show_table(table, "paired" if len(subjects) == 1 else f"paired {number}")
    say(
        "A cell has the mean difference in points of accuracy, or the geometric mean ratio of mean "
        "squared errors, with its 95% interval. The test is Nadeau and Bengio's corrected paired "
        "t-test. ▲ marks a clear win and ▼ a clear loss, at the 5% level after Holm's adjustment "
        "within the table. The test is cautious, so no mark does not mean no difference."
    )


def _differences(tests: pd.DataFrame) -> pd.DataFrame:
    cells: dict[str, dict[str, str]] = {}
    for test in tests.itertuples():
        values = test.difference + np.array([0, -test.margin, test.margin])
        if test.measure == "accuracy":
            mean, low, high = map(signed, values)
        else:
            mean, low, high = (f"{ratio:.3g}×" for ratio in np.exp(np.minimum(values, 700)))
        row = cells.setdefault(test.rival, {f"{label(test.method)} against": label(test.rival)})
        interval = f"{low} to {high}" if test.margin else "in every trial"
        row[label(test.dataset)] = f"{MARKS[test.outcome].format(mean)} ({interval})"
    return pd.DataFrame(cells.values())
