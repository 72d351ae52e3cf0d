"""A CSV file of trial results that survives a kill and a second writer."""

import csv
import io
import json
import os
import platform
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import psutil
from filelock import FileLock

from lsmachines._files import atomic_write

Row = dict[str, Any]
FORMAT_VERSION = 1
PACKAGES = (
    "lsmachines", "numpy", "scipy", "numba", "scikit-learn", "xgboost-cpu", "xgboost", "deslib",
    "skglm", "celer", "himalaya", "hpelm", "scikit-elm", "torch", "timm", "onnxruntime",
    "catboost", "lightgbm", "xrfm", "abess",
)  # fmt: skip
# The widest comes first.
VECTOR_FLAGS = {"avx512f": "AVX-512", "avx2": "AVX2"}


class _Content(NamedTuple):
    trials: dict[str, list[Row]]
    faults: list[str]


class Store:
    """`<name>.csv` holds the rows, and `<name>.environment.json` the machines that made them.

    Every change writes a whole new file and renames it, under a lock.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / f"{name}.csv"
        self.environment_path = folder / f"{name}.environment.json"

    def rows(self) -> list[Row]:
        """The stored rows, as text, without those of any damaged trial."""
        return _all_rows(self._read({}).trials)

    def fingerprints(self) -> set[str]:
        return set(self._read({}).trials)

    def frame(self, fingerprints: Sequence[str]) -> pd.DataFrame:
        """The rows of the given trials, in that order."""
        text = io.StringIO(_as_csv(_in_order(self.rows(), fingerprints)))
        names = dict.fromkeys(("dataset", "method", "fingerprint"), str)
        # A reader may well call a method "NA" or "1".
        return pd.read_csv(text, converters=names)

    def environments(self) -> list[dict[str, Any]]:
        if not self.environment_path.exists():
            return []
        try:
            return list(json.loads(self.environment_path.read_bytes())["environments"])
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(
                f"{self.environment_path} is damaged: {error!r}. It records only where the trials "
                "ran, so you can delete it. force=True replaces it."
            ) from error

    def repair(self, sizes: Mapping[str, int]) -> None:
        """Drop each trial that is damaged, or lacks its number of rows, so that it is run again."""
        self.environments()  # raises if that file is damaged, before any trial is run
        if not self._read(sizes).faults:
            return
        with self._lock():
            trials, faults = self._read(sizes)
            if faults:
                backup = self._back_up()
                self._write_rows(_all_rows(trials))
                warnings.warn(
                    f"{self.path} is damaged: {faults[0]}. The trials affected will be computed "
                    f"again, and the file as it was is {backup.name}.",
                    stacklevel=3,
                )

    def add(self, rows: Sequence[Row]) -> None:
        """Store one trial's rows, unless another run has just done so."""
        with self._lock():
            text = self._text()
            if rows[0]["fingerprint"] in text:
                return
            columns = _header(text)
            if text.endswith("\n") and all(set(row) <= set(columns) for row in rows):
                _, _, new_lines = _as_csv(rows, columns).partition("\n")
                _replace(self.path, text + new_lines)
            else:
                self._write_rows([*self.rows(), *rows])

    def copy_from(self, other: "Store", sizes: Mapping[str, int]) -> None:
        """Add those of the given trials that the other store has and this one lacks."""
        wanted = sizes.keys() - self.fingerprints()
        offered = other._read(sizes).trials
        found = {each: rows for each, rows in offered.items() if each in wanted}
        if found:
            with self._lock():
                self._write_rows(_all_rows(found | self._read({}).trials))
            for machine in other.environments():
                self.note_environment(machine)

    def note_environment(self, machine: dict[str, Any]) -> None:
        with self._lock():
            known = self.environments()
            if machine not in known:
                self._write_environments([*known, machine])

    def keep_only(self, fingerprints: Sequence[str]) -> None:
        """Drop outdated rows and sort the rest, so that the file's history is easy to read."""
        with self._lock():
            self._write_rows(_in_order(self.rows(), fingerprints))

    def take_from(self, other: "Store") -> None:
        """Replace the trials that the other store has, and empty it. This one may be damaged."""
        with self._lock(), other._lock():
            if not other.path.exists():
                return
            try:
                old, faults = self._read({})
            except ValueError:
                old = {}
                faults = ["it is not a results file"]
            if faults:
                self._back_up()
            new = other._read({}).trials
            machines = other.environments()
            if old.keys() - new.keys():
                with suppress(ValueError):
                    machines += [each for each in self.environments() if each not in machines]
            self._write_rows(_all_rows(old | new))
            self._write_environments(machines)
            other.path.unlink()
            other.environment_path.unlink(missing_ok=True)

    def _read(self, sizes: Mapping[str, int]) -> _Content:
        """The sound trials, and what is wrong with the rest. `sizes` gives numbers of rows."""
        text = self._text()
        *lines, unfinished = text.split("\n")
        columns = _header(text) if lines else []
        if lines and "fingerprint" not in columns:
            raise ValueError(
                f"{self.path} is not a results file: it has no fingerprint column. Choose another "
                "output_dir, or replace the file with force=True."
            )
        trials: dict[str, list[Row]] = {}
        faults = ["its last line is cut short"] if unfinished else []
        damaged_lines = [unfinished]
        for number, line in enumerate(lines[1:], start=2):
            if not line.strip(", "):
                continue
            row = _parse(line, columns)
            if row is None:
                faults.append(f"line {number} cannot be read")
                damaged_lines.append(line)
            elif row in trials.get(row["fingerprint"], []):
                faults.append(f"line {number} is repeated")
                damaged_lines.append(line)
            else:
                trials.setdefault(row["fingerprint"], []).append(row)

        sound = {}
        for fingerprint, rows in trials.items():
            size = sizes.get(fingerprint, len(rows))
            if size != len(rows):
                faults.append(f"the trial {fingerprint} has {len(rows)} rows, and not {size}")
            elif not any(fingerprint in line for line in damaged_lines):
                sound[fingerprint] = rows
        return _Content(sound, faults)

    def _write_rows(self, rows: Sequence[Row]) -> None:
        _replace(self.path, _as_csv(rows))

    def _back_up(self) -> Path:
        backup = self.path.with_suffix(".damaged")
        with atomic_write(backup) as file:
            file.write(self.path.read_bytes())
        return backup

    def _write_environments(self, environments: list[dict[str, Any]]) -> None:
        content = {"format": FORMAT_VERSION, "environments": environments}
        _replace(self.environment_path, json.dumps(content, indent=2) + "\n")

    def _text(self) -> str:
        return self.path.read_text("utf-8-sig", errors="replace") if self.path.exists() else ""

    def _lock(self) -> FileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"))


def environment(n_jobs: int) -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "processor": _processor(),
        "cores": os.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "n_jobs": n_jobs,
        "versions": versions,
    }


def _processor() -> str:
    """With the width of its vectors, on which the times of compiled loops depend."""
    with suppress(OSError):
        text = Path("/proc/cpuinfo").read_text()
        widths = [f" with {name}" for flag, name in VECTOR_FLAGS.items() if flag in text.split()]
        for line in text.splitlines():
            if "model name" in line:
                _, name, *_ = line.split(":")
                return name.strip() + next(iter(widths), "")
    return platform.processor() or platform.machine()


def _all_rows(trials: Mapping[str, list[Row]]) -> list[Row]:
    return [row for rows in trials.values() for row in rows]


def _header(text: str) -> list[str]:
    first_line, _, _ = text.partition("\n")
    return next(csv.reader([first_line]), [])


def _parse(line: str, columns: list[str]) -> Row | None:
    """None for a line of the wrong length, or with bytes that were not text."""
    if "\0" in line or "\ufffd" in line:
        return None
    try:
        cells = next(csv.reader([line], strict=True))
        return dict(zip(columns, cells, strict=True))
    except (csv.Error, ValueError):
        return None


def _in_order(rows: list[Row], fingerprints: Sequence[str]) -> list[Row]:
    position = {fingerprint: i for i, fingerprint in enumerate(fingerprints)}
    wanted = [row for row in rows if row["fingerprint"] in position]
    return sorted(wanted, key=lambda row: position[row["fingerprint"]])


def _as_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> str:
    if not rows:
        return ""
    text = io.StringIO()
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({column: _as_cell(value) for column, value in row.items()})
    return text.getvalue()


def _as_cell(value: Any) -> Any:
    return f"{value:.12g}" if isinstance(value, float) else value


def _replace(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())
