"""What matters in the coupled ensemble: each setting changed alone, from the paper's values."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsmachines import Polynomial
from lsmachines.lssvm.kernels import Kernel
from replication.lssvm import protocol, report
from replication.lssvm.methods import coupled, ours
from replication.lssvm.protocol import LAM, N_KERNELS, R
from replication.runner.methods import Options
from replication.runner.revisions import LSSVM_SOLVER
from replication.runner.store import Row
from replication.runner.trials import Experiment, Names, Trial, choose, seeds
from replication.split import Split
from replication.verdicts.inference import judged

DATASETS = ("housing", "mpg", "sonar", "pima")
BASE: Row = {
    "coupling": 1.0,
    "order": "given",
    "n_kernels": N_KERNELS,
    "r": R,
    "scaling": "standard",
}
CHANGES: dict[str, tuple[Any, ...]] = {
    "coupling": (0.0, 0.1, 10.0),
    "order": ("reversed", "shuffled"),
    "n_kernels": (10, 50, 100, 150),
    "r": (1.25, 4, 16),
    "scaling": ("range",),
}


class Bank(NamedTuple):
    """`kernels` gives a trial's kernels from first choice to last; None is the default bank."""

    kernels: Callable[[Trial, Split], Sequence[Kernel] | None]
    varied: tuple[str, ...]


@lru_cache(maxsize=4)
def _ranking(dataset: str, seed: int, scaling: str) -> list[Polynomial]:
    return protocol.validated_kernels(protocol.split(dataset, seed).scaled(scaling))


def _random(trial: Trial, data: Split) -> list[Polynomial]:
    return protocol.random_kernels(trial.seed)[: trial.factors["n_kernels"]]


def _validated(trial: Trial, data: Split) -> list[Polynomial]:
    ranking = _ranking(trial.dataset, trial.seed, trial.factors["scaling"])
    return ranking[: trial.factors["n_kernels"]]


def _normalised(trial: Trial, data: Split) -> list[Polynomial]:
    return protocol.normalised(_random(trial, data), data.X_train)


BANKS = {
    "c-lssvem-grid": Bank(_random, tuple(CHANGES)),
    "c-lssvem-validated": Bank(_validated, tuple(CHANGES)),
    "c-lssvem-normalised": Bank(_normalised, ("coupling", "scaling")),
    "c-lssvem-default": Bank(lambda trial, data: None, ("coupling",)),
}


def declare(
    datasets: Names = None, methods: Names = None, trials: int = 10, seed: int = 0
) -> list[Trial]:
    return [
        Trial(dataset, bank, trial_seed, BASE | change, {"lam": LAM}, LSSVM_SOLVER)
        for dataset in choose("datasets", datasets, DATASETS)
        for trial_seed in seeds(seed, trials)
        for bank in choose("methods", methods, BANKS)
        for change in [
            {},
            *({name: value} for name in BANKS[bank].varied for value in CHANGES[name]),
        ]
    ]


def _ensemble(options: Options, data: Split, trial: Trial) -> Any:
    if (kernels := BANKS[trial.method].kernels(trial, data)) is not None:
        given = np.arange(len(kernels))
        shuffled = np.random.default_rng([trial.seed, 1]).permutation(given)
        orders = {"given": given, "reversed": given[::-1], "shuffled": shuffled}
        kernels = [kernels[i] for i in orders[trial.factors["order"]]]
    varied = {name: trial.factors[name] for name in ("coupling", "r")}
    return coupled(options | varied | {"kernels": kernels}, data, trial)


def measure(trial: Trial) -> list[Row]:
    data = protocol.split(trial.dataset, trial.seed).scaled(trial.factors["scaling"])
    return ours(_ensemble, {}).run(trial.settings, data, trial)


def with_errors(results: pd.DataFrame) -> pd.DataFrame:
    """Add `error` and `train_error`: the MSE, or the per cent of rows that are misclassified."""
    measures = ["mse", "accuracy", "train_mse", "train_accuracy"]
    rows = results.reindex(columns=results.columns.union(measures, sort=False))
    for prefix in ("", "train_"):
        rows[f"{prefix}error"] = rows[f"{prefix}mse"].fillna(100 - rows[f"{prefix}accuracy"])
    return rows


def varying(results: pd.DataFrame, setting: str | None) -> pd.DataFrame:
    """The rows in which all other settings have the paper's values, for the banks that vary it."""
    for name, value in BASE.items():
        results = results if name == setting else results[results[name] == value]
    if setting is None:
        return results
    results = results[[setting in BANKS[bank].varied for bank in results["method"]]]
    order = {"method": list(BANKS).index, "dataset": DATASETS.index}
    keys = (
        ["method", "dataset"] if isinstance(BASE[setting], str) else ["method", setting, "dataset"]
    )
    return results.sort_values(keys, key=lambda c: c.map(order.get(c.name, float)), kind="stable")


def against_base(results: pd.DataFrame, setting: str, level: float = 0.05) -> pd.DataFrame:
    """Test each other value of a setting against the paper's, as one family."""
    tests = []
    for bank, rows in varying(results, setting).groupby("method", sort=False):
        pairs = [(value, BASE[setting]) for value in CHANGES[setting]]
        for measure, sign in (("mse", -1), ("accuracy", 1)):
            table = report.paired(rows.assign(method=rows[setting]), measure, pairs)
            tests.append(table.assign(bank=bank, gain=sign * table["difference"]))
    if not tests:
        return pd.DataFrame(columns=["value", "outcome"])
    table = pd.concat(tests, ignore_index=True).rename(columns={"method": "value"})
    return judged(table, table["gain"] > 0, level)


EXPERIMENT = Experiment("lssvm_ablation", declare, measure)
