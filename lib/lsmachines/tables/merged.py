"""Give a merged cell's value to every cell that it covers."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from lsmachines.tables.cells import TOTALS, Line
from lsmachines.tables.layout import HeaderLine, as_list, find_header
from lsmachines.tables.numbers import is_number


class Merge(NamedTuple):
    """Its first and last line numbers, and its first and last positions in a line."""

    top: int
    bottom: int
    left: int
    right: int


def unmerge(lines: list[Line], merges: list[Merge], header_line: HeaderLine) -> HeaderLine:
    """Fill the cells in place, and return the header's lines, which merges can tie together.

    A title stays one cell, and empty lines and columns stay empty however far a merge reaches.
    """
    by_number = {line.number: line for line in lines}
    merges = [m for m in merges if m.top in by_number and by_number[m.top].cell(m.left) != ""]
    if not merges:
        return header_line
    numbers = list(by_number)
    header = _header(lines, merges) if header_line is None else as_list(header_line)
    if header != [0] and not (header and by_number.keys() >= set(header)):
        return header_line
    used = sorted({i for line in lines if line.number >= header[0] for i in line.filled})
    for top, bottom, left, right in merges:
        value = by_number[top].cells[left]
        if top <= header[-1]:
            bottom = min(bottom, header[-1])
        is_one_name = top <= header[-1] and len(header) == 1
        if is_one_name or str(value).lower().rstrip(":") in TOTALS:
            right = left
        columns = used[bisect_left(used, left) : bisect_right(used, right)]
        start = bisect_left(numbers, max(top, header[0]))
        for line in lines[start : bisect_right(numbers, bottom)]:
            for i in columns:
                line.cells[i] = value
    return header if len(header) > 1 else header_line


def _header(lines: list[Line], merges: list[Merge]) -> list[int]:
    at = find_header(lines)
    header, rows = lines[at], lines[at + 1 : at + 100]
    tied = [m for m in merges if m.top <= header.number <= m.bottom]
    top = min((m.top for m in tied), default=header.number)
    bottom = max((m.bottom for m in tied), default=header.number)
    numbers = [line.number for line in lines if top <= line.number <= bottom]
    if len(numbers) > 1 or not rows:
        return numbers
    used = {i for line in rows for i in line.filled}
    groups = [group for m in tied if len(group := [i for i in used if m.left <= i <= m.right]) > 1]
    if not (grouped := [i for group in groups for i in group]):
        return numbers
    below, *rows = rows
    if any(map(is_number, below.cells)):
        # Numbers can be names too, such as years, but then a line has a cell to spare.
        if used <= {*header.filled, *grouped} and all(i in below.filled for i in used - {*grouped}):
            return numbers
    elif all(below.cells[i] != "" for i in grouped) and any(
        is_number(row.cells[i]) for row in rows[:1] for i in grouped
    ):
        return [header.number, below.number]
    raise ValueError(
        f"line {header.number} has one name merged over several columns. Pass header_line="
        f"{[header.number, below.number]} if line {below.number} names them, or header_line="
        f"{header.number} if it is data."
    )
