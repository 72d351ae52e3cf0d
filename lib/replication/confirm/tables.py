"""Which tables decide which claims, by rules that ignore all results, and how they are split."""

import re
from collections.abc import Iterable

import numpy as np

from replication.confirm import regression_tables, suite
from replication.split import Split

# credit-approval holds the same applicants as Australian.
IN_THE_PAPERS = (
    "abalone", "balance-scale", "breast-cancer-wisc", "conn-bench-sonar-mines-rocks",
    "credit-approval", "ionosphere", "statlog-australian-credit", "statlog-german-credit",
    "wine-quality-red", "wine-quality-white",
)  # fmt: skip
# Our self-tuning models were developed on these, as well as on the papers' sets.
IN_DEVELOPMENT = ("contrac", "dermatology", "libras", "molec-biol-splice", "statlog-image")
# The tables that match one of these share their rows, or their source.
FAMILIES = (
    "acute-.*", "breast-cancer-wisc-.*", "cardiotocography-.*", "energy-.*",
    "heart-cleveland|statlog-heart", "oocytes_.*", "pittsburg-.*", "plant-.*", "vertebral-.*",
    "waveform.*",
)  # fmt: skip
MOST_ROWS = 900
TRAINING_SHARE = 2 / 3


def family(name: str) -> str:
    return next((pattern for pattern in FAMILIES if re.fullmatch(pattern, name)), name)


def _first_of_each_family(names: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(family(name), name)
    return list(first.values())


def _unused_by_the_papers() -> list[str]:
    return [name for name in suite.catalogue().index if name not in IN_THE_PAPERS]


def two_classes() -> list[str]:
    classes = suite.catalogue()["classes"]
    return _first_of_each_family(name for name in _unused_by_the_papers() if classes[name] == 2)


def more_classes() -> list[str]:
    """From the families that have no table of two classes."""
    taken = {family(name) for name in two_classes()}
    return _first_of_each_family(n for n in _unused_by_the_papers() if family(n) not in taken)


def regression() -> list[str]:
    return list(regression_tables.TABLES)


def for_our_models() -> list[str]:
    return _first_of_each_family(n for n in _unused_by_the_papers() if n not in IN_DEVELOPMENT)


def description(name: str) -> dict[str, object]:
    """All that a trial's rows depend on, beside its seed."""
    is_regression = name in regression_tables.TABLES
    version = regression_tables.VERSIONS if is_regression else suite.checksum(name)
    return {"table": version, "most_rows": MOST_ROWS, "training_share": TRAINING_SHARE}


def split(name: str, seed: int) -> Split:
    """The training rows are in random order, so their first rows are a random sample."""
    table = regression_tables.load(name) if name in regression_tables.TABLES else None
    y = table.y if table else suite.load(name)[1]
    rows = np.random.default_rng(seed).permutation(len(y))[:MOST_ROWS]
    train, test = np.split(rows, [round(TRAINING_SHARE * len(rows))])
    X = table.inputs(train) if table else suite.load(name)[0]
    return Split(X[train], X[test], y[train], y[test], has_classes=table is None)
