"""The papers' main claims in words, each with its verdict and the evidence that decided it."""

from collections import defaultdict

import numpy as np

from replication.confirm import tables
from replication.display import join
from replication.labels import label, spelt_out
from replication.lssvm.report import VALIDATED
from replication.verdicts import claims, confirmation, decisions, report
from replication.verdicts.comparisons import (
    BETTER,
    EQUAL,
    ERROR,
    INCONCLUSIVE,
    NO_DIFFERENCE,
    TOO_FEW,
    WORSE,
    Comparison,
)

# An ensemble has collapsed where its heaviest member has this weight in the median trial.
COLLAPSED = 0.95
ELM = {
    "pruning": "On two classes, is it more accurate for its size than tuned ELMs pruned by ℓ1?",
    "sparser": "Does it keep fewer nodes than ℓ2-ℓ1?",
    "steadier": "Does its accuracy depend less on the random layer than an unpenalised ELM's?",
    "others": "Is it more accurate than an unpenalised ELM, an SVM and a trained network?",
    "accurate": "With the paper's settings and our solver, does it beat ELMs with other penalties?",
}
LSSVM = {
    "classification": "Is it more accurate than the paper's rivals on tables of two classes?",
    "regression": "Does it have less error than the paper's rivals in regression?",
    "single": "Does it have less error than its best kernel alone?",
    "coupling": "Does the coupling lower its error at the paper's settings?",
    "stable": "Does its error vary less between trials than its rivals'?",
    "tuned": "Does the coupling lower its error once the ridge is tuned?",
    "digits": "Is it more accurate than the paper's rivals on handwritten digits?",
}
ANSWERS = {
    INCONCLUSIVE: "the trials are **{}**",
    NO_DIFFERENCE: "there is **{}**",
    TOO_FEW: "we give **{}**",
}


def _where(comparison: Comparison, outcome: str) -> str:
    """Such as "the SVM on Balance". Rivals with the same sets are named together."""
    table = comparison.by_set
    rivals_on = defaultdict(list)
    for rival, rows in table[table["outcome"] == outcome].groupby("rival", sort=False):
        is_all = len(rows) == table["dataset"].nunique()
        sets = "every set" if is_all else join(map(label, rows["dataset"]))
        rivals_on[sets].append(spelt_out(str(rival)))
    n_rivals = table["rival"].nunique()
    parts = []
    for sets, rivals in rivals_on.items():
        who = "all of them" if 1 < n_rivals == len(rivals) else join(rivals)
        parts.append(f"{who} on {sets}")
    return ", and ".join(parts)


def sets_with(comparison: Comparison, outcome: str) -> str:
    names = comparison.by_set.query("outcome == @outcome")["dataset"].unique()
    return join(map(label, names)) if len(names) else ""


def evidence(comparison: Comparison) -> str:
    """Where the trials are clear. If they are nowhere so, the effect across the sets."""
    clear = []
    for outcome, verb in {BETTER: "leads", WORSE: "trails"}.items():
        where = _where(comparison, outcome)
        if where:
            clear.append(f"It clearly {verb} {where}.")
    level_on = sets_with(comparison, EQUAL)
    if clear and level_on and comparison.by_set["rival"].nunique() == 1:
        clear.append(f"On {level_on} they are level.")
    if clear:
        return " ".join(clear)
    n_pairs = len(comparison.overall)
    if n_pairs > decisions.MOST_EFFECTS:
        return "No single comparison is clear."

    measure = comparison.measure
    effects = []
    for row in comparison.overall.itertuples():
        effect = f"{report.amount(row.estimate, measure)} ({report.interval(row, measure)})"
        if n_pairs > 1:
            effect += f" against {label(row.rival)}"
        effects.append(effect)
    what = f"ratio of {measure.name}s" if measure.is_ratio else "lead in percentage points"
    return f"The {what} is {join(effects)}."


def _collapsed() -> list[str]:
    results = claims.lssvm_results()
    rows = results[results["method"] == VALIDATED]
    weights = rows.groupby("dataset", sort=False)["top_weight"].median()
    return list(weights.index[weights > COLLAPSED])


def collapse() -> str:
    """That kernel is the one that fits the training rows best, which need not be the best one."""
    single = claims.LSSVM_CLAIMS["single"].test().by_set.set_index("dataset")
    ratio = report.amount(single.loc["usps", "estimate"], ERROR)
    return (
        f"On {join(map(label, _collapsed()))}, one kernel takes over {COLLAPSED:.0%} of the "
        "weight in the median trial. It need not be the best kernel: on USPS the ensemble has "
        f"{ratio} times the error of that one."
    )


def blow_ups() -> str:
    table = confirmation.blow_ups(confirmation.lssvm_results())
    ours = table.loc[VALIDATED]
    rivals = table.dropna(subset="adjusted_p")
    is_clear = (rivals["adjusted_p"] < confirmation.LEVEL).any()
    return (
        "A *blow-up* is a regression trial with over twice the error of predicting the mean. "
        f"The ensemble had one in {ours['rate']:.1%} of the trials, on {ours['n_tables']:.0f} of "
        f"{len(tables.regression())} outside tables, and its rivals in at most "
        f"{rivals['rate'].max():.1%}. That difference is {'clear' if is_clear else 'not clear'}. "
        "The comparisons of errors on outside tables leave those trials out."
    )


def _answer(verdict: str) -> str:
    return ANSWERS.get(verdict, "the claim **{}**").format(verdict)


def finding(key: str, question: str, comparison: Comparison) -> str:
    """`comparison` is on the paper's own sets."""
    if key not in confirmation.PAPER_CLAIMS:
        n_sets = comparison.by_set["dataset"].nunique()
        answer = _answer(comparison.verdict)
        return f"- {question} On {n_sets} of the papers' sets, {answer}. {evidence(comparison)}"
    decision = confirmation.PAPER_CLAIMS[key].decide()
    return (
        f"- {question} On {len(decision.effects)} outside tables, {_answer(decision.verdict)}. "
        f"{decisions.evidence(decision)} (On the paper's sets: {comparison.verdict}.)"
    )


KEY = (
    "A verdict on *outside tables*, which the papers did not use, comes from a test that we fixed "
    "before the run. One on the papers' own sets is exploratory. A lead is *clear* if it is too "
    "large for chance, and brackets hold 95% intervals. *No practical difference* rules out a "
    f"typical change of {np.expm1(ERROR.margin):.0%} in the error. "
    "Both papers leave parts of their protocol open, so each verdict holds under our assumptions, "
    "and does not say that a printed result is wrong."
)


def _findings(questions: dict[str, str], known: dict[str, claims.Claim]) -> str:
    return "\n".join(
        finding(key, question, known[key].test()) for key, question in questions.items()
    )


def as_markdown() -> str:
    return "\n\n".join(
        [
            KEY,
            "**The sparse ELM** has the penalty ℓ2-ℓ½. Its main rival, ℓ2-ℓ1, replaces ℓ½ with the "
            "more usual *ℓ1 penalty*, the sum of the weights' sizes.",
            _findings(ELM, claims.ELM_CLAIMS),
            "**The coupled ensemble** has its kernels chosen on held-out rows. Among its rivals, "
            "KNORA-E and OLA choose among decision trees for each row.",
            _findings(LSSVM, claims.LSSVM_CLAIMS),
            f"{blow_ups()} {collapse()}",
        ]
    )
