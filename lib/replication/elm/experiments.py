"""The sparse ELM paper's experiments: UCI sets, gene sets and faces."""

from collections.abc import Sequence
from typing import Any

from replication.elm import protocol
from replication.elm.methods import METHODS, PAPER_METHODS, SELF_TUNING
from replication.elm.protocol import MODELS, SETTINGS
from replication.runner.store import Row
from replication.runner.trials import Experiment, Names, Trial, choose, seeds

UCI, GENES = ("australian", "ionosphere", "balance"), ("colon", "dlbcl")
WIDTHS = (200, 400, 600, 800, 1000, 1200)
FACE_WIDTHS = (500, 1000, 1500, 2000, 2500, 3000, 3500, 4000)
# Other readings of what the paper leaves open, as changes to the data or to the layer.
VARIANTS: dict[str, dict[str, Any]] = {
    "main": {},
    "small weights": {"weight_scale": "auto"},
    "large projection": {"components": 27},
}


def _trial(dataset: str, method: str, seed: int, n_hidden: int, split: str, variant: str) -> Trial:
    settings: dict[str, Any] = {"n_train": SETTINGS[dataset].n_train, **VARIANTS[variant]}
    if dataset == "orl":
        settings.setdefault("components", protocol.FACE_COMPONENTS)
    settings["model"] = METHODS[method].options_for(SETTINGS[dataset])
    factors = {"n_hidden": n_hidden, "split": split, "variant": variant}
    return Trial(dataset, method, seed, factors, settings, METHODS[method].revision)


def _widths(dataset: str, method: str, sweep: Sequence[int], swept: bool = True) -> Sequence[int]:
    """The six ELMs run at every width of a sweep, and the other methods at the table's."""
    return sweep if swept and method in MODELS else [SETTINGS[dataset].n_hidden]


def declare_uci(
    datasets: Names = None, methods: Names = None, trials: int = 30, seed: int = 0
) -> list[Trial]:
    return [
        _trial(dataset, method, trial_seed, width, split, "main")
        for dataset in choose("datasets", datasets, UCI)
        for split in ("fresh", "fixed")
        for trial_seed in seeds(seed, trials)
        for method in choose("methods", methods, METHODS)
        if split == "fresh" or method in PAPER_METHODS
        for width in _widths(dataset, method, WIDTHS)
    ]


def declare_genes(
    datasets: Names = None, methods: Names = None, trials: int = 30, seed: int = 0
) -> list[Trial]:
    readings = (("fresh", "main"), ("fixed", "main"), ("fresh", "small weights"))
    return [
        _trial(dataset, method, trial_seed, width, split, variant)
        for dataset in choose("datasets", datasets, GENES)
        for split, variant in readings
        for trial_seed in seeds(seed, trials)
        for method in choose("methods", methods, PAPER_METHODS | SELF_TUNING)
        if variant == "main" or method in MODELS
        if split == "fresh" or method in PAPER_METHODS
        for width in _widths(dataset, method, WIDTHS, dataset == "colon" and variant == "main")
    ]


def declare_faces(methods: Names = None, trials: int = 30, seed: int = 0) -> list[Trial]:
    # The second reading is swept only for the two models that have a closed form.
    return [
        _trial("orl", method, trial_seed, width, "fresh", variant)
        for trial_seed in seeds(seed, trials)
        for variant in ("main", "large projection")
        for method in choose("methods", methods, PAPER_METHODS)
        if variant == "main" or method in ("svm", *MODELS)
        for width in _widths(
            "orl", method, FACE_WIDTHS, variant == "main" or method in ("elm", "l2")
        )
    ]


def measure(trial: Trial) -> list[Row]:
    settings = trial.settings
    split_seed = trial.seed if trial.factors["split"] == "fresh" else None
    components = settings.get("components", protocol.FACE_COMPONENTS)
    data = protocol.split(trial.dataset, split_seed, settings["n_train"], components)
    return METHODS[trial.method].run(settings["model"], data, trial)


ELM_UCI = Experiment("elm_uci", declare_uci, measure, METHODS)
ELM_GENES = Experiment("elm_genes", declare_genes, measure, METHODS)
ELM_FACES = Experiment("elm_faces", declare_faces, measure, METHODS)
