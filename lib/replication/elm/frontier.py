"""Test accuracy against nodes kept, with every ELM's penalties tuned on the training rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from lsmachines import solve_readout
from lsmachines._estimator.labels import decode, encode
from lsmachines._numeric.typing import Floats
from lsmachines.elm.sparsity import entry_threshold
from replication.elm import protocol
from replication.elm.methods import nodes_in_use, nodes_per_output, score_extra
from replication.runner import parameters
from replication.runner.experiment import Experiment
from replication.runner.extras import ExtraMethod
from replication.runner.methods import choose_methods, run_extra
from replication.runner.revisions import ELM_SOLVER
from replication.runner.sources import DataChoice, Source
from replication.runner.store import Row
from replication.runner.trials import Trial, with_each_seed
from replication.split import Split

BUDGETS = (5, 10, 20, 50, 100)
RIDGES = (0.003, 0.03, 0.3, 3.0)
# Ridge regression has no other penalty to tune, so it gets a wider grid.
LONE_RIDGES = tuple(10.0 ** (k / 2) for k in range(-8, 6))
PRUNED = ("l2-l0.5", "l0.5", "l2-l1", "l1")
MODELS = (*PRUNED, "l2", "l2-full")
TRIALS = 10
# ORL has 40 outputs, and one of its trials costs more than those of the other five sets together.
ORL_TRIALS = 5
SEARCH = {"folds": 3, "decay": 0.8, "steps": 50, "tol": 1e-4}


class Candidate(NamedTuple):
    """A readout on all training rows, and the cross-validated squared error of its penalties."""

    a: float
    b: float
    coef: Floats
    cv_error: float


def _solve(H: Floats, T: Floats, a: float, b: float, penalty: str, share: float = 1.0) -> Floats:
    """The loss is a sum, so a fit to a share of the rows gets that share of the penalty."""
    return solve_readout(H, T, lam=share, gamma=a, eps=b, penalty=penalty, tol=SEARCH["tol"]).coef


def _cv_error(H: Floats, T: Floats, a: float, b: float, penalty: str) -> float:
    folds = KFold(int(SEARCH["folds"]), shuffle=True, random_state=0)
    total = 0.0
    for train, held in folds.split(H):
        coef = _solve(H[train], T[train], a, b, penalty, share=len(train) / len(H))
        total += np.sum((H[held] @ coef - T[held]) ** 2)
    return total / T.size


def _emptying_penalty(H: Floats, T: Floats, b: float, penalty: str) -> float:
    """The least a at which no single node lowers the objective from β = 0."""
    pull = abs(H.T @ T).max(axis=1)
    if penalty == "l1":
        return float(pull.max())
    curvature = np.sum(H**2, axis=0) + 2 * b
    # The threshold grows as a to the power 2/3.
    return float((pull / entry_threshold(1.0, curvature)).max() ** 1.5)


def pruned_candidates(
    H: Floats, T: Floats, b: float, penalty: str, budgets: Sequence[int]
) -> Iterator[Candidate]:
    """Lower a step by step. For each budget, yield the last readout that keeps within it."""
    a = _emptying_penalty(H, T, b, penalty)
    last = {}
    for _ in range(int(SEARCH["steps"])):
        coef = _solve(H, T, a, b, penalty)
        count = nodes_in_use(coef)
        if count > max(budgets):
            break
        tightest = min(budget for budget in budgets if count <= budget)
        last[tightest] = (a, coef)
        a *= SEARCH["decay"]
    for a, coef in last.values():
        yield Candidate(a, b, coef, _cv_error(H, T, a, b, penalty))


def ridge_candidates(H: Floats, T: Floats, b: float, widths: Sequence[int]) -> Iterator[Candidate]:
    """The nodes are random, so the first few are a choice made without looking at the data."""
    for width in widths:
        coef = np.zeros((H.shape[1], T.shape[1]))
        coef[:width] = _solve(H[:, :width], T, 0.0, b, "l1")
        yield Candidate(0.0, b, coef, _cv_error(H[:, :width], T, 0.0, b, "l1"))


def best_within(
    H: Floats, T: Floats, model: str, ridges: Sequence[float], budgets: Sequence[int]
) -> list[Candidate]:
    """For each budget, the candidate within it that has the least cross-validated error."""
    empty = Candidate(a=np.inf, b=0.0, coef=np.zeros((H.shape[1], T.shape[1])), cv_error=np.inf)
    candidates = [empty]
    for b in ridges:
        if model in PRUNED:
            candidates += pruned_candidates(H, T, b, model.removeprefix("l2-"), budgets)
        else:
            candidates += ridge_candidates(H, T, b, budgets)
    best = []
    for budget in budgets:
        within = [each for each in candidates if nodes_in_use(each.coef) <= budget]
        best.append(min(within, key=lambda each: each.cv_error))
    return best


def declare(
    *,
    methods: Any = None,
    extra_methods: Any = None,
    trials: Any = None,
    seed: Any = 0,
    n_hidden: Any = None,
    budgets: Any = None,
    **data: Any,
) -> list[Trial]:
    limits = sorted({parameters.integer("budgets", each) for each in parameters.items(budgets)})
    changes = protocol.read_changes(n_hidden=n_hidden)
    chosen = choose_methods(methods, MODELS, extra_methods, tasks=[True])
    declared = []
    for source in DataChoice(**data).sources(protocol.SETTINGS, has_classes=True):
        setting = protocol.setting_for(source, "australian", changes)
        unseeded = [
            _trial(source, setting, method, extra, limits or list(BUDGETS))
            for method, extra in chosen.items()
        ]
        usual = ORL_TRIALS if source.name == "orl" else TRIALS
        seeds = parameters.seeds(seed, usual if parameters.is_unset(trials) else trials)
        declared += with_each_seed(unseeded, seeds)
    return declared


def _ridges(method: str) -> Sequence[float]:
    if method not in PRUNED:
        return LONE_RIDGES
    return RIDGES if method.startswith("l2-") else (0.0,)


def search_of(method: str, budgets: Sequence[int] = BUDGETS) -> dict[str, Any]:
    """A budget counts each node that any output uses."""
    return SEARCH | {"ridges": _ridges(method), "budgets": list(budgets), "counts": "nodes in use"}


def _trial(
    source: Source,
    setting: protocol.Setting,
    method: str,
    extra: ExtraMethod | None,
    budgets: list[int],
) -> Trial:
    """With a seed of 0, and a row for each budget."""
    if extra or method == "l2-full":
        budgets = [setting.n_hidden]
    model = extra.settings if extra else search_of(method, budgets)
    return Trial(
        source.name,
        method,
        seed=0,
        factors={"n_hidden": setting.n_hidden},
        settings={"n_train": setting.n_train, "model": model},
        revision=ELM_SOLVER,
        n_rows=len(budgets),
        notes={"overlap": setting.overlap},
        data=source,
        extra=extra,
    )


def measure(trial: Trial) -> list[Row]:
    data = protocol.split(trial.source, trial.seed, trial.settings["n_train"])
    if trial.extra:
        return run_extra(data, trial, score_extra)
    return measure_on(data, trial)


def measure_on(data: Split, trial: Trial) -> list[Row]:
    layer = protocol.hidden_layer(data.X_train.shape[1], trial.factors["n_hidden"], trial.seed)
    classes = np.unique(data.y_train)
    H = layer(data.X_train)
    H_test = layer(data.X_test)
    T = encode(data.y_train, classes)
    model = trial.settings["model"]
    chosen = best_within(H, T, trial.method, model["ridges"], model["budgets"])
    return [
        {
            "budget": budget,
            **data.scores(decode(H_test @ best.coef, classes)),
            "n_per_output": nodes_per_output(best.coef),
            "n_active": nodes_in_use(best.coef),
            "a": best.a,
            "b": best.b,
            "cv_error": best.cv_error,
        }
        for budget, best in zip(model["budgets"], chosen, strict=True)
    ]


def mean_over_budgets(results: pd.DataFrame) -> pd.DataFrame:
    """One row for each trial, whose accuracy is the mean height of its curve."""
    trials = results.groupby(["dataset", "method", "seed", "is_extra"], sort=False)
    means = trials[["accuracy", "overlap"]].mean().reset_index()
    means.attrs = results.attrs
    return means


EXPERIMENT = Experiment("elm_frontier", declare, measure)
