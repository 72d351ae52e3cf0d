"""One column's cells as numbers or as text."""

import math
from collections.abc import Callable, Collection
from itertools import compress, filterfalse
from typing import Any, NamedTuple

import numpy as np

from lsmachines.tables.cells import Cell
from lsmachines.tables.numbers import COULD_BE_NUMBER, are_codes, currency, is_number, parse

# In any case of letters. The first can also be a code or a name, as NA is for North America.
DOUBTFUL = {"na", "n/a", "n.a.", "nan", "null", "?"}
MISSING = DOUBTFUL | {"", "#n/a", "#na", "<na>", "-nan", "\\n"}
# What could well name a category counts only among numbers.
MISSING_NUMBER = MISSING | {"-", "--", "–", "—", ".", "n.d.", "none", "nil", "missing", "unknown"}
MISSING_NUMBER |= {"#div/0!", "#value!", "#num!", "#ref!"}


class Options(NamedTuple):
    """The decimal marks allowed, and what the caller said of text columns and missing values."""

    marks: str
    text_columns: set[str]
    missing: set[str] | None

    def gaps(self, cells: Collection[str], usual: set[str] = MISSING_NUMBER) -> set[str]:
        """The cells that spell a missing value."""
        if self.missing is not None:
            return {"", *self.missing}.intersection(cells)
        return set(compress(cells, map(usual.__contains__, map(str.lower, cells))))

    def without_sentinels(self, values: np.ndarray, mark: str) -> np.ndarray:
        """If -999 stands for a missing value, so does -999.0."""
        listed = [x for cell in self.missing or () if (x := parse(cell, mark)) is not None]
        if listed and (is_listed := np.isin(values, listed)).any():
            return np.where(is_listed, np.nan, values)
        return values


class Column:
    """`marks` lists the decimal marks under which every cell is a number; none if it is text.

    `gaps` holds the spellings that were read as missing, and `doubtful` those that may be values.
    `line_of` gives a row's line number.
    """

    def __init__(
        self, name: str, cells: np.ndarray, options: Options, line_of: Callable[[int], int]
    ) -> None:
        import pandas as pd

        self.name, self._options, self._line_of = name, options, line_of
        index, distinct = pd.factorize(cells)
        self._index = index.astype(np.int32)
        self._cells: list[Cell] = distinct.tolist()
        self._texts = [*map(str.strip, map(str, self._cells))]
        self._readings: dict[str, dict[str, Any]] = {}
        self.doubtful: set[str] = set()
        self.is_codes = False
        if name in options.text_columns:
            self.gaps = options.gaps(self._texts, {""})
        else:
            self.gaps = options.gaps(self._texts)
            self._classify()
        self.marks = list(self._readings)
        self.is_empty = not any(self._texts)

    def _classify(self) -> None:
        options = self._options
        present = [*filterfalse(self.gaps.__contains__, self._texts)]
        candidates = [
            text for text in present if text.isdecimal() or COULD_BE_NUMBER.fullmatch(text)
        ]
        if are_codes(candidates):
            self.is_codes = len(candidates) == len(present)
            if self.is_codes:
                return
        elif candidates:
            self._read_numbers(set(candidates))
            if self._readings:
                return
        gaps = options.gaps(self.gaps, MISSING)
        if gaps.issuperset(self._texts):
            self._readings = {mark: {} for mark in options.marks}
        self.gaps = gaps
        if options.missing is None:
            self.doubtful = options.gaps(gaps, DOUBTFUL)

    def _read_numbers(self, candidates: set[str]) -> None:
        """Find the readings, or refuse a column of numbers with a few other cells among them."""
        present = {
            text: text if isinstance(cell, str) else cell
            for text, cell in zip(self._texts, self._cells, strict=True)
            if text not in self.gaps
        }
        marks = self._options.marks
        readings = {m: {text: parse(present[text], m) for text in candidates} for m in marks}
        if len(candidates) == len(present):
            self._readings = {m: each for m, each in readings.items() if None not in each.values()}
        if self._readings:
            if len(signs := {*map(currency, candidates)} - {""}) > 1:
                raise ValueError(f"column {self.name!r} mixes the currencies {sorted(signs)}.")
            return
        numbers = {*filter(is_number, candidates)}
        counts = np.bincount(self._index)
        in_all, in_numbers = (
            counts[[*map(each.__contains__, self._texts)]].sum() for each in (present, numbers)
        )
        if 2 * in_numbers >= in_all or len(numbers) > 1 == len(present) - len(numbers):
            best = min(readings.values(), key=lambda each: [*each.values()].count(None))
            odd = next(text for text in present if best.get(text) is None)
            raise NotANumberError(
                f"column {self.name!r} holds numbers, but {self._place(odd)}. Mend it, or pass "
                f"text_columns=[{self.name!r}]"
                + f" or missing={sorted({odd, *self.gaps} - {''})}" * (odd not in numbers)
                + ".",
                is_first=odd == self._texts[0],
            )

    def _place(self, text: str) -> str:
        row = int(np.argmax(self._index == self._texts.index(text)))
        return f"line {self._line_of(row)} has {text!r}"

    def values(self, usual: set[str], separator: str | None) -> np.ndarray:
        """`usual` holds the decimal marks that the other columns show."""
        if not self._readings:
            texts = np.array(self._texts, dtype=object)
            if self.gaps:
                texts[[*map(self.gaps.__contains__, self._texts)]] = np.nan
            return texts[self._index]
        mark, other = self.marks[0], self._readings[self.marks[-1]]
        found = self._readings[mark]
        if unclear := [text for text in self._texts if found.get(text) != other.get(text)]:
            if not (mark := settled_mark(usual, separator, unclear[0])):
                raise ValueError(
                    f"in column {self.name!r}, {self._place(unclear[0])}, whose mark could be a "
                    'decimal or a thousands separator. Pass decimal="." or decimal=",".'
                )
            found = self._readings[mark]
        values = np.array([found.get(text, np.nan) for text in self._texts])
        if values.dtype.kind not in "iu":
            for text, cell in zip(self._texts, self._cells, strict=True):
                if isinstance(cell, str) and _is_too_long(text, found.get(text, 0)):
                    raise ValueError(
                        f"in column {self.name!r}, {self._place(text)}, which has too many digits "
                        f"for a number. Pass text_columns=[{self.name!r}]."
                    )
            values = values.astype(float)
        return self._options.without_sentinels(values, mark)[self._index]


class NotANumberError(ValueError):
    """`is_first` tells that the cell is in the first row, so it may belong to the header."""

    def __init__(self, message: str, is_first: bool = False) -> None:
        super().__init__(message)
        self.is_first = is_first


def settled_mark(usual: set[str], separator: str | None, unclear: str) -> str:
    """The decimal mark of a number such as 1.234, or "" if the file does not show it."""
    # Programs that separate cells by commas write a decimal point.
    if not usual and separator == "," and "," not in unclear:
        return "."
    return min(usual) if len(usual) == 1 else ""


def _is_too_long(text: str, value: float) -> bool:
    if isinstance(value, int):
        return abs(value) > 2**53
    return math.isinf(value) and "inf" not in text.lower()
