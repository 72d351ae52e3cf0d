"""The UCI-121 suite of Fernández-Delgado et al. (2014): its tables, folds and published results.

None of them is part of this project. data/suites/uci121.csv has the tables' sizes and checksums.
"""

import hashlib
import io
import os
import tarfile
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from lsmachines._numeric.typing import Array, Floats, Indices
from lsmachines.datasets.catalogue import GITHUB, Download
from lsmachines.datasets.download import FOLDER_VARIABLE, DataUnavailableError, fetch
from replication import paths
from replication.split import Split

TABLES_URL = (
    f"{GITHUB}/CameronDiao/GLVQ-For-Classification-In-Randomized-NN-And-HDC/"
    "dec0fe3169b95a7dc8e224cf1aabcb6be914fc96"
)
# For work offline: the same files in one archive, in the folder that LSMACHINES_DATA names.
ARCHIVE = "uci121.tar.xz"
RESULTS = Download(
    f"{GITHUB}/albahnsen/presentation_jmlr_15_delgado14a/"
    "eb73d68b07edefb57dd957052ac707f194e48d48/data/results.txt",
    "19d78a177e75d34321d21c8784b984d419799349018cfdad997d06f5c1d9c649",
)
N_FOLDS = 4
N_PUBLISHED = 179


class _Renamed(Download):
    """The suite's files share their names, so each is kept under one of its own."""

    @property
    def name(self) -> str:
        *_, folder, file = self.url.split("/")
        return "uci121_results.txt" if file == "results.txt" else f"uci121_{folder}_{file}"


@cache
def catalogue() -> pd.DataFrame:
    """A row for each table, in alphabetical order."""
    return pd.read_csv(paths.ROOT / "data" / "suites" / "uci121.csv", index_col="name")


def checksum(name: str) -> str:
    entry = catalogue().loc[name]
    return f"{entry['table_sha256']}+{entry['folds_sha256']}"


def archive() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder or "").expanduser() / ARCHIVE
    return path if folder and path.is_file() else None


@cache
def _unpacked(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as tar:
        files = {member.name: tar.extractfile(member) for member in tar}
        return {name: file.read() for name, file in files.items() if file}


def _content(name: str, file: str, sha256: str) -> bytes:
    location = f"data/{name}/{file}"
    local = archive()
    if local is None:
        return fetch(_Renamed(f"{TABLES_URL}/{location}", sha256)).read_bytes()
    content = _unpacked(local).get(location, b"")
    if hashlib.sha256(content).hexdigest() != sha256:
        raise DataUnavailableError(f"{local} lacks {location}, or it has the wrong checksum.")
    return content


@lru_cache(maxsize=4)
def load(name: str) -> tuple[Floats, Array]:
    """The columns, which come standardised, and the classes."""
    content = _content(name, f"{name}_R.dat", catalogue().loc[name, "table_sha256"])
    cells = np.loadtxt(io.BytesIO(content), skiprows=1)
    return cells[:, 1:-1], cells[:, -1].astype(np.int64)


def _splits(name: str, file: str, sha256: str) -> list[Split]:
    """The file has a line of training rows and then a line of test rows, for each split."""
    X, y = load(name)
    lines = _content(name, file, sha256).decode().strip().splitlines()
    rows: list[Indices] = [np.array(line.split(), dtype=np.intp) for line in lines]
    return [
        Split(X[train], X[test], y[train], y[test], has_classes=True)
        for train, test in zip(rows[::2], rows[1::2], strict=True)
    ]


def folds(name: str) -> list[Split]:
    return _splits(name, "conxuntos_kfold.dat", catalogue().loc[name, "folds_sha256"])


def tuning_split(name: str) -> Split:
    """The two halves on which the published classifiers' settings were chosen."""
    (split,) = _splits(name, "conxuntos.dat", catalogue().loc[name, "tuning_sha256"])
    return split


def published_accuracies() -> pd.DataFrame:
    """A row for each table of ours, and a column for each classifier. A failed run is NaN."""
    path = fetch(_Renamed(RESULTS.url, RESULTS.sha256))
    results = pd.read_csv(path, sep=r"\s+", index_col=0, na_values="--")
    return results.loc[catalogue().index].iloc[:, :N_PUBLISHED].astype(np.float64)
