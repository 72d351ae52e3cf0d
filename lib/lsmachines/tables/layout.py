"""Which lines are the title, the header, the units and the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lsmachines.tables.cells import SAMPLE_LINES, Line
from lsmachines.tables.column import MISSING_NUMBER, Options
from lsmachines.tables.numbers import are_codes, is_number

HeaderLine = int | Sequence[int] | None
_SYMBOL = "[nµμmcdhkMG]?(?:[mgslLAVWJN]|mol|Pa|bar|Hz|Wh)|°[CF]?|[%$€£Khd]|min|ppm"
_UNIT = rf"(?:{_SYMBOL})(?:\^?-[123]|\^?[23²³])?"
_DATE = re.compile(r"\d+[-/.:]\d+[-/.:]\d")
_UNITS = re.compile(rf"\([^<>]+\)|\[[^<>]+\]|-|{_UNIT}(?:[ /·]{_UNIT})*")


class Layout(NamedTuple):
    """`header` joins the lines that name the columns. `rows` may be only the first rows."""

    title: list[Line]
    header: Line | None
    units: Line | None
    rows: list[Line]
    header_lines: Sequence[int] = ()
    doubt: str = ""

    @property
    def first(self) -> Line:
        return self.header or self.rows[0]

    @property
    def names(self) -> dict[int, str]:
        given = self.header.cells if self.header else [""] * len(self.first.cells)
        return {i: " ".join(str(c).split()) or f"column_{i + 1}" for i, c in enumerate(given)}


def find_layout(
    lines: list[Line], header_line: HeaderLine, options: Options, separator: str | None
) -> Layout:
    if not lines:
        raise ValueError("it is empty.")
    if header_line == 0:
        return Layout([], None, None, lines)
    numbers = [line.number for line in lines]
    wanted = [numbers[find_header(lines)]] if header_line is None else as_list(header_line)
    at = numbers.index(wanted[0]) if wanted and wanted[0] in numbers else -1
    if at < 0 or numbers[at : at + len(wanted)] != wanted:
        raise ValueError(
            f"header_line is {header_line!r}, which is empty, or not the number of a line or of "
            "lines that follow one another."
        )
    header, rows = _joined(lines[at : at + len(wanted)]), lines[at + len(wanted) :]
    if not rows:
        raise ValueError(f"it has no rows below its header on line {wanted[-1]}.")
    layout, sample = Layout(lines[:at], header, None, rows, wanted), rows[:SAMPLE_LINES]
    if _has_row_names(header, sample):
        doubt = (
            f"line {header.number} has one cell fewer than the rows, so their first cells are "
            "read as row names, into column_1. If another name is missing, add it to the file."
        ) * (not _is_quoted_as_by_r(header, rows[0]))
        if doubt and header_line is None and separator == ",":
            raise ValueError(
                f"line {rows[0].number} has {len(rows[0].cells)} cells, but line {header.number} "
                f"has {len(header.cells)}. If each row starts with its name, pass "
                f"header_line={header.number}. If cells have commas, put them in quotes."
            )
        return layout._replace(header=header._replace(cells=["", *header.cells]), doubt=doubt)
    names, first = layout.names, rows[0]
    # The caller may have said that these cells are text, or gaps.
    is_data = all(
        names.get(i) in options.text_columns or options.gaps([str(first.cells[i])])
        for i in first.filled
    )
    if not is_data and first.filled[-1] in names and _are_units(first, sample[1:]):
        return layout._replace(units=first, rows=rows[1:])
    return layout


def as_list(header_line: HeaderLine) -> list:
    return list(header_line) if isinstance(header_line, list | tuple | range) else [header_line]


def find_header(lines: list[Line]) -> int:
    """The index of the first line that is not a title."""
    sample = [line.filled for line in lines[:SAMPLE_LINES]]
    left = min(filled[0] for filled in sample)
    widths = Counter(filled[-1] + 1 - left for filled in sample)
    width = max(widths, key=lambda each: (widths[each], each))
    return next((i for i in range(len(lines)) if not _is_title(lines[i : i + 4], left, width)), 0)


def _is_title(lines: list[Line], left: int, width: int) -> bool:
    """Whether the first is far shorter than the table, or shorter and above names and numbers."""
    line, *below = lines
    if below and _is_quoted_as_by_r(line, below[0]) and _has_row_names(line, below):
        return False
    length = line.filled[-1] + 1 - left
    if length <= width / 2 or (len(line.filled) == 1 and width > 2):
        return True
    if len(below) == 3 and _are_units(below[1], below[2:]):
        del below[1]
    has_numbers = [any(map(is_number, each.cells)) for each in below[:2]]
    is_above_names = has_numbers == [False, True] and len(below[0].filled) == width
    is_comment = str(line.cells[line.filled[0]]).startswith("# ")
    return (length < width and is_above_names) or (length != width and is_comment)


def _joined(lines: list[Line]) -> Line:
    """A cell that is merged down the header's lines counts once."""
    width = max(len(line.cells) for line in lines)
    parts = [dict.fromkeys(str(line.cell(i)) for line in lines) for i in range(width)]
    return lines[0]._replace(cells=[" ".join(each).strip() for each in parts])


def _are_units(line: Line, below: list[Line]) -> bool:
    """Whether it holds only units, one of them above numbers or dates. Other words may be data."""
    texts = {i: str(line.cells[i]) for i in line.filled}
    if not all(_UNITS.fullmatch(text) and not is_number(text) for text in texts.values()):
        return False
    for i, text in texts.items():
        cells = [c for row in below if (c := str(row.cell(i))).lower() not in MISSING_NUMBER]
        are_numbers = all(map(is_number, cells)) and not are_codes(cells)
        are_dates = text[0] in "([" and all(map(_DATE.match, cells))
        is_gap = text.strip("()[]").lower() in MISSING_NUMBER
        if cells and (are_numbers or are_dates) and not is_gap:
            return True
    return False


def _has_row_names(header: Line, rows: list[Line]) -> bool:
    """R gives each row a name of its own, and leaves that column out of the header."""
    return (
        rows[0].number == header.number + 1
        and (len(rows) > 1 or _is_quoted_as_by_r(header, rows[0]))
        and all(len(row.cells) == len(header.cells) + 1 for row in rows)
        and len({row.cells[0] for row in rows} - {""}) == len(rows)
        # Otherwise the rows may only end with a separator.
        and any(row.cells[-1] != "" or _is_quoted_as_by_r(header, row) for row in rows)
    )


def _is_quoted_as_by_r(header: Line, row: Line) -> bool:
    """It quotes the names of rows and of columns, but never a number."""
    if header.text.count('"') < 2 * len(header.cells) or not row.text.startswith('"'):
        return False
    is_first, has_bare_cells = row.cells[0] == "1", row.text.count('"') < 2 * len(row.filled)
    # A quoted title above quoted names looks much the same, as do rows that end in a separator.
    return (is_first and has_bare_cells) if row.cells[-1] == "" else (is_first or has_bare_cells)
