import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from replication import paths
from replication.runner.store import Store
from replication.runner.trials import STORED_ONLY, Experiment, Trial, choose

# Logs each trial that it starts, and dies without warning at a given seed.
PROGRAM = """
import os, sys, time
from replication.runner.trials import Experiment, Trial

def measure(trial):
    if trial.seed == int(sys.argv[2]):
        os.kill(os.getpid(), 9)
    with open(os.path.join(sys.argv[1], "log"), "a") as log:
        print(trial.seed, file=log)
    time.sleep(0.01)
    return {"square": trial.seed**2, f"extra_{trial.seed % 3}": 1}

trials = [Trial("toy", "m", seed) for seed in range(60)]
Experiment("toy", lambda: trials, measure).run(output_dir=sys.argv[1])
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(paths, "RUNS", tmp_path / "runs")
    monkeypatch.delenv(STORED_ONLY, raising=False)
    calls = []

    def measure(trial):
        calls.append(trial.seed)
        return {"call": len(calls)}

    return Experiment("toy", lambda n=3: [Trial("toy", "m", s) for s in range(n)], measure), calls


def start(folder, fatal_seed=-1):
    command = [sys.executable, "-c", PROGRAM, str(folder), str(fatal_seed)]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL, env={**os.environ, STORED_ONLY: ""})


def assert_complete(folder):
    stored = sorted((int(row["seed"]), int(row["square"])) for row in Store(folder, "toy").rows())
    assert stored == [(seed, seed**2) for seed in range(60)]


def test_a_killed_run_resumes_without_losing_or_repeating_a_trial(tmp_path):
    assert start(tmp_path, fatal_seed=17).wait() != 0
    assert start(tmp_path).wait() == 0
    assert_complete(tmp_path)
    assert (tmp_path / "log").read_text().split() == [str(seed) for seed in range(60)]


def test_two_runs_at_once_leave_each_trial_once(tmp_path):
    assert [process.wait() for process in [start(tmp_path), start(tmp_path)]] == [0, 0]
    assert_complete(tmp_path)


def test_stored_trials_are_not_computed_again_unless_forced(toy):
    experiment, calls = toy
    assert experiment.run()["call"].tolist() == experiment.run()["call"].tolist() == [1, 2, 3]
    assert experiment.run(force=True)["call"].tolist() == [4, 5, 6]
    assert calls == [0, 1, 2] * 2


def test_a_forced_run_that_fails_keeps_the_old_rows(toy):
    experiment, _ = toy
    experiment.run()
    with pytest.raises(ZeroDivisionError):
        replace(experiment, measure=lambda trial: {"call": 9 // (2 - trial.seed)}).run(force=True)
    assert experiment.run()["call"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "change", [{"settings": {"lam": 1}}, {"revision": 2}, {"factors": {"n": 1}}]
)
def test_changed_settings_never_return_old_rows(toy, change):
    experiment, _ = toy
    experiment.run()
    changed = replace(
        experiment, declare=lambda: [replace(t, **change) for t in experiment.declare()]
    )
    assert changed.run()["call"].tolist() == [4, 5, 6]
    assert len(Store(paths.RESULTS, "toy").rows()) == 3


def test_other_parameters_leave_the_books_results_alone(toy):
    experiment, _ = toy
    experiment.run()
    before = (paths.RESULTS / "toy.csv").read_bytes()
    assert len(experiment.run(n=5)) == 5
    assert len(experiment.run(n=2, force=True)) == 2
    assert len(Store(paths.RUNS, "toy").rows()) == 5
    assert (paths.RESULTS / "toy.csv").read_bytes() == before


def test_a_missing_trial_fails_the_books_build(toy, monkeypatch):
    monkeypatch.setenv(STORED_ONLY, "1")
    with pytest.raises(LookupError, match="make reproduce NAME=toy"):
        toy[0].run()


def test_a_damaged_file_is_named_and_left_alone(toy, tmp_path):
    path = Path(tmp_path, "toy.csv")
    path.write_text("fingerprint,seed\nt1\n")
    with pytest.raises(ValueError, match=r"toy\.csv is damaged: line 2"):
        toy[0].run(output_dir=tmp_path)
    assert path.read_text() == "fingerprint,seed\nt1\n"


def test_choices_come_as_lists_or_from_a_command_line():
    assert choose("sets", "a, c", "abc") == choose("sets", ["a", "c"], "abc") == ["a", "c"]
    with pytest.raises(ValueError, match="Each of sets must be one of 'a', 'b', got 'x'"):
        choose("sets", "x", ["a", "b"])
