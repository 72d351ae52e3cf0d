"""Experiments as declarations, and the one runner that executes them."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from lsmachines._numeric.checks import check_choice, check_count
from lsmachines.datasets.catalogue import CATALOGUE
from replication import paths
from replication.runner.store import Row, Store, environment

# Set by `make book`, so that a missing trial fails the build and does not start hours of work.
STORED_ONLY = "LSMACHINES_STORED_ONLY"
CONNECT_SECONDS = 15

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Trial:
    """`factors` become result columns. `settings` hold all else that the answer depends on.

    Raise a method's `revision` whenever a change to the code changes its answers.
    """

    dataset: str
    method: str
    seed: int
    factors: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    revision: int = 1

    @property
    def fingerprint(self) -> str:
        data = CATALOGUE[self.dataset].checksum if self.dataset in CATALOGUE else "generated"
        text = json.dumps({**vars(self), "data": data}, sort_keys=True)
        # The letter stops spreadsheets from reading a digest such as 12e34 as a number.
        return "t" + hashlib.sha256(text.encode()).hexdigest()[:15]


@dataclass(frozen=True)
class Experiment:
    """`declare()` lists the book's trials, and with arguments any others.

    `measure` runs one trial. It returns a row, or several if they must be measured together.
    `methods` is the table that it takes them from, if it has one.
    """

    name: str
    declare: Callable[..., list[Trial]]
    measure: Callable[[Trial], Row | list[Row]]
    methods: Mapping[str, Any] = field(default_factory=dict)

    def run(
        self,
        *,
        n_jobs: int = 1,
        force: bool = False,
        output_dir: str | Path | None = None,
        scheduler: str | None = None,
        **parameters: Any,
    ) -> pd.DataFrame:
        """Compute the trials that are not yet stored, and return the rows of all of them.

        The book's own trials live in data/results. Any other choice goes to `output_dir`, by
        default runs/. With `force` all are computed anew, and replace the old rows at the end.
        `scheduler` is the address of a Dask cluster to compute them on; the rows are stored here.
        """
        trials = {trial.fingerprint: trial for trial in self.declare(**parameters)}
        if not trials:
            raise ValueError(f"These parameters leave {self.name} with no trials: {parameters}.")
        in_book = [trial.fingerprint for trial in self.declare()]
        is_book = output_dir is None and set(trials) == set(in_book)
        folder = paths.RESULTS if is_book else Path(output_dir or paths.RUNS)
        store = Store(folder, self.name)
        target = Store(paths.RUNS if is_book else folder, f"{self.name}.forced") if force else store

        stored = target.fingerprints()
        missing = [trial for fingerprint, trial in trials.items() if fingerprint not in stored]
        if missing and os.environ.get(STORED_ONLY):
            raise LookupError(
                f"{len(missing)} trials of {self.name} are not stored, such as {missing[0]}. "
                f"Run: make reproduce NAME={self.name}"
            )
        if missing:
            self._compute(missing, target, n_jobs, scheduler)
        if force:
            # Rows from other parameters in the same folder are not this run's to discard.
            for rows in _other_trials(store, trials) if not is_book else ():
                target.add(rows)
            store.take_from(target)
        if is_book and (missing or force):
            store.keep_only(in_book)
        frame = store.frame(list(trials))
        frame.attrs["environments"] = store.environments()
        return frame

    def rows(self, trial: Trial) -> list[Row]:
        measured = self.measure(trial)
        key = {"dataset": trial.dataset, "method": trial.method, "seed": trial.seed}
        return [
            {**key, "fingerprint": trial.fingerprint, **trial.factors, **measures}
            for measures in (measured if isinstance(measured, list) else [measured])
        ]

    def _compute(self, trials: list[Trial], store: Store, n_jobs: int, address: str | None) -> None:
        with _workers(n_jobs, address) as (count, machines):
            for machine in machines:
                store.note_environment(machine)
            results = Parallel(count, return_as="generator_unordered", batch_size=1)(
                delayed(self.rows)(trial) for trial in trials
            )
            for rows in tqdm(results, self.name, len(trials), unit="trial", mininterval=2):
                store.add(rows)


@contextmanager
def _workers(n_jobs: int, address: str | None) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """Point joblib at the right workers. Yields its n_jobs, and their machines' descriptions."""
    if address is None:
        yield n_jobs, [environment(effective_n_jobs(n_jobs))]
        return
    if find_spec("distributed") is None:
        raise ImportError(
            'scheduler needs Dask, from the "dask" extra. In a clone of the project, run: '
            'pip install -e ".[dask]"'
        )
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address!r}: {error}") from error
    with client, parallel_config(backend="dask"):
        client.wait_for_workers(1, timeout=60)
        yield -1, list(client.run(environment, sum(client.nthreads().values())).values())


def _other_trials(store: Store, fingerprints: Collection[str]) -> list[list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in store.rows():
        if row["fingerprint"] not in fingerprints:
            grouped.setdefault(row["fingerprint"], []).append(row)
    return list(grouped.values())


def choose(name: str, chosen: Names, known: Collection[str]) -> list[str]:
    """A notebook parameter as a list: all of `known` by default, and "a,b" from a command line."""
    if chosen is None:
        return list(known)
    items = chosen if isinstance(chosen, list | tuple) else str(chosen).split(",")
    return [check_choice(f"Each of {name}", str(item).strip(), known) for item in items]


def seeds(first: int, count: int) -> range:
    if isinstance(first, bool) or not isinstance(first, int) or first < 0:
        raise ValueError(f"seed must be an integer >= 0, got {first!r}.")
    return range(first, first + check_count("trials", count))
