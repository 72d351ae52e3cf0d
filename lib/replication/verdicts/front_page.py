"""The front page's summary and figure, from the stored trials."""

from replication.confirm import uci121
from replication.display import panels
from replication.elm import report as elm_report
from replication.lssvm import report as lssvm_report
from replication.verdicts import claims, confirmation, findings, headlines


def summary() -> str:
    return (
        "We reran the papers' experiments many times. Their few data sets left several claims "
        "open, so we then tested those on many other tables, in {doc}`a confirmatory study "
        "<../notebooks/experiments/confirmation>`. † marks an exploratory verdict, on the paper's "
        "own sets. *Points* are percentage points of accuracy.\n\n"
        f"{headlines.verdict_table()}\n\n{headlines.remarks()}\n\n"
        "The first paper's convergence theorems and the second's updates also need "
        "{doc}`corrections <corrections>`, which we prove.\n\n"
        "Our library adds {doc}`an ensemble that chooses its own settings "
        "<../notebooks/benchmarks/uci121>`, and we hold it to the same tests. "
        f"{headlines.on_the_suite()}"
    )


def evidence() -> str:
    return (
        "A *trial* is one run on one split of a table. Names such as Australian and Balance are "
        "those of {doc}`data sets <data>`.\n\n"
        f"{findings.as_markdown()}\n\n"
        "{doc}`../notebooks/experiments/what_replicates` has every claim and our assumptions."
    )


def plot_summary() -> None:
    left, right = panels(2, height=3.0)
    elm = elm_report.beside_printed(claims.elm_results())
    classified = claims.lssvm_results().dropna(subset="accuracy")
    lssvm = lssvm_report.beside_printed(classified, "accuracy")
    lssvm = lssvm[lssvm["method"].isin([lssvm_report.VALIDATED, *claims.LSSVM_RIVALS])]
    left.axline((50, 50), slope=1, color="0.5", linewidth=0.8)
    left.plot(elm["accuracy"], elm["ours"], "o", alpha=0.7, label="ELM paper")
    left.plot(lssvm["printed"], lssvm["ours"], "^", alpha=0.7, label="LS-SVM paper")
    left.set(xlabel="Printed accuracy (%)", ylabel="Our accuracy (%)")
    left.legend()
    accuracies = uci121.accuracies(confirmation.suite_results()).dropna(subset=uci121.CATBOOST)
    right.axline((50, 50), slope=1, color="0.5", linewidth=0.8)
    right.plot(accuracies[uci121.CATBOOST], accuracies[uci121.ENSEMBLE], "o", alpha=0.7)
    right.set(xlabel="CatBoost's accuracy (%)", ylabel="Our self-tuning ensemble's (%)")
