"""Plant an effect for each claim, and require its verdict to follow."""

import numpy as np
import pytest

from replication import paths
from replication.verdicts import claims, confirmation, findings, headlines

MAIN = "variant == 'main' and in_table"
FRESH, FIXED = f"{MAIN} and split == 'fresh'", f"{MAIN} and split == 'fixed'"
PROPOSED, VALIDATED = "method == 'l2-l0.5'", "method == 'c-lssvem-validated'"
DIGITS, SCENES = "dataset in ('mnist', 'usps')", "dataset in ('vgg16', 'resnet18', 'resnet50')"
TABLES = f"not {DIGITS} and not {SCENES}"
# What each claim is about, written here without looking at its definition: the quality, the rows
# that are said to have more of it, and the trials on which they are.
ELM = {
    "others": ("fit", PROPOSED, FRESH),
    "accurate": ("fit", PROPOSED, FRESH),
    "printed": ("fit", "method == 'printed'", FRESH),
    "stable step": ("fit", "method == 'printed-stable'", FRESH),
    "sparser": ("sparsity", PROPOSED, FRESH),
    "sparsest": ("sparsity", PROPOSED, FRESH),
    "pure": ("sparsity", "method == 'l0.5'", FRESH),
    "steadier": ("stability", PROPOSED, FIXED),
    "steadiest": ("stability", PROPOSED, FIXED),
    "stable": ("stability", PROPOSED, FRESH),
    "faster": ("speed", "method in ('l0.5', 'l2-l0.5')", f"{FRESH} and dataset != 'orl'"),
    "pruning": ("fit", PROPOSED, "seed >= 0"),
    "ridge": ("fit", PROPOSED, "seed >= 0"),
}
LSSVM = {
    "single": ("fit", VALIDATED, f"not {SCENES}"),
    "average": ("fit", VALIDATED, f"not {SCENES}"),
    "coupling": ("fit", VALIDATED, TABLES),
    "tuned": ("fit", "coupling == 1", "lam == 0.1"),
    "regression": ("fit", VALIDATED, "mse.notna()"),
    "classification": ("fit", VALIDATED, f"accuracy.notna() and {TABLES}"),
    "digits": ("fit", VALIDATED, DIGITS),
    "scenes": ("fit", VALIDATED, SCENES),
    "mended": ("fit", "method == 'c-lssvem-mended'", TABLES),
    "random": ("fit", "method == 'c-lssvem-grid'", f"not {SCENES}"),
    "stable": ("stability", VALIDATED, f"not {SCENES}"),
}
CASES = [
    pytest.param(known[key], meaning, id=f"{paper}-{key}")
    for paper, known, meanings in (
        ("elm", claims.ELM_CLAIMS, ELM),
        ("lssvm", claims.LSSVM_CLAIMS, LSSVM),
    )
    for key, meaning in meanings.items()
]


def planted(results, meaning, sign, on_one_set=False):
    """Every method is made alike, but for the effect. Trials outside the claim get its opposite."""
    quality, who, where = meaning
    is_favoured, is_inside = (results.eval(each, engine="python") for each in (who, where))
    gain = np.where(is_inside, sign, -1 if sign >= 0 else 1) * is_favoured
    if on_one_set:
        gain *= ~is_inside | (results["dataset"] == results.loc[is_inside, "dataset"].iloc[0])

    def factor(name):
        noise = np.random.default_rng(0).normal(0, 1e-3, len(results))
        return 2.0 ** (noise - gain * (name == quality))

    error = 10 * factor("fit") + (-1) ** results["seed"] * factor("stability")
    scores = {"accuracy": 100 - error, "mse": error**2, "output_mse": error**2}
    scores |= {"n_active": 50 * factor("sparsity"), "seconds": factor("speed")}
    if "cv_mse" in results:
        scores["cv_mse"] = abs(np.log10(results["lam"]) + 1)
    return results.assign(
        **{n: results[n].mask(results[n].notna(), v) for n, v in scores.items() if n in results}
    )


def test_no_claim_is_left_out():
    assert (ELM.keys(), LSSVM.keys()) == (claims.ELM_CLAIMS.keys(), claims.LSSVM_CLAIMS.keys())


@pytest.mark.parametrize(("claim", "meaning"), CASES)
def test_the_verdict_follows_a_planted_effect(claim, meaning):
    def tested(sign, on_one_set=False):
        results = planted(claim.results(), meaning, sign, on_one_set)
        return claim._replace(results=lambda: results).test()

    def verdict(sign, on_one_set=False):
        return tested(sign, on_one_set).verdict

    if meaning[2] in (DIGITS, SCENES):  # too few sets
        for sign, outcome in {+1: "better", -1: "worse", 0: "equal"}.items():
            assert set(tested(sign).by_set["outcome"]) == {outcome}
        assert verdict(+1) == "no overall verdict"
        return
    assert verdict(+1) == "holds"
    assert verdict(-1) == "does not hold"
    assert verdict(0) == "no practical difference"
    assert verdict(+1, on_one_set=True) == "holds in part"


@pytest.mark.parametrize(("claim", "meaning"), CASES)
def test_every_rival_that_a_claim_names_has_trials(claim, meaning):
    tested = claim.test().by_set
    absent = set(claim.pairs) - set(zip(tested["method"], tested["rival"], strict=True))
    # The LS-SVM paper has other rivals for each kind of data.
    assert {rival for _, rival in absent} <= set(claims.LSSVM_RIVALS)
    assert tested.groupby("dataset").size().min() >= min(len(claim.pairs), 5)


def test_the_readme_has_the_stored_results():
    readme = (paths.ROOT / "README.md").read_text()
    assert len(readme.split()) < 800
    start = readme.index("## What held up")
    section = readme[start : readme.index("\n## ", start)]
    assert section.split() == headlines.readme_section().split(), (
        "Replace the README's section with the output of: python -m replication.verdicts.headlines"
    )


def test_the_evidence_names_where_an_effect_was_planted():
    claim = claims.ELM_CLAIMS["others"]

    def evidence(sign, on_one_set):
        results = planted(claim.results(), ELM["others"], sign, on_one_set)
        return findings.evidence(claim._replace(results=lambda: results).test())

    assert evidence(+1, on_one_set=True) == "It clearly leads all of them on Australian."
    assert evidence(-1, on_one_set=False) == "It clearly trails all of them on every set."
    assert evidence(0, on_one_set=False) == "No single comparison is clear."


@pytest.mark.slow
def test_the_summary_has_each_confirmed_verdict_beside_the_explored_one():
    lines = findings.as_markdown().splitlines()
    explored = claims.LSSVM_CLAIMS | {"pruning": claims.ELM_CLAIMS["pruning"]}
    for key, claim in confirmation.PAPER_CLAIMS.items():
        (line,) = (each for each in lines if (findings.ELM | findings.LSSVM)[key] in each)
        assert f"**{claim.decide().verdict}**" in line
        assert line.endswith(f"{explored[key].test().verdict}.)")
