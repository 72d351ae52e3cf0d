"""The headline figures of the README and the front page, from the stored trials.

Run this module to print the README's section.
"""

import numpy as np
import pandas as pd

from replication.benchmarks import boosting, elm_solver, small_models, speed, speed_ups, tables
from replication.benchmarks.sparse import genes, recovery
from replication.confirm import published, uci121
from replication.display import geometric_mean, signed
from replication.verdicts import claims, comparisons, confirmation, decisions, findings
from replication.verdicts.comparisons import BETTER, WORSE
from replication.verdicts.confirmation import Decision
from replication.verdicts.inference import Effect

STANDINGS = {
    comparisons.BETTER: "a clear lead",
    comparisons.WORSE: "clearly behind",
    comparisons.EQUAL: "no practical difference",
    comparisons.UNCLEAR: "no clear difference",
}
# The README has room for these, which are keys of the papers' claims.
CLAIMS = {
    "pruning": "With few nodes, the ELM beats ℓ2-ℓ1 and ℓ1 on two classes",
    "accurate": "It beats other penalties at the paper's settings",
    "classification": "The coupled ensemble beats its rivals on two classes",
    "regression": "It beats them in regression",
    "single": "It beats its best kernel",
    "coupling": "The coupling lowers its error",
    "stable": "It varies less than its rivals",
}


def on_the_suite() -> str:
    decision = confirmation.BESIDE_CATBOOST.decide()
    standings = published.EXPERIMENT.run()
    ours = published.of(standings, uci121.ENSEMBLE)
    theirs = published.of(standings, uci121.CATBOOST)
    (standing,) = decision.overall["outcome"]
    return (
        f"We tested it once, by a fixed plan, on {len(decision.effects)} tables of the UCI-121 "
        "suite, on which it was not tuned. The rival was CatBoost, a library of boosted trees, "
        f"with its defaults. {decisions.evidence(decision)[:-1]}: {STANDINGS[standing]}. By mean "
        f"rank it has place {decisions.place(ours)} beside the {len(ours)} classifiers that were "
        f"published with the suite in 2014, and CatBoost, ranked on its own, has place "
        f"{decisions.place(theirs)}. {decisions.caveat(standings)}"
    )


def _in_brief(decision: Decision) -> str:
    overall = decision.overall
    measure = decision.measure
    if len(overall) > decisions.MOST_EFFECTS:
        n_ahead = (overall["outcome"] == BETTER).sum()
        n_behind = (overall["outcome"] == WORSE).sum()
        return f"beats {n_ahead} of {len(overall)}, trails {n_behind}"
    amounts = " and ".join(decisions.amount(each, measure) for each in overall["estimate"])
    return f"{amounts} {measure.name if measure.is_ratio else 'points'}"


def _verdicts() -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [("The paper's claim", "Verdict", "Tables")]
    for key, statement in CLAIMS.items():
        if key in confirmation.PAPER_CLAIMS:
            decision = confirmation.PAPER_CLAIMS[key].decide()
            verdict = f"**{decision.verdict}**: {_in_brief(decision)}"
            rows.append((statement, verdict, str(len(decision.effects))))
        else:
            comparison = claims.ELM_CLAIMS[key].test()
            lost_on = findings.sets_with(comparison, WORSE)
            verdict = f"**{comparison.verdict}**" + (
                f": trails on the set {lost_on}" if lost_on else ""
            )
            rows.append((statement, verdict, f"{comparison.by_set['dataset'].nunique()}†"))
    return rows


def _with_worst(loss: Effect, logs: pd.DataFrame) -> str:
    worst = np.exp((logs[boosting.OURS] - logs["catboost"]).max())
    return f"{loss.estimate:.2f}× ({loss.low:.2f} to {loss.high:.2f}); worst {worst:.2f}×"


def _ensemble() -> list[tuple[str, ...]]:
    decision = confirmation.BESIDE_CATBOOST.decide()
    (lead,) = decision.overall.itertuples()
    points = decisions.amount(lead.estimate, decision.measure)
    accuracy = f"{points} points {decisions.interval(lead, decision.measure)}"

    results = boosting.EXPERIMENT.run()
    logs = boosting.by_table(results, 1000)
    loss = boosting.against(results, 1000, "catboost")
    more_logs = boosting.by_table(results, 10_000)
    more_loss = boosting.against(results, 10_000, "catboost")
    stopped = boosting.against(results, 10_000, boosting.STOPPED, "seconds")
    # CatBoost is so slow on many classes that those tables would flatter us.
    timed = speed.EXPERIMENT.run().query("size == 10_000 and n_classes <= 2")
    fit = geometric_mean(speed.ratios(timed, "seconds", speed.RIVAL))
    batch = geometric_mean(speed.ratios(timed, "batch_seconds", speed.RIVAL))
    return [
        (f"Our ensemble: accuracy, {lead.count} tables", "default CatBoost", accuracy),
        (f"Its loss, {len(logs)} raw tables, 1,000 rows†", "the same", _with_worst(loss, logs)),
        (f"On {len(more_logs)} with 10,000 rows†", "the same", _with_worst(more_loss, more_logs)),
        ("Its time on those†", "the same", f"{fit:.2f}× to fit, {batch:.0f}× to predict"),
        ("Its time to fit†", "CatBoost, stopped early", f"{stopped.estimate:.1f}×"),
    ]


def _elm() -> list[tuple[str, ...]]:
    (error,) = tables.against(tables.EXPERIMENT.run(), "elm-cv", ["svm"]).overall["estimate"]
    logs = small_models.log_means(small_models.EXPERIMENT.run())
    networks = ("mlp-relu", "mlp-tanh")
    small = max(small_models.ratio(logs, "elm-trained", each).estimate for each in networks)
    near = speed_ups.stopped_early(speed_ups.best_skglm(elm_solver.EXPERIMENT.run()))
    leads = (near["seconds"] / near["seconds_ours"]).groupby(near["dataset"]).agg(geometric_mean)
    speed_up = f"{geometric_mean(leads):.0f}× faster; at worst {leads.min():.1f}×"
    return [
        ("ELM: error†", "a tuned SVM", f"{np.exp(error):.2f}×"),
        ("Small trained ELM: loss†", "an equal-sized network", f"{small:.2f}×"),
        ("ℓ½ solver: speed†", "skglm", speed_up),
    ]


def _linear() -> list[tuple[str, ...]]:
    f1 = recovery.EXPERIMENT.run().groupby("method")["f1"].mean()
    accuracy = genes.EXPERIMENT.run().pivot_table("accuracy", "dataset", "method")
    lead = (accuracy[genes.OURS] - accuracy["logistic-lasso"]).mean()
    recovered = f"{f1[recovery.SOLVER]:.2f} against {f1['abess']:.2f}"
    return [
        ("Linear model: true columns found (F1)†", "abess", recovered),
        ("Its accuracy on genes†", "a logistic lasso", f"{signed(lead)} points"),
    ]


def _as_markdown(rows: list[tuple[str, ...]]) -> str:
    header, *body = rows
    rule = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def verdict_table() -> str:
    return _as_markdown(_verdicts())


def remarks() -> str:
    """What the counts of rivals would hide."""
    for key in ("classification", "regression"):
        outcomes = confirmation.PAPER_CLAIMS[key].decide().overall.set_index("rival")["outcome"]
        assert BETTER not in set(outcomes[["svr", "rf"]])
    return (
        "The coupled ensemble does not clearly beat a tuned SVM or a random forest. It also fails "
        "wildly\non a few regression splits, which only the last row counts."
    )


def readme_section() -> str:
    library = [("Our self-tuning models", "Rival", "Ours against it")]
    return "\n\n".join(
        [
            "## What held up",
            "We tested the claims on tables that the papers did not use, by a plan fixed "
            "beforehand.\n† marks an exploratory result. Each rests on our reading of the papers' "
            "protocols.",
            verdict_table(),
            f"{remarks()}\n\nThe library's self-tuning ensemble is our own design, "
            "and is not coupled.",
            _as_markdown([*library, *_ensemble(), *_elm(), *_linear()]),
            "Brackets hold 95% intervals. For a loss, an error or a time, below 1× favours us. The "
            "first row's\ntables include some on which we had scored an earlier release.",
        ]
    )


if __name__ == "__main__":
    print(readme_section())
