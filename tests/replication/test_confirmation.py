"""The confirmatory study follows its plan, and its verdicts follow from the stored rows."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from replication import paths
from replication.confirm import kernel_elm, suite, tables
from replication.split import Split
from replication.verdicts import confirmation, inference
from replication.verdicts.comparisons import ACCURACY, ERROR, SPREAD

PLAN = (paths.ROOT / "book" / "plan.md").read_text(encoding="utf-8")
CLAIMS = confirmation.PAPER_CLAIMS | {"catboost": confirmation.BESIDE_CATBOOST}


def test_the_plan_is_as_it_was_before_the_run():
    assert hashlib.sha256(PLAN.encode()).hexdigest()[:16] == "ea428bd879c07b2f"


def test_the_plans_table_of_claims_is_the_codes():
    section = PLAN[PLAN.index("| Claim | Rivals") :].splitlines()[2:9]
    for line, claim in zip(section, CLAIMS.values(), strict=True):
        _, rivals, measure, count, deviation, detectable, level = line.strip("| ").split(" | ")
        assert (measure.lower(), int(count)) == (claim.measure.name, len(claim.datasets))
        n_rivals = 1 if "uncoupled" in rivals else len(rivals.split(","))
        assert n_rivals == len(claim.rivals)
        power = inference.rank_power(float(deviation), int(count), claim.measure.margin, n_rivals)
        assert float(detectable) == pytest.approx(power[0], rel=0.04)
        assert level == f"{power[1]:.0%}"


def test_no_test_counts_a_family_twice_or_a_table_that_was_used_before():
    assert {*tables.IN_THE_PAPERS, *tables.IN_DEVELOPMENT} <= set(suite.catalogue().index)
    for claim in CLAIMS.values():
        assert len({tables.family(name) for name in claim.datasets}) == len(claim.datasets)
        assert not set(claim.datasets) & {*tables.IN_THE_PAPERS, "pima"}
    assert not set(tables.for_our_models()) & set(tables.IN_DEVELOPMENT)


@pytest.mark.slow
@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_the_verdict_follows_a_planted_effect(claim):
    def verdict(sign):
        rows = claim.results()
        noise = np.random.default_rng(0).normal(0, 1e-3, len(rows))
        factor = 2.0 ** (noise - sign * (rows["method"] == claim.method))
        swing = (-1) ** rows["seed"]
        error = 10 + swing * factor if claim.measure is SPREAD else 10 * factor
        scores = {"accuracy": 100 - error, "mse": error**2, "constant_mse": 1e9}
        planted = {n: rows[n].mask(rows[n].notna(), v) for n, v in scores.items() if n in rows}
        return claim.decide(rows.assign(**planted)).verdict

    assert [verdict(sign) for sign in (1, -1, 0)] == [
        "holds",
        "does not hold",
        "no practical difference",
    ]


def test_a_blow_up_is_left_out_of_the_error_unless_every_split_has_one():
    theirs = pd.DataFrame({"mse": [1.0, 1.0, 9.0], "constant_mse": 10.0})

    def ratio(*errors):
        return np.exp(confirmation.table_effect(theirs.assign(mse=errors), theirs, ERROR))

    assert ratio(4, 4, 41) == pytest.approx(2)
    assert ratio(4, 4, 36) == pytest.approx(2)
    assert ratio(4, 4, 4) == pytest.approx(6 / 5)
    assert ratio(100, 100, 100) == pytest.approx(30 / 5)


def test_a_verdict_recomputes_from_the_file_alone():
    rows = pd.read_csv(paths.RESULTS / "confirm_elm.csv")
    means = rows.pivot_table("accuracy", "dataset", "method")
    decision = CLAIMS["pruning"].decide()
    assert decision.measure is ACCURACY
    for row in decision.overall.itertuples():
        leads = (means["l2-l0.5"] - means[row.rival]).to_numpy()
        pair_means = [(a + b) / 2 for i, a in enumerate(leads) for b in leads[i:]]
        assert row.estimate == pytest.approx(np.median(pair_means))
        assert (stats.wilcoxon(leads).pvalue < 0.025) == (row.p < 0.025)
    assert (rows["n_active"] <= rows["budget"]).all()


def test_the_kernel_elms_search_agrees_with_its_plain_fits(monkeypatch):
    monkeypatch.setattr(kernel_elm, "GRID", {"log2_C": [-3, 3], "log2_spread": [-2, 3]})
    X = np.random.default_rng(0).normal(size=(160, 3))
    y = np.digitize(np.sum(X**2, axis=1), [1.5, 3.5])
    halves = Split(X[:80], X[80:], y[:80], y[80:], has_classes=True)

    def accuracy(C, spread):
        return np.mean(kernel_elm.predict(halves, C, spread) == halves.y_test)

    best = max(accuracy(2.0**i, 2.0**j) for i in range(-3, 4) for j in range(-2, 4))
    assert accuracy(*kernel_elm.tuned(halves)) == best
