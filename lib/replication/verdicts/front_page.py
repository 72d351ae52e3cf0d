"""The front page's summary and figure, from the stored trials."""

import pandas as pd

from replication.benchmarks import tables
from replication.display import geometric_mean, join, panels
from replication.elm import report as elm_report
from replication.labels import plot_label
from replication.lssvm import report as lssvm_report
from replication.verdicts.claims import (
    LSSVM_METHODS,
    Claim,
    elm_claims,
    elm_results,
    lssvm_claims,
    lssvm_results,
)


def _ratios_to_xgboost() -> pd.Series:
    errors = tables.EXPERIMENT.run().pivot_table("error", "dataset", "method")
    return (errors["c-lssvem-cv"] / errors["xgboost"]).sort_values()


def _sorted_by_verdict(claims: dict[str, Claim]) -> str:
    """A sentence for the claims that held up, one for those that did in part, one for the rest."""
    headings = {"replicates": "Held up", "replicates in part": "Held in part"}
    otherwise = "Not borne out"
    groups: dict[str, list[str]] = {heading: [] for heading in (*headings.values(), otherwise)}
    for words, claim in claims.items():
        groups[headings.get(claim.verdict, otherwise)].append(words)
    return " ".join(f"*{heading}:* {join(names)}." for heading, names in groups.items() if names)


def summary() -> str:
    first, second = elm_claims(), lssvm_claims()
    elm = {
        "fewer nodes than ℓ2-ℓ1": first["sparser"],
        "the best accuracy": first["accurate"],
        "the least spread": first["stable"],
    }
    ensemble = {
        "the lead on digits": second["digits"],
        "the lead in regression": second["regression"],
        "a gain from coupling": second["coupling"],
    }
    ratios = _ratios_to_xgboost()
    return (
        "- **A sparse extreme learning machine** {cite:p}`zhou2023` prunes a random hidden layer "
        f"with an ℓ2 + ℓ½ penalty. {_sorted_by_verdict(elm)} Its convergence theorems "
        "{doc}`need replacing <corrections>`.\n"
        "- **A coupled ensemble of LS-SVMs** {cite:p}`wornyo2019` ties one kernel model to the "
        f"next. {_sorted_by_verdict(ensemble)} Its updates "
        "{doc}`need repair <corrections>`.\n"
        "- **The library** solves both fast, certifies how near the ELM is to its global minimum, "
        "and tunes them for you. Its ensemble {doc}`beats tuned XGBoost "
        f"<../notebooks/benchmarks/tables>` on {(ratios < 1).sum()} of {len(ratios)} tables, with "
        f"{1 - geometric_mean(ratios):.0%} less error overall."
    )


def plot_summary() -> None:
    left, right = panels(2, height=2.3)
    first = elm_report.beside_printed(elm_results())
    second = lssvm_report.beside_printed(lssvm_results().dropna(subset="accuracy"), "accuracy")
    second = second[second["method"].isin(LSSVM_METHODS)]
    left.axline((50, 50), slope=1, color="0.5", linewidth=0.8)
    left.plot(first["accuracy"], first["ours"], "o", alpha=0.7, label="ELM paper")
    left.plot(second["printed"], second["ours"], "^", alpha=0.7, label="LS-SVM paper")
    left.set(xlabel="Printed accuracy (%)", ylabel="Our accuracy (%)")
    left.legend()
    ratios = _ratios_to_xgboost()
    right.barh(ratios.index.map(plot_label), ratios - 1, left=1, color="C2")
    right.axvline(1, color="0.3", linewidth=0.8)
    right.use_sticky_edges = False
    right.tick_params(axis="y", labelsize=7)
    right.set(xlabel="Error ÷ error of tuned XGBoost", ylabel="Set")
