"""Against a real scheduler and two worker processes on loopback."""

import os
import signal
import time
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from lsmachines import ELMClassifier, ELMRegressor
from problems import CONVEX_ELMS, table
from replication.lssvm import experiments as lssvm
from replication.runner import workers
from replication.runner.experiment import Experiment
from replication.runner.trials import Trial

pytestmark = pytest.mark.slow

X, Y, LABELS, WEIGHTS = table()
WEIGHTS[:70] = 0
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": "CRITICAL"}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


@pytest.mark.parametrize("options", CONVEX_ELMS, ids=str)
def test_a_dask_array_gives_the_fit_in_memory(client, options):
    options = {"n_hidden": 40, "random_state": 0, **options}
    spread = ELMRegressor(**options).fit(da.from_array(X, (70, 3)), da.from_array(Y, 150), WEIGHTS)
    local = ELMRegressor(**options).fit(X, Y, WEIGHTS)
    np.testing.assert_allclose(spread.predict(X), local.predict(X), atol=1e-5)


def test_classes_may_be_missing_from_a_block(client):
    order = np.argsort(LABELS)
    options = {"n_hidden": 40, "penalty": "l1", "class_weight": "balanced", "random_state": 0}
    spread = ELMClassifier(**options).fit(da.from_array(X[order], (90, 4)), LABELS[order])
    local = ELMClassifier(**options).fit(X, LABELS)
    np.testing.assert_allclose(spread.decision_function(X), local.decision_function(X), atol=1e-5)


def test_the_blocks_are_read_on_the_workers(client, tmp_path, capsys):
    def note_process(block):
        (tmp_path / str(os.getpid())).touch()
        return block

    blocks = da.from_array(X, (50, 4)).map_blocks(note_process, meta=X[:0])
    model = ELMRegressor(n_hidden=20, warm_start=True, verbose=True).fit(blocks, Y)
    readers = {int(path.name) for path in tmp_path.iterdir()}
    assert readers
    assert readers <= set(client.run(os.getpid).values())
    assert "100%" in "".join(capsys.readouterr())
    assert model.set_params(n_hidden=30).fit(X, Y).readout_.shape == (30, 2)


def test_bad_blocks_are_refused(client):
    model, blocks = ELMRegressor(n_hidden=20), da.from_array(X, (90, 4))
    with pytest.raises(ValueError, match="X contains NaN"):
        model.fit(da.where(blocks > 52, np.nan, blocks), Y)
    with pytest.raises(ValueError, match="400 rows"):
        model.fit(blocks, Y[1:])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        model.fit(blocks[blocks[:, 0] > 50], Y)
    with pytest.raises(ValueError, match="negative"):
        model.fit(blocks, Y, -WEIGHTS)
    assert not hasattr(model, "n_features_in_")


def test_trials_give_the_same_results_on_the_cluster(cluster, tmp_path):
    options = {"datasets": "sonar", "methods": "rr,rf,c-lssvem-grid", "trials": 2}
    local = lssvm.CLASSIFICATION.run(output_dir=tmp_path / "here", **options)
    remote = lssvm.CLASSIFICATION.run(
        output_dir=tmp_path / "there", scheduler=cluster.scheduler_address, **options
    )
    pd.testing.assert_frame_equal(
        remote.drop(columns="seconds"), local.drop(columns="seconds"), check_like=True, rtol=1e-4
    )


def test_killing_a_worker_in_mid_run_loses_no_trial(cluster, tmp_path):
    def measure(trial):
        marker = Path(trial.settings["marker"])
        if trial.seed == 5 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05)
        return {"square": trial.seed**2, "process": os.getpid()}

    def declare():
        marker = {"marker": str(tmp_path / "killed")}
        return [Trial("none", "square", seed, {}, marker) for seed in range(12)]

    experiment = Experiment("squares", declare, measure)
    rows = experiment.run(output_dir=tmp_path, scheduler=cluster.scheduler_address)
    assert rows["square"].tolist() == [seed**2 for seed in range(12)]
    assert rows["process"][5] not in (int((tmp_path / "killed").read_text()), os.getpid())


def test_a_scheduler_that_has_stopped_is_named(tmp_path, monkeypatch):
    with LocalCluster(n_workers=0, **LOOPBACK) as stopped:
        address = stopped.scheduler_address
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with pytest.raises(ConnectionError, match="No Dask scheduler answers"):
        lssvm.CLASSIFICATION.run(output_dir=tmp_path, scheduler=address, trials=1, seed=77)
