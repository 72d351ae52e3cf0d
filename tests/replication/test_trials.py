import os
from dataclasses import replace
from pathlib import Path

import pytest

import warm
from replication import paths
from replication.runner.experiment import STORED_ONLY, Experiment, TrialError
from replication.runner.parameters import choose
from replication.runner.store import Store
from replication.runner.trials import Trial

# Logs each trial that it starts, and dies without warning at a given seed.
PROGRAM = """
import os, sys, time
from replication.runner.experiment import Experiment
from replication.runner.trials import Trial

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
    arguments = ["-c", PROGRAM, str(folder), str(fatal_seed)]
    return warm.Python(arguments, env={**os.environ, STORED_ONLY: ""})


def assert_complete(folder):
    stored = sorted((int(row["seed"]), int(row["square"])) for row in Store(folder, "toy").rows())
    assert stored == [(seed, seed**2) for seed in range(60)]


@pytest.mark.slow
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
    with pytest.raises(TrialError, match="ZeroDivisionError"):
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


def test_a_run_reuses_the_books_trials(toy):
    experiment, calls = toy
    experiment.run()
    assert experiment.run(n=5)["call"].tolist() == [1, 2, 3, 4, 5]
    assert calls == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("word", ["false", "False", "no", 0, None])
def test_force_may_be_false_in_any_spelling(toy, word):
    toy[0].run()
    toy[0].run(force=word)
    assert toy[1] == [0, 1, 2]


def test_force_must_be_true_or_false(toy):
    with pytest.raises(ValueError, match="force must be true or false, got 'maybe'"):
        toy[0].run(force="maybe")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-2],
        lambda text: text[:-9],
        lambda text: text + text.splitlines(True)[-1],
        lambda text: text.replace(",1.25\n", ",1.25,7\n"),
        lambda text: text[:-3] + "\0\0\n",
    ],
    ids=["cut in a cell", "cut in a line", "repeated", "too long", "zeros"],
)
def test_a_damaged_trial_is_noticed_and_computed_again(toy, tmp_path, damage):
    experiment = replace(toy[0], measure=lambda trial: {"value": trial.seed + 0.25})
    experiment.run(output_dir=tmp_path)
    path = tmp_path / "toy.csv"
    path.write_text(damaged := damage(path.read_text()))
    with pytest.warns(UserWarning, match=r"toy\.csv is damaged"):
        assert experiment.run(output_dir=tmp_path)["value"].tolist() == [0.25, 1.25, 2.25]
    assert (tmp_path / "toy.damaged").read_text() == damaged


@pytest.mark.parametrize("name", ["toy.csv", "toy.environment.json"])
def test_a_file_that_cannot_be_read_is_named_and_force_replaces_it(toy, tmp_path, name):
    toy[0].run(output_dir=tmp_path)
    Path(tmp_path, name).write_text('{"format": 1,\n')
    with pytest.raises(ValueError, match=name):
        toy[0].run(output_dir=tmp_path)
    assert Path(tmp_path, name).read_text() == '{"format": 1,\n'
    toy[0].run(output_dir=tmp_path, force=True)
    assert toy[0].run(output_dir=tmp_path)["call"].tolist() == [4, 5, 6]


def test_choices_come_as_lists_or_from_a_command_line():
    assert choose("sets", "a, c", "abc") == choose("sets", ["a", "c"], "abc") == ["a", "c"]
    with pytest.raises(ValueError, match="Each of sets must be one of 'a', 'b', got 'x'"):
        choose("sets", "x", ["a", "b"])
