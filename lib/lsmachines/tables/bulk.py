"""A text file's columns, with pandas parsing those that hold nothing but plain numbers.

pandas does not say how a number was written, and 007 or 1.234 may not mean what it takes them for.
So a first pass reads the *shapes* of the cells, in which every digit but a leading zero is a 1.
A column has few distinct shapes, and they show whether pandas can be trusted with it.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from lsmachines.tables.column import Column, Options, settled_mark
from lsmachines.tables.delimited import Delimited
from lsmachines.tables.layout import Layout
from lsmachines.tables.numbers import MARKS, are_codes, is_number, parse
from lsmachines.tables.rows import Rows, even_rows, rewritten_rows

_SIGNS = "$€£"
_PLAIN = re.compile(
    r"[-+]?(?:[0-9.,]+(?:[eE](?:-[0-9]{1,3}|\+?[0-9]{1,2}))?|[iI]nf"
    rf"|[{_SIGNS}]-?[0-9.,]+|[0-9.,]+ ?[{_SIGNS}]|[0-9.,]{{1,13}}%) *"
)

_value = lru_cache(maxsize=2**12)(parse)


class Shapes(NamedTuple):
    """A column's shapes, and the decimal marks under which they are numbers."""

    numbers: set[str]
    gaps: set[str]
    marks: list[str]

    def are_whole(self, mark: str) -> bool:
        return all(isinstance(_value(shape, mark), int) for shape in self.numbers)

    def dtype(self, mark: str) -> type:
        """Small integers stay narrow until the file's bytes have been let go."""
        if self.gaps or not self.are_whole(mark):
            return np.float64
        return np.int8 if max(map(len, self.numbers)) < 3 else np.int64

    @property
    def are_long(self) -> bool:
        return any(len(shape) > 15 or "e" in shape.lower() for shape in self.numbers)

    @property
    def unclear(self) -> str:
        """Those whose value depends on the mark, joined."""
        first, last = self.marks[0], self.marks[-1]
        return "".join(s for s in self.numbers if _value(s, first) != _value(s, last))


class ParsedColumn(NamedTuple):
    """It stands in for the `Column` that `as_cells` would give."""

    name: str
    numbers: np.ndarray
    mark: str
    marks: list[str]
    gaps: set[str]
    unclear: str
    as_cells: Callable[[], Column]

    def values(self, usual: set[str], separator: str | None) -> np.ndarray:
        if self.unclear and settled_mark(usual, separator, self.unclear) != self.mark:
            return self.as_cells().values(usual, separator)
        return self.numbers


class _UnevenError(Exception):
    """The rows are not as even as they seemed."""


def delimited_columns(
    source: Delimited, layout: Layout, options: Options, line_of: Callable[[int], int]
) -> dict[int, Column | ParsedColumn]:
    import pandas as pd

    if rows := even_rows(source, layout):
        try:
            return _columns(rows, layout, options, line_of)
        except (_UnevenError, pd.errors.ParserError):
            pass
    return _columns(rewritten_rows(source, layout), layout, options, line_of)


def _columns(
    rows: Rows, layout: Layout, options: Options, line_of: Callable[[int], int]
) -> dict[int, Column | ParsedColumn]:
    names = layout.names
    likely = [
        i
        for i, name in names.items()
        if i < rows.width
        and name not in options.text_columns
        and all(
            _PLAIN.fullmatch(text) or options.gaps([text])
            for text in (str(line.cell(i)) for line in layout.rows[:5])
        )
    ]
    plain, is_empty = _plain_columns(rows, likely, options)
    shown = [shapes.marks[0] for shapes in plain.values() if len(shapes.marks) == 1]
    mark = max(options.marks, key=shown.count)
    plain = {i: shapes for i, shapes in plain.items() if mark in shapes.marks}
    arrays, plain = _arrays(rows, plain, mark)
    for i in arrays.keys() - plain.keys():
        is_empty[is_empty] = [not cell.strip() for cell in arrays[i][is_empty]]
        if i not in names and any(map(str.strip, set(arrays[i]))):
            raise _UnevenError
    keep = ~is_empty if is_empty.any() else slice(None)

    def column(i: int, cells: np.ndarray | None = None) -> Column:
        cells = _read(rows, {i: object})[i] if cells is None else cells
        return Column(names[i], cells[keep], options, line_of)

    columns: dict[int, Column | ParsedColumn] = {}
    for i in range(min(rows.width, len(names))):
        array = arrays.pop(i)
        if shapes := plain.get(i):
            numbers = options.without_sentinels(array[keep], mark)
            if shapes.are_whole(mark) and shapes.gaps and not np.isnan(numbers).any():
                numbers = numbers.astype(np.int64)
            gaps = {gap.strip() for gap in shapes.gaps}
            columns[i] = ParsedColumn(
                names[i], numbers, mark, shapes.marks, gaps, shapes.unclear, partial(column, i)
            )
        else:
            columns[i] = column(i, array)
    return columns


def _plain_columns(
    rows: Rows, likely: list[int], options: Options
) -> tuple[dict[int, Shapes], np.ndarray]:
    """The columns of plain numbers, and for each row whether it is empty in the likely ones."""
    if not likely:
        return {}, np.ones(rows.size, bool)
    seen: dict[int, set[str]] = {i: set() for i in likely}
    empty = []
    for chunk in rows.chunks(_shaped, usecols=likely, dtype=object, na_filter=False):
        is_empty = np.ones(len(chunk), bool)
        for i, cells in zip(likely, chunk.to_numpy().T, strict=True):
            seen[i] |= (found := set(cells.tolist()))
            if is_empty.any():
                blanks = [shape for shape in found if not shape.strip()]
                is_empty &= np.isin(cells, np.array(blanks, dtype=object))
        empty.append(is_empty)
    judged = {i: _judge(shapes, options) for i, shapes in seen.items()}
    return {i: shapes for i, shapes in judged.items() if shapes}, np.concatenate(empty)


def _shaped(block: bytes) -> bytes:
    codes = np.frombuffer(block, np.uint8)
    is_digit = codes - ord("0") < 10
    is_one = is_digit & (codes != ord("0"))
    is_one[1:] |= is_digit[1:] & is_digit[:-1]
    return (codes - is_one * (codes - ord("1"))).tobytes()


def _judge(shapes: set[str], options: Options) -> Shapes | None:
    """None unless pandas would read the column as `Column` does."""
    spelt = options.gaps({shape.strip() for shape in shapes if "1" not in shape})
    gaps = {shape for shape in shapes if shape.strip() in spelt and not is_number(shape.strip())}
    numbers = shapes - gaps
    if not numbers or not all(map(_PLAIN.fullmatch, numbers)):
        return None
    numbers = {shape.strip() for shape in numbers}
    marks = [m for m in options.marks if all(_value(shape, m) is not None for shape in numbers)]
    if not marks or are_codes(numbers) or len({*"".join(numbers)} & {*_SIGNS}) > 1:
        return None
    whole = [s for s in numbers if any(isinstance(_value(s, mark), int) for mark in marks)]
    # A float holds 15 digits exactly, and an integer 18.
    digits = 18 if all(map(str.isdigit, numbers)) and not gaps else 15
    if any(len(shape) > (15 if options.missing else digits) for shape in whole):
        return None
    return Shapes(numbers, gaps, marks)


def _arrays(
    rows: Rows, plain: dict[int, Shapes], mark: str
) -> tuple[dict[int, np.ndarray], dict[int, Shapes]]:
    """Every column, as numbers or as cells, and the plain ones that were read as numbers."""
    import pandas as pd

    seen = {character for shapes in plain.values() for character in "".join(shapes.numbers)}
    edits = {sign: "e-2" if sign == "%" else "" for sign in seen & {*_SIGNS, "%"}}
    thousands = MARKS.replace(mark, "")
    style: dict[str, Any] = {"decimal": mark, "thousands": thousands if thousands in seen else None}
    # pandas can get the last digit of a long number wrong: by default before 3.1, and since then
    # if it is told of a decimal comma or a thousands separator.
    long = [i for i, shapes in plain.items() if shapes.are_long and not shapes.are_whole(mark)]
    if long and tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        style["float_precision"] = "round_trip"
    elif long and (mark == "," or thousands in seen):
        if rows.separator not in ";|\t":
            return _arrays(rows, {i: plain[i] for i in plain.keys() - long}, mark)
        edits, style = {**edits, thousands: "", mark: "."}, {}

    def edit(block: bytes) -> bytes:
        for old, new in edits.items():
            block = block.replace(old.encode(), new.encode())
        return block

    style["na_values"] = {i: [edit(gap.encode()).decode() for gap in plain[i].gaps] for i in plain}
    numbers = {i: shapes.dtype(mark) for i, shapes in plain.items()}
    texts = {i: object for i in range(rows.width) if i not in plain}
    if edits:
        return _read(rows, numbers, edit, **style) | _read(rows, texts), plain
    return _read(rows, numbers | texts, **style), plain


def _read(
    rows: Rows, types: dict[int, Any], edit: Callable[[bytes], bytes] = bytes, **options: Any
) -> dict[int, np.ndarray]:
    if not types:
        return {}
    arrays = {i: np.empty(rows.size, dtype) for i, dtype in types.items()}
    end = 0
    for chunk in rows.chunks(edit, usecols=list(types), dtype=types, **options):
        start, end = end, end + len(chunk)
        # A line of one cell has no separators, so it was not counted.
        if end > rows.size:
            raise _UnevenError
        for i, cells in chunk.items():
            arrays[i][start:end] = cells.to_numpy()
    if end != rows.size:
        raise _UnevenError
    return arrays
