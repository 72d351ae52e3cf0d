"""The papers' claims as families of tests on the stored trials."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from replication.elm import experiments as elm
from replication.elm import report as elm_report
from replication.elm.protocol import MODELS
from replication.lssvm import ablation
from replication.lssvm import experiments as lssvm
from replication.lssvm import report as lssvm_report
from replication.lssvm import scenes as lssvm_scenes
from replication.lssvm.protocol import CLASSIFICATION, DIGITS, REGRESSION
from replication.lssvm.report import RANDOM, VALIDATED
from replication.verdicts.inference import compare, judged, paired, verdict

PROPOSED = "l2-l0.5"
LSSVM_RIVALS = (
    "rr", "svr", "rf", "gbr", "dtr", "xgboost", "knora-e", "ola", "adaboost", "vote", "quadratic"
)  # fmt: skip
LSSVM_METHODS = (VALIDATED, *LSSVM_RIVALS)
PRINTED_TRIALS = 10


class Claim(NamedTuple):
    """A statement, and the family of comparisons that tests it."""

    statement: str
    comparisons: pd.DataFrame

    @property
    def verdict(self) -> str:
        return verdict(self.comparisons["outcome"])


@cache
def elm_results() -> pd.DataFrame:
    runs = [each.run() for each in (elm.ELM_UCI, elm.ELM_GENES, elm.ELM_FACES)]
    return pd.concat(runs, ignore_index=True)


@cache
def lssvm_results() -> pd.DataFrame:
    runs = [each.run() for each in (lssvm.REGRESSION, lssvm.CLASSIFICATION, lssvm.DIGITS)]
    scenes = lssvm_scenes.experiment().run()
    return pd.concat([*runs, scenes.assign(dataset=scenes["backbone"])], ignore_index=True)


def _deviation(trials: pd.DataFrame, values: pd.Series) -> pd.Series:
    """How far each trial lies from its method's median."""
    return (
        values - values.groupby([trials["dataset"], trials["method"]]).transform("median")
    ).abs()


def elm_claims(level: float = 0.05) -> dict[str, Claim]:
    trials = elm_report.select(elm_results())
    trials = trials.assign(
        deviation=_deviation(trials, trials["accuracy"]), log_seconds=np.log2(trials["seconds"])
    )

    def family(measure: str, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        # The paper gives no times for ORL.
        rows = trials[trials["dataset"] != "orl"] if measure == "log_seconds" else trials
        return compare(rows, measure, pairs, higher_is_better=measure == "accuracy", level=level)

    rivals = [method for method in ("bp", "svm", *MODELS) if method != PROPOSED]
    against_all = [(PROPOSED, rival) for rival in rivals]
    as_printed = [("printed", rival) for rival in rivals]
    pure = [("l0.5", model) for model in MODELS if model != "l0.5"]
    timed = [("l0.5", "l1"), (PROPOSED, "l2-l1")]
    return {
        "accurate": Claim(
            "ℓ2-ℓ½ is more accurate than the other seven", family("accuracy", against_all)
        ),
        "printed": Claim("The same, with Algorithm 1 as printed", family("accuracy", as_printed)),
        "sparser": Claim(
            "ℓ2-ℓ½ is sparser than ℓ2-ℓ1", family("n_per_output", [(PROPOSED, "l2-l1")])
        ),
        "sparsest": Claim(
            "ℓ2-ℓ½ is sparser than every other ELM", family("n_per_output", against_all[2:])
        ),
        "pure": Claim("ℓ½ is the sparsest", family("n_per_output", pure)),
        "stable": Claim(
            "ℓ2-ℓ½ is more stable than the other seven", family("deviation", against_all)
        ),
        "faster": Claim(
            "ℓ½ models train faster than ℓ1 models, with our solver", family("log_seconds", timed)
        ),
    }


def lssvm_claims(level: float = 0.05) -> dict[str, Claim]:
    trials = lssvm_results()

    def family(datasets: tuple[str, ...], method: str = VALIDATED) -> pd.DataFrame:
        rows, pairs = trials[trials["dataset"].isin(datasets)], [(method, r) for r in LSSVM_RIVALS]
        errors, scores = paired(rows, "mse", pairs), paired(rows, "accuracy", pairs)
        is_better = [*(errors["difference"] < 0), *(scores["difference"] > 0)]
        table = pd.concat([part for part in (errors, scores) if len(part)], ignore_index=True)
        return judged(table, pd.Series(is_better), level)

    spreads = trials.assign(deviation=_deviation(trials, trials["accuracy"].fillna(trials["mse"])))
    pairs = [(VALIDATED, r) for r in LSSVM_RIVALS]
    alone = ablation.against_base(ablation.EXPERIMENT.run(), "coupling").query("value == 0")
    stable = compare(spreads, "deviation", pairs, higher_is_better=False, level=level)
    drawn = family((*REGRESSION, *CLASSIFICATION, *DIGITS), RANDOM)
    return {
        "regression": Claim("It has a lower MSE than six regressors", family(REGRESSION)),
        "classification": Claim(
            "It is more accurate than five classifiers on tables", family(CLASSIFICATION)
        ),
        "digits": Claim("It is more accurate than five classifiers on digits", family(DIGITS)),
        "scenes": Claim(
            "The same on scenes, in our smaller setting", family(lssvm_scenes.BOOK_BACKBONES)
        ),
        "random": Claim("It wins on tables and digits with random kernels of its grid", drawn),
        "stable": Claim("It is more stable than its rivals", stable),
        "coupling": Claim("Coupling lowers its error", judged(alone, alone["gain"] < 0, level)),
    }


def printed_errors() -> pd.DataFrame:
    """Tables 1 and 2 of the LS-SVM paper, and whether MAE² > MSE whatever the rounding."""
    both = pd.DataFrame({name: lssvm_report.printed(name)["mean"] for name in ("mse", "mae")})
    return both.assign(is_impossible=(both["mae"] - 5e-4) ** 2 > both["mse"] + 5e-4)


def impossible_spreads() -> pd.DataFrame:
    """The spread is greatest if all trials but one score 100."""
    cells = lssvm_report.printed("accuracy")
    cells = cells.assign(most=(100 - cells["mean"] + 5e-4) * np.sqrt(PRINTED_TRIALS))
    return cells[cells["sd"] > cells["most"]]
