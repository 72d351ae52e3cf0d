"""What a column holds. Files, frames and the command line all have it decided here."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype

from lsmachines._columns import Column, clocks, dates
from lsmachines._columns.levels import count_texts, learn_levels
from lsmachines._columns.numbers import (
    MARKS,
    PLAIN_NUMBER,
    are_codes,
    currencies,
    is_gap,
    is_number,
    parse,
)

# A column with more distinct values than this, as a share of its cells, names rows.
DISTINCT = 0.9
FEWEST_NAMES = 10
# Text is a column of dates or times with some faults in it, and no category, if this share are.
MOSTLY = 0.8
# A scale with more steps than this is a measurement, and no set of grades.
MOST_GRADES = 30
# Whole numbers that repeat, and all have this many digits or more, are like postal codes.
CODE_DIGITS = 5
# The keys of a column that say how its cells were written, and not what they were.
CONVENTIONS = ("order", "first_year", "zone", "decimal", "unit")

_NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_GRADE = re.compile(r"\d+(?:[A-Za-z]+|[+-])|[A-Z]\d*")
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|index|row[\W_]?(id|n|no|num|number|names?)?|unnamed: 0|)"
    r"|.*[a-z]I[Dd]"
)
_SERIAL = re.compile(r"(?i)(.*[\W_])?(no|nr|n°|num|number|key|#)\.?")
_TIME = re.compile(r"(?i)(.*[\W_])?(year|month|week|day|date|time|hour|age)s?([\W_].*)?")


def learn_kinds(frame: pd.DataFrame, date_order: str | None = None) -> list[Column]:
    columns = []
    for position, (name, dtype) in enumerate(frame.dtypes.items()):
        # Taking a column out of a frame is slow, and a table of genes has tens of thousands.
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            columns.append({"name": str(name), "kind": "number"})
            continue
        with naming(name):
            columns.append({"name": str(name), **_kind(frame.iloc[:, position], date_order)})
    return columns


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Begin an error's message with the column's name."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Column {name!r} {error}") from error
    except TypeError as error:
        raise TypeError(f"Column {name!r} has cells that cannot be read: {error}") from error


def _kind(cells: pd.Series, date_order: str | None) -> Column:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _kind_of_labels(count_texts(cells))
    typed = cells.infer_objects() if cells.dtype == object else cells
    if typed.dtype.kind == "M" or isinstance(typed.dtype, pd.PeriodDtype):
        return {"kind": "date", **dates.conventions_of_type(typed)}
    if typed.dtype.kind == "m":
        return {"kind": "number", "unit": "seconds"}
    if is_bool_dtype(typed):
        return {"kind": "boolean"}
    if _has_type_of_numbers(typed):
        return {"kind": "number"}

    counts = count_texts(cells)
    if counts and {text.lower() for text in counts} <= {"true", "false"}:
        return {"kind": "boolean"}
    numbers = _numbers_among(counts)
    words = counts - numbers
    if numbers and _are_labels(numbers, words):
        return _kind_of_labels(counts)
    if numbers and holds_numbers(numbers, _without_gaps(words)):
        return {"kind": "number", "decimal": _decimal_mark(list(numbers))}
    return (
        _kind_of_dates(_without_gaps(counts), str(cells.name), date_order)
        or _kind_of_times(counts)
        or _kind_of_labels(counts)
    )


def _has_type_of_numbers(cells: pd.Series) -> bool:
    if cells.dtype.kind in "iufc":
        return True
    # Text is quick to tell, and is spared the copy without gaps.
    return infer_dtype(cells) != "string" and infer_dtype(cells.dropna()) in _NUMBER_TYPES


def looks_like_numbers(cells: pd.Series) -> bool:
    """Whether this text could be taken for quantities, unless it is given a categorical type."""
    counts = _without_gaps(count_texts(cells))
    numbers = _numbers_among(counts)
    return bool(numbers) and holds_numbers(numbers, counts - numbers)


def looks_like_times(cells: pd.Series) -> bool:
    counts = _without_gaps(count_texts(cells))
    return _are_most(_times_among(counts), counts)


def _times_among(counts: Counter[str]) -> list[str]:
    return [text for text in counts if clocks.parse_time_or_duration(text) is not None]


def _numbers_among(counts: Counter[str]) -> Counter[str]:
    return Counter({text: count for text, count in counts.items() if is_number(text)})


def _without_gaps(counts: Counter[str]) -> Counter[str]:
    return Counter({text: count for text, count in counts.items() if not is_gap(text)})


def holds_numbers(numbers: Counter[str], words: Counter[str]) -> bool:
    """Whether cells with these texts are quantities, so that any word among them is a fault."""
    are_grades = (
        _are_few(numbers + words)
        and all(map(str.isdecimal, numbers))
        and all(map(_GRADE.fullmatch, words))
        # One alone of the likes of 3b or 5+ may be a slip.
        and words.total() > 1
    )
    if are_grades:
        return False
    # However often it occurs, one word among various numbers stands for a number or a gap.
    has_one_word = len(words) == 1 and len(numbers) > 1
    # Results below a limit of detection, such as <0.5, can be most of a column.
    are_limits = len(numbers) > 1 and all(is_number(word.lstrip("<>≤≥= ")) for word in words)
    return numbers.total() >= words.total() or has_one_word or are_limits


def _are_labels(numbers: Counter[str], words: Counter[str]) -> bool:
    """Whether a frame has these numbers as text on purpose. In a file, all cells are text."""
    if are_codes(numbers):
        return True
    counts = numbers + words
    plain = Counter({text: numbers[text] for text in numbers if PLAIN_NUMBER.fullmatch(text)})
    are_whole = plain == numbers and all(float(text).is_integer() for text in numbers)
    if not words:
        return are_whole and _repeat(counts)

    # Such as the answers 0.5, 1 and "more".
    if len(counts) <= FEWEST_NAMES and plain.total() < MOSTLY * counts.total():
        return True
    if not are_whole:
        return False
    if _are_few(counts):
        return words.total() > 1 or len(counts) <= FEWEST_NAMES
    lengths = set(map(len, numbers))
    are_like_postal_codes = _repeat(counts) and len(lengths) == 1 and min(lengths) >= CODE_DIGITS
    # Such as the tickets 113803 and PC 17599.
    lettered = [word for word in words if word[0].isupper()]
    return are_like_postal_codes or len(lettered) > FEWEST_NAMES


def _repeat(counts: Counter[str]) -> bool:
    return len(counts) <= counts.total() / 2


def _are_few(counts: Counter[str]) -> bool:
    return len(counts) <= MOST_GRADES and _repeat(counts)


def _decimal_mark(numbers: list[str]) -> str | None:
    """None if all are written as a program writes them."""
    if all(map(PLAIN_NUMBER.fullmatch, numbers)):
        return None
    signs = currencies(numbers)
    if len(signs) > 1:
        raise ValueError(f"mixes the currencies {signs}.")
    unread = {mark: sum(parse(text, mark) is None for text in numbers) for mark in MARKS}
    if unread["."] != unread[","]:
        return min(MARKS, key=lambda mark: unread[mark])
    for text in numbers:
        if parse(text, ".") != parse(text, ","):
            raise ValueError(
                f"has {text!r}, whose mark could be a decimal or a thousands separator. Convert "
                "the column to numbers, or read its file with read_table."
            )
    return "."


def _kind_of_dates(counts: Counter[str], name: str, order: str | None) -> Column | None:
    stamps = [stamp for stamp in map(dates.parse_stamp, counts) if stamp]
    if not _are_most([stamp.text for stamp in stamps], counts):
        return None
    # A few months by name serve better as a category.
    if _are_few(counts) and all(dates.names_a_period(stamp.text) for stamp in stamps):
        return None
    return {"kind": "date", **dates.conventions_of_text(stamps, name, order)}


def _kind_of_times(all_counts: Counter[str]) -> Column | None:
    """Times of day, or durations."""
    counts = _without_gaps(all_counts)
    times = _times_among(counts)
    if not _are_most(times, counts) or clocks.could_be_labels(times):
        return None
    # Such as "1 day", "2 days" and "never".
    if len(times) < len(counts) and _are_few(counts):
        return None
    if all(clocks.parse_time(text) is not None for text in times):
        return {"kind": "time"}
    clocks.check_durations(times)
    return {"kind": "number", "unit": "seconds"}


def _are_most(texts: list[str], counts: Counter[str]) -> bool:
    return bool(texts) and sum(counts[text] for text in texts) / counts.total() >= MOSTLY


def _kind_of_labels(counts: Counter[str]) -> Column:
    if not counts:
        return {"kind": "number"}
    levels = learn_levels(counts)
    if len(levels) > max(DISTINCT * counts.total(), FEWEST_NAMES):
        return {"kind": "identifier"}
    return {"kind": "category", "levels": levels}


def is_named_as_identifier(name: object) -> bool:
    return bool(_IDENTIFIER.fullmatch(str(name)))


def are_whole_numbers(cells: pd.Series) -> bool:
    return is_numeric_dtype(cells) and bool((cells.dropna() % 1 == 0).all())


def numbers_the_rows(cells: pd.Series, is_unnamed: bool) -> bool:
    """Distinct whole numbers that are named like an identifier, are in order, or leave no gap."""
    name = str(cells.name)
    values = cells.dropna()
    if not are_whole_numbers(values) or len(values) < FEWEST_NAMES:
        return False
    count = values.nunique()
    if count <= DISTINCT * len(values):
        return False
    if is_unnamed or is_named_as_identifier(name) or _SERIAL.fullmatch(name):
        return True
    is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
    has_no_gap = values.max() - values.min() + 1 == count
    return (is_sorted or has_no_gap) and not _TIME.fullmatch(name)
