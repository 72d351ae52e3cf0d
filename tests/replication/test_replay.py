"""The stored results must be what today's code gives."""

import numpy as np
import pytest

from replication import paths
from replication.benchmarks import (
    boosting,
    coverage,
    elm_scaling,
    elm_solver,
    intervals,
    large,
    latency,
    lssvm_solver,
    rates,
    shift,
    small_models,
    speed,
    tables,
)
from replication.benchmarks.sparse import genes, recovery, timing
from replication.confirm import papers, published, suite, uci121
from replication.elm import experiments as elm
from replication.elm import frontier
from replication.lssvm import ablation, backbones, blow_ups, coupling, sinc
from replication.lssvm import experiments as lssvm
from replication.lssvm import images as scenes
from replication.lssvm import scenes as lssvm_scenes
from replication.runner.store import Store, environment
from replication.verdicts import simulation

EXPERIMENTS = [elm.ELM_UCI, elm.ELM_GENES, elm.ELM_FACES, sinc.EXPERIMENT]
EXPERIMENTS += [lssvm.REGRESSION, lssvm.CLASSIFICATION, lssvm.DIGITS, ablation.EXPERIMENT]
EXPERIMENTS += [lssvm_scenes.experiment(), lssvm_scenes.SHAPES, frontier.EXPERIMENT]
BENCHMARKS = [elm_solver.EXPERIMENT, elm_scaling.EXPERIMENT, lssvm_solver.EXPERIMENT]
BENCHMARKS += [tables.EXPERIMENT, intervals.EXPERIMENT, large.EXPERIMENT]
BENCHMARKS += [small_models.EXPERIMENT, latency.EXPERIMENT, boosting.EXPERIMENT]
BENCHMARKS += [coverage.EXPERIMENT, shift.EXPERIMENT, speed.EXPERIMENT, rates.EXPERIMENT]
BENCHMARKS += [genes.EXPERIMENT, recovery.EXPERIMENT, timing.EXPERIMENT]
# A whole trial of these takes long, so their own tests replay a part of one.
SLOW = [coupling.EXPERIMENT, simulation.EXPERIMENT, blow_ups.ABALONE]
SLOW += [papers.ELM, papers.LSSVM, uci121.EXPERIMENT, published.EXPERIMENT]
# Another BLAS rounds differently, which can flip a test row or a close choice of node. It moves
# the self-tuning ensemble's MSE by up to 2e-4, through the factors in single precision.
TOLERANCES = {
    "accuracy": {"abs": 0.9},
    "n_per_output": {"rel": 0.02},
    "objective": {"rel": 1e-3, "abs": 1e-6},
    "mse": {"rel": 1e-3},
    "receptive_field": {"abs": 0},
}


# On the larger sets only these methods are replayed; the others take many seconds.
QUICK = {
    **dict.fromkeys(("abalone", "whitewine", "space", "redwine", "mg", "concrete"), ("rr",)),
    **dict.fromkeys(("german", "usps"), ("rr", "rf")),
    "mnist": ("adaboost",),
    "resisc45": ("rr", "c-lssvem-grid"),
}


def is_quick(trial):
    is_slow = trial.method in ("bp", "printed", "printed-stable", "fixed-point", "elm-cv")
    if is_slow or "budgets" in trial.settings.get("model", ()):
        return trial.dataset == "ionosphere"
    is_small = trial.factors.get("n_hidden", 0) <= 1000 and trial.factors.get("n_kernels", 0) <= 20
    return is_small and trial.method in QUICK.get(trial.dataset, (trial.method,))


def sample(experiment, trials):
    """One quick trial of each method on each set."""
    chosen = {}
    for i in np.random.default_rng(0).permutation(len(trials)):
        if is_quick(trials[i]):
            chosen.setdefault((experiment.name, trials[i].dataset, trials[i].method), trials[i])
    return [pytest.param(experiment, trial, id="-".join(key)) for key, trial in chosen.items()]


SAMPLE = [each for experiment in EXPERIMENTS for each in sample(experiment, experiment.declare())]
SAMPLE += sample(tables.EXPERIMENT, tables.declare("mpg,sonar", list(tables.OURS)))


@pytest.mark.parametrize("experiment", EXPERIMENTS + BENCHMARKS + SLOW, ids=lambda each: each.name)
def test_exactly_the_declared_trials_are_stored(experiment):
    declared = {trial.fingerprint for trial in experiment.declare()}
    assert Store(paths.RESULTS, experiment.name).fingerprints() == declared


def other_version(experiment, method, here):
    """Why another library's model need not give the stored answer here, if there is a reason."""

    def version(machine, library):
        return machine["versions"].get(library) or machine["versions"].get(f"{library}-cpu")

    machines = Store(paths.RESULTS, experiment.name).environments()
    for library in getattr(experiment.methods.get(method), "libraries", ()):
        stored = {version(machine, library) for machine in machines} - {None}
        if stored != {version(here, library)}:
            return f"stored with {library} {sorted(stored)}, and this is {version(here, library)}"
    return None


def test_only_other_libraries_models_are_excused_by_their_version():
    stored = Store(paths.RESULTS, "lssvm_regression").environments()[-1]
    newer = {"versions": dict.fromkeys(stored["versions"], "99")}
    excused = {m for m in lssvm.REGRESSORS if other_version(lssvm.REGRESSION, m, newer)}
    assert set(lssvm.REGRESSORS) - excused == {m for m in lssvm.REGRESSORS if "lssv" in m}
    assert not any(other_version(lssvm.REGRESSION, m, stored) for m in lssvm.REGRESSORS)


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "trial"), SAMPLE)
def test_a_stored_trial_replays(experiment, trial, require):
    require(trial.dataset)
    if trial.dataset in ("resisc45", "none") and not backbones.is_installed():
        pytest.skip("needs the scenes extra")
    if trial.dataset == "resisc45" and not scenes.find_source(None):
        pytest.skip("needs the NWPU-RESISC45 images")
    if reason := other_version(experiment, trial.method, environment(1)):
        pytest.skip(reason)
    stored = Store(paths.RESULTS, experiment.name).frame([trial.fingerprint])
    for measured, (_, row) in zip(experiment.rows(trial), stored.iterrows(), strict=True):
        compared = [name for name in TOLERANCES if name in measured]
        if trial.method == "elm":
            compared.remove("objective")  # of an interpolation, it is rounding error
        assert compared
        for name in compared:
            # The paper's grid has kernels whose ridge is below rounding error.
            is_fragile = trial.method == "c-lssvem-grid" and trial.dataset != "sinc"
            tolerance = {"rel": 0.05} if is_fragile else TOLERANCES[name]
            assert measured[name] == pytest.approx(row[name], **tolerance), name


@pytest.mark.slow
@pytest.mark.parametrize("dataset", ["penguins", "credit"])
def test_the_ensemble_replays_on_a_real_table(dataset):
    trial = boosting.declare(dataset, boosting.OURS)[0]
    stored = Store(paths.RESULTS, boosting.EXPERIMENT.name).frame([trial.fingerprint])
    assert boosting.measure(trial)["loss"] == pytest.approx(stored["loss"].item(), rel=0.01)


@pytest.mark.slow
def test_a_timed_fit_on_many_classes_replays():
    (trial,) = speed.declare("chile", speed.OURS)
    stored = speed.EXPERIMENT.stored_row(fingerprint=trial.fingerprint)
    assert speed.measure(trial)["loss"] == pytest.approx(stored["loss"], rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["elm-sampled", "elm-trained"])
def test_a_small_model_replays(method):
    trial = small_models.declare("penguins", method)[0]
    stored = Store(paths.RESULTS, small_models.EXPERIMENT.name).frame([trial.fingerprint])
    # Training magnifies another BLAS's rounding.
    assert small_models.measure(trial)["loss"] == pytest.approx(stored["loss"].item(), rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "dataset", "method", "column"),
    [
        (papers.ELM, "hepatitis", "l2-l0.5", "accuracy"),
        (papers.LSSVM, "hepatitis", "ensembles", "accuracy"),
        (papers.LSSVM, "hitters", "ensembles", "mse"),
        (uci121.EXPERIMENT, "seeds", "c-lssvem-cv", "accuracy"),
        (uci121.EXPERIMENT, "seeds", "kernel-elm", "accuracy"),
        (published.EXPERIMENT, "counted", "c-lssvem-cv", "own_rank"),
        (genes.EXPERIMENT, "colon", "linear-cv", "n_active"),
        (recovery.EXPERIMENT, "made up", "ours", "f1"),
    ],
)
def test_a_trial_of_the_wider_studies_replays(experiment, dataset, method, column):
    if dataset in ("hepatitis", "seeds", "counted") and not suite.archive():
        pytest.skip("needs the UCI-121 suite, in the folder that LSMACHINES_DATA names")
    trial = next(t for t in experiment.declare() if (t.dataset, t.method) == (dataset, method))
    stored = Store(paths.RESULTS, experiment.name).frame([trial.fingerprint])
    measured = [row[column] for row in experiment.rows(trial)]
    assert measured == pytest.approx(stored[column].tolist(), rel=1e-3)
