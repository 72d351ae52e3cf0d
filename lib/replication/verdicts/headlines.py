"""The headline figures of the README and the front page, from the stored trials.

Run this module to print the README's section.
"""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from replication.benchmarks import (
    boosting,
    elm_solver,
    large,
    small_models,
    speed,
    speed_ups,
    tables,
)
from replication.benchmarks.sparse import genes, recovery, timing
from replication.confirm import published, uci121
from replication.display import geometric_mean, join
from replication.elm.report import select
from replication.labels import label
from replication.verdicts import claims, comparisons, confirmation, decisions, findings, report
from replication.verdicts.comparisons import TIME, Comparison
from replication.verdicts.inference import Effect

RIVAL_NAMES = {"xgboost": "tuned XGBoost", "svm": "a tuned SVM", "rf": "a random forest"}
STANDINGS = {
    comparisons.BETTER: "a clear lead",
    comparisons.WORSE: "clearly behind",
    comparisons.EQUAL: "no practical difference",
    comparisons.UNCLEAR: "no clear difference",
}
# Two objectives that differ by less than this fraction differ only by rounding.
ROUNDING = 1e-9
README_WIDTH = 100


def _times(comparison: Comparison, rival: str | None = None) -> str:
    """Such as "0.96 times (0.92 to 0.99)"."""
    rows = comparison.overall
    if rival is not None:
        rows = rows[rows["rival"] == rival]
    (row,) = rows.itertuples()
    measure = comparison.measure
    return f"{report.amount(row.estimate, measure)} times ({report.interval(row, measure)})"


def _ratio(effect: Effect) -> str:
    return f"{effect.estimate:.2f} times ({effect.low:.2f} to {effect.high:.2f})"


def on_the_suite() -> str:
    decision = confirmation.BESIDE_CATBOOST.decide()
    standings = published.EXPERIMENT.run()
    ours = published.of(standings, uci121.ENSEMBLE)
    beside_published = decisions.beside_published(standings, uci121.ENSEMBLE)
    (standing,) = decision.overall["outcome"]
    return (
        f"We tested it once, by a fixed plan, on {len(decision.effects)} tables of the UCI-121 "
        "suite, on which it was not developed. The rival was CatBoost, a library of boosted trees, "
        f"with its defaults. {decisions.evidence(decision)[:-1]}: {STANDINGS[standing]}. By mean "
        f"rank it has place {decisions.place(ours)} beside the {len(ours)} classifiers that were "
        f"published with the suite in 2014. {decisions.evidence(beside_published)}"
    )


def beside_catboost() -> str:
    results = boosting.EXPERIMENT.run()
    few = boosting.by_table(results, 1000)
    many = boosting.by_table(results, 10_000)
    ratios = np.exp(pd.concat([logs[boosting.OURS] - logs["catboost"] for logs in (few, many)]))
    small = _ratio(boosting.against(results, 1000, "catboost"))
    large = _ratio(boosting.against(results, 10_000, "catboost"))
    return (
        f"On {len(few)} tables with text, dates and gaps, and up to 1,000 training rows, its test "
        f"loss is {small} that of default CatBoost. On {len(many)} of them with up to 10,000 rows, "
        f"it is {large}. On our worst table, {ratios.idxmax().capitalize()}, it is "
        f"{ratios.max():.2f}. The loss is the root mean squared error, or the log loss for "
        "classes. A table that records groups or times is split by them. We developed parts of "
        "the model on these tables."
    )


def _beside_stopped() -> str:
    results = boosting.EXPERIMENT.run()
    times = [
        boosting.against(results, size, boosting.STOPPED, "seconds") for size in boosting.SIZES
    ]
    return (
        "CatBoost is much quicker if it stops early. Our fit then takes "
        f"{times[0].estimate:.1f} times as long as its fit up to 1,000 rows, and "
        f"{times[1].estimate:.1f} times up to 10,000."
    )


def _time_beside_catboost() -> str:
    """Without the tables of many classes, on which CatBoost is so slow that they flatter us."""
    all_runs = speed.EXPERIMENT.run()
    largest = speed.ratios(all_runs.query("size == 100_000"), "seconds", speed.RIVAL)
    results = all_runs.query("size == 10_000 and n_classes <= 2")
    fit = speed.ratios(results, "seconds", speed.RIVAL)
    batch = speed.ratios(results, "batch_seconds", speed.RIVAL)
    row = speed.ratios(results, "frame_seconds", speed.RIVAL)
    return (
        f"On {len(fit)} tables of up to 10,000 rows, its fit takes {geometric_mean(fit):.2f} times "
        "as long as that of "
        f"CatBoost's default 1,000 trees, and at worst {fit.max():.1f} times. Predicting takes "
        f"{geometric_mean(batch):.0f} times as long for a batch, and {geometric_mean(row):.1f} "
        "times for one row. With up to 100,000 rows, the fit takes "
        f"{geometric_mean(largest):.2f} times as long, and at worst {largest.max():.1f} times."
    )


def _ensemble() -> str:
    errors = tables.against(tables.EXPERIMENT.run(), "c-lssvem-cv")
    best = tables.strongest(errors)
    standing = STANDINGS[errors.standing["c-lssvem-cv", best]]
    others = [f"{_times(errors, r)} that of {RIVAL_NAMES[r]}" for r in tables.RIVALS if r != best]
    return (
        f"Over the LS-SVM paper's {errors.by_set['dataset'].nunique()} tables, its test error is "
        f"{_times(errors, best)} that of the strongest rival, {RIVAL_NAMES[best]}: {standing}. "
        f"It is {join(others)}."
    )


def _ensemble_time() -> str:
    results = tables.EXPERIMENT.run()
    best = tables.strongest(tables.against(results, "c-lssvem-cv"))
    times = tables.against(results, "c-lssvem-cv", [best], TIME)
    slowest = report.amount(times.by_set["estimate"].max(), TIME)
    return (
        f"Its fit takes {_times(times)} as long as that of {RIVAL_NAMES[best]}, and at worst "
        f"{slowest} times."
    )


def _elm() -> str:
    results = tables.EXPERIMENT.run()
    errors = tables.against(results, "elm-cv")
    nodes = results["n_active"].median()
    best = tables.strongest(errors)
    return (
        f"It keeps a median of {nodes:.0f} nodes. Its error is {_times(errors, best)} that of "
        f"{RIVAL_NAMES[best]}."
    )


def _small_elm() -> str:
    results = small_models.EXPERIMENT.run()
    logs = small_models.log_means(results)

    def against_better_network(ours: str) -> Effect:
        ratios = [small_models.ratio(logs, ours, rival) for rival in ("mlp-relu", "mlp-tanh")]
        return max(ratios, key=lambda effect: effect.estimate)

    trained = against_better_network("elm-trained")
    random = against_better_network("elm-random")
    return (
        f"With {results['budget'].min()} to {results['budget'].max()} nodes, its loss over "
        f"{results['dataset'].nunique()} other tables is {_ratio(random)} that of a tuned neural "
        f'network of the same size. With `hidden="trained"` it is {_ratio(trained)}.'
    )


def _linear() -> str:
    timed = timing.EXPERIMENT.run().dropna(subset="n_points")
    seconds = timed.groupby("method")["seconds"].agg(geometric_mean)
    f1 = recovery.EXPERIMENT.run().groupby("method")["f1"].mean()
    accuracy = genes.EXPERIMENT.run().pivot_table("accuracy", "dataset", "method")
    n_behind = (accuracy[genes.OURS] < accuracy["logistic-lasso"]).sum()
    return (
        f"On made-up tables, its path finds the true columns with a mean F1 score of "
        f"{f1[recovery.SOLVER]:.2f}. The best-subset library abess has {f1['abess']:.2f}, and the "
        f"minimax concave penalty (MCP) {f1['mcp']:.2f}. A cross-validated fit on 200 rows and "
        f"10,000 columns takes {seconds[timing.OURS] / seconds['mcp']:.2f} times as long as "
        f"skglm's MCP. On {n_behind} of {len(accuracy)} real tables of genes, a logistic lasso "
        "has the higher mean accuracy."
    )


def _half_solver() -> str:
    runs = elm_solver.EXPERIMENT.run()
    best = speed_ups.best_skglm(runs)
    n_at_or_below = (best["excess"] <= ROUNDING).sum()
    to_come_near = speed_ups.speed_up(speed_ups.stopped_early(best))
    from_zero = speed_ups.speed_up(speed_ups.skglm_from_zero(runs))
    return (
        f"It ends at or below the better objective of skglm, a library for sparse models, on "
        f"{n_at_or_below} of {len(best)} problems. To come within {speed_ups.NEAR:.1%} of that "
        f"objective, skglm takes {_times(to_come_near)} as long as our whole run. "
        "Started from zero it usually stops at a poorer objective, and takes "
        f"{_times(from_zero)} as long as ours. The most by which our median "
        f"answer can exceed the global minimum is {_certified_gaps()}."
    )


def _certified_gaps() -> str:
    trials = select(claims.elm_results(), method=claims.PROPOSED)
    gaps = 1 - trials["lower_bound"] / trials["objective"]
    per_cent = 100 * gaps.groupby(trials["dataset"]).median().sort_values()
    return join(f"{gap:.2g}% on {label(name)}" for name, gap in per_cent.items())


def _l1_solver() -> str:
    peers = speed_ups.fastest_l1_peer(elm_solver.EXPERIMENT.run())
    n_faster = (peers["seconds"] < peers["seconds_ours"]).sum()
    return (
        f"The fastest of scikit-learn, skglm and celer takes {_times(speed_ups.speed_up(peers))} "
        f"as long as ours, but is the faster on {n_faster} of {len(peers)} problems."
    )


def _large_data() -> str:
    rows = large.EXPERIMENT.run().query("dataset == 'waves'").sort_values("n_rows")
    last: Any = rows.groupby("method").last()
    ours = last.loc["lsmachines"]
    landmarks = last.loc["landmarks"]
    return (
        f"In one run on two cores, a {ours.n_hidden:,.0f}-node ℓ2-ℓ½ ELM fits {ours.n_rows:,.0f} "
        f"rows in {ours.seconds:.0f} s, with {ours.megabytes / 1000:.2f} GB beyond the input. Ten "
        f"kernels on landmarks fit {landmarks.n_rows:,.0f} rows in "
        f"{landmarks.megabytes / 1000:.1f} GB."
    )


def readme_section() -> str:
    items = {
        "The self-tuning ensemble": on_the_suite(),
        "The same on raw tables": beside_catboost(),
        "Its speed": f"{_time_beside_catboost()} {_beside_stopped()}",
        "The same on small, clean tables": f"{_ensemble()} {_ensemble_time()}",
        "The self-tuning ELM": f"{_elm()} {_small_elm()}",
        "The sparse linear model": _linear(),
        "The ℓ2-ℓ½ solver": _half_solver(),
        "The ℓ2-ℓ1 solver": _l1_solver(),
        "Large data": _large_data(),
    }
    ours = (
        "We hold the library to the same tests. A ratio is a geometric mean over the data sets, on "
        "equal threads. The benchmark chapters give the method and the hardware."
    )
    bullets = "\n".join(f"- **{name}.** {text}" for name, text in items.items())
    parts = ["## Headline figures", "### The papers' claims", findings.as_markdown()]
    lines = "\n\n".join([*parts, "### The library", ours, bullets]).splitlines()
    return "\n".join(_wrapped(line) for line in lines)


def _wrapped(line: str) -> str:
    indent = "  " if line.startswith("-") else ""
    return textwrap.fill(line, README_WIDTH, subsequent_indent=indent, break_on_hyphens=False)


if __name__ == "__main__":
    print(readme_section())
