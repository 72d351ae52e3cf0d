"""The data that an experiment runs on: named sets, and the reader's own table."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsmachines import load_dataset, read_table
from lsmachines._columns.kinds import are_whole_numbers, learn_kinds
from lsmachines._columns.reading import read_column
from lsmachines._numeric.typing import Array, Floats, Indices
from lsmachines.datasets.catalogue import CATALOGUE
from replication.runner import parameters

# A split, and the folds within it, must each have some rows of every class.
LEAST_ROWS, LEAST_ROWS_OF_A_CLASS = 40, 6
# Where an experiment takes either task, whole numbers with at most this many values are classes.
MOST_CLASSES = 10

cached_dataset = cache(load_dataset)


@dataclass(frozen=True)
class NamedSet:
    name: str

    @property
    def has_classes(self) -> bool:
        return CATALOGUE[self.name].is_classification

    @property
    def n_rows(self) -> int:
        return CATALOGUE[self.name].shape[0]

    @property
    def y(self) -> Array:
        return cached_dataset(self.name).target

    def inputs(self, train: Indices) -> Floats:
        return cached_dataset(self.name).data


@dataclass(frozen=True)
class OwnTable:
    """The rows of a file that have a target. `summary` says how the file was used."""

    name: str
    checksum: str
    has_classes: bool
    X: pd.DataFrame = field(compare=False, repr=False)
    y: Array = field(compare=False, repr=False)
    summary: str = field(compare=False, repr=False)

    @property
    def n_rows(self) -> int:
        return len(self.y)

    def inputs(self, train: Indices) -> Floats:
        """All rows as numbers. Medians and categories come from the training rows alone."""
        numbers = self.X.select_dtypes("number")
        text = self.X.select_dtypes(exclude="number")
        columns = [numbers.fillna(numbers.iloc[train].median()).fillna(0).to_numpy(dtype=float)]
        for name in text:
            levels = text[name].iloc[train].dropna().unique()
            columns += [(text[name] == level).to_numpy(dtype=float) for level in sorted(levels)]
        return np.column_stack(columns)


Source = NamedSet | OwnTable


@dataclass(frozen=True)
class DataChoice:
    """A notebook's parameters that choose its data."""

    datasets: Any = None
    table: Any = None
    target: Any = None
    read_options: Any = None

    def sources(self, default: Iterable[str], has_classes: bool | None) -> list[Source]:
        """The tables run beside any `datasets`, and alone if there are none."""
        known = [
            n for n, e in sorted(CATALOGUE.items()) if has_classes in (None, e.is_classification)
        ]
        named = [*map(NamedSet, parameters.choose("datasets", self.datasets, known, default))]
        if parameters.is_unset(self.table):
            if not (parameters.is_unset(self.target) and parameters.is_unset(self.read_options)):
                raise ValueError("target and read_options need table, the path of your file.")
            return list(named)
        files = self._files()
        targets = self._targets(len(files))
        own = [self._read(*each, has_classes) for each in zip(files, targets, strict=True)]
        for first, second in combinations(own, 2):
            if first.name == second.name:
                raise ValueError(f"table has two files named {first.name!r}. Rename one of them.")
            if first.checksum == second.checksum:
                raise ValueError(f"table's {first.name!r} and {second.name!r} have the same rows.")
        return list(own) if parameters.is_unset(self.datasets) else [*named, *own]

    def _files(self) -> list[Path]:
        """A comma separates two files, unless it is part of one file's name."""
        is_list = isinstance(self.table, list | tuple)
        if not is_list and os.path.isfile(os.path.expanduser(str(self.table))):
            return [Path(str(self.table)).expanduser()]
        names = parameters.items(self.table)
        for name in names or [""]:
            if not os.path.isfile(os.path.expanduser(name)):
                raise FileNotFoundError(f"table names {name!r}, and there is no such file.")
        return [Path(name).expanduser() for name in names]

    def _targets(self, n_files: int) -> list[Any]:
        """One name for all the files, or one for each."""
        names = self.target
        if n_files > 1 and isinstance(names, str):
            names = names.split(",")
        if not isinstance(names, list | tuple):
            names = [names]
        if len(names) not in (1, n_files):
            raise ValueError(f"target has {len(names)} names, but table has {n_files} files.")
        return list(names) if len(names) == n_files else list(names) * n_files

    def _read(self, path: Path, target: Any, has_classes: bool | None) -> OwnTable:
        try:
            return self._as_table(path, target, has_classes)
        except ValueError as error:
            raise ValueError(f"{error} (In {path.name}.)") from error

    def _as_table(self, path: Path, target: Any, has_classes: bool | None) -> OwnTable:
        frame = read_table(path, **parameters.mapping("read_options", self.read_options))
        target = frame.columns[-1] if target is None else target
        target = parameters.column("target", target, frame.columns)
        known = frame[frame[target].notna()].reset_index(drop=True)
        if len(known) < LEAST_ROWS or known[target].nunique() < 2:
            raise ValueError(f"target {target!r} needs {LEAST_ROWS} values, and not all the same.")
        infinite = [name for name in known.select_dtypes("number") if np.isinf(known[name]).any()]
        if infinite:
            raise ValueError(f"table has infinite values in the columns {infinite}.")
        y, has_classes = _typed_target(known[target], has_classes)
        X = known.drop(columns=target).apply(_with_times_as_numbers)
        unused = [name for name in X if _has_too_many_levels(X[name]) or X[name].isna().all()]
        if len(unused) == X.shape[1]:
            raise ValueError(f"table has no column of numbers or categories beside {target!r}.")
        X = X.drop(columns=unused)

        summary = (
            f"{len(known):,} of its {len(frame):,} rows have a value of the target, {target!r}, "
            f"and {X.shape[1]} columns are used."
        )
        if unused:
            summary += f" These are empty or free text, and are left out: {unused}."
        content = f"{has_classes}\n{X.to_csv(index=False)}\n{y.tolist()}"
        # The name goes into results files, where a spreadsheet would run one that begins with "=".
        name = "".join(c if c.isprintable() else " " for c in path.name)
        name = name if name[0].isalnum() and name not in CATALOGUE else f"table {name}"
        return OwnTable(
            name, hashlib.sha256(content.encode()).hexdigest(), has_classes, X, y, summary
        )


def _with_times_as_numbers(cells: pd.Series) -> pd.Series:
    """Dates, times of day and durations. The other columns keep the reader's types."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    # Dates that can be read in two ways stay text, since no parameter could settle them.
    with suppress(ValueError):
        (column,) = learn_kinds(cells.to_frame())
        if column["kind"] in ("date", "time") or "unit" in column:
            return pd.Series(read_column(cells, column), cells.index)
    return cells


def _has_too_many_levels(column: pd.Series) -> bool:
    """Each level becomes a column of its own."""
    return not pd.api.types.is_numeric_dtype(column) and column.nunique() > column.count() / 2


def _typed_target(y: pd.Series, has_classes: bool | None) -> tuple[Array, bool]:
    is_numeric = pd.api.types.is_numeric_dtype(y)
    is_whole = are_whole_numbers(y)
    if has_classes is None:
        has_classes = not is_numeric or (is_whole and y.nunique() <= MOST_CLASSES)
    if not has_classes:
        if not is_numeric:
            raise ValueError(f"This experiment needs numbers, but target {y.name!r} has {y[0]!r}.")
        return y.to_numpy(dtype=float), False
    counts = y.value_counts()
    if counts.min() < LEAST_ROWS_OF_A_CLASS:
        raise ValueError(
            f"This experiment needs classes of at least {LEAST_ROWS_OF_A_CLASS} rows each, but "
            f"target {y.name!r} has {len(counts):,} values, and {counts.min()} of "
            f"{counts.idxmin()}."
        )
    return y.to_numpy(dtype=np.int64 if is_whole else str), True
