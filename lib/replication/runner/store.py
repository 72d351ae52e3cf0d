"""A CSV file of trial results that survives a kill and a second writer."""

import csv
import io
import json
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from filelock import FileLock

from lsmachines._files import atomic_write

Row = dict[str, Any]
FORMAT_VERSION = 1
PACKAGES = (
    "lsmachines", "numpy", "scipy", "numba", "scikit-learn", "xgboost-cpu", "xgboost", "deslib",
    "skglm", "celer", "himalaya", "hpelm", "scikit-elm", "torch", "timm",
)  # fmt: skip


class Store:
    """`<name>.csv` holds the rows, and `<name>.environment.json` the machines that made them.

    Every change writes a whole new file and renames it, under a lock.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / f"{name}.csv"
        self.environment_path = folder / f"{name}.environment.json"

    def rows(self) -> list[Row]:
        """The stored rows, as text."""
        reader = csv.DictReader(io.StringIO(self._text()))
        rows = list(reader)
        if rows and "fingerprint" not in rows[0]:
            raise ValueError(f"{self.path} is not a results file: it has no fingerprint column.")
        for number, row in enumerate(rows, start=2):
            if None in row or None in row.values():
                raise ValueError(f"{self.path} is damaged: line {number} has the wrong length.")
        return rows

    def fingerprints(self) -> set[str]:
        return {row["fingerprint"] for row in self.rows()}

    def frame(self, fingerprints: Sequence[str]) -> pd.DataFrame:
        """The rows of the given trials, in that order."""
        text = _as_csv(_in_order(self.rows(), fingerprints))
        return pd.read_csv(io.StringIO(text), dtype={"fingerprint": str})

    def environments(self) -> list[dict[str, Any]]:
        if not self.environment_path.exists():
            return []
        return json.loads(self.environment_path.read_text(encoding="utf-8"))["environments"]

    def add(self, rows: Sequence[Row]) -> None:
        """Store one trial's rows, unless another run has just done so."""
        with self._lock():
            text = self._text()
            if rows[0]["fingerprint"] in text:
                return
            columns = next(csv.reader([text.partition("\n")[0]]), [])
            if text.endswith("\n") and all(set(row) <= set(columns) for row in rows):
                _replace(self.path, text + _as_csv(rows, columns).partition("\n")[2])
            else:
                _replace(self.path, _as_csv([*self.rows(), *rows]))

    def note_environment(self, machine: dict[str, Any]) -> None:
        with self._lock():
            known = self.environments()
            if machine not in known:
                self._write_environments([*known, machine])

    def keep_only(self, fingerprints: Sequence[str]) -> None:
        """Drop outdated rows and sort the rest, so that the file's history is easy to read."""
        with self._lock():
            _replace(self.path, _as_csv(_in_order(self.rows(), fingerprints)))

    def take_from(self, other: "Store") -> None:
        """Replace everything by the other store's content, and empty that."""
        with self._lock(), other._lock():
            if other.path.exists():
                _replace(self.path, other._text())
                self._write_environments(other.environments())
                other.path.unlink()
                other.environment_path.unlink(missing_ok=True)

    def _write_environments(self, environments: list[dict[str, Any]]) -> None:
        content = {"format": FORMAT_VERSION, "environments": environments}
        _replace(self.environment_path, json.dumps(content, indent=2) + "\n")

    def _text(self) -> str:
        return self.path.read_text(encoding="utf-8") if self.path.exists() else ""

    def _lock(self) -> FileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"))


def environment(n_jobs: int) -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.split(":")[1].strip() for line in lines if "model name" in line)
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "n_jobs": n_jobs,
        "versions": versions,
    }


def _in_order(rows: list[Row], fingerprints: Sequence[str]) -> list[Row]:
    position = {fingerprint: i for i, fingerprint in enumerate(fingerprints)}
    wanted = [row for row in rows if row["fingerprint"] in position]
    return sorted(wanted, key=lambda row: position[row["fingerprint"]])


def _as_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> str:
    text = io.StringIO()
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: f"{v:.12g}" if isinstance(v, float) else v for k, v in row.items()})
    return text.getvalue()


def _replace(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())
