"""A text file with separators as lines of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, tee
from typing import Any

from lsmachines.tables.cells import SAMPLE_LINES, Line
from lsmachines.tables.decoding import last_line
from lsmachines.tables.numbers import is_number

# In the order that settles a tie: a comma is the likeliest to belong to a value.
SEPARATORS = "\t;|,"
# A name, then numbers with decimal commas.
_ONE_COLUMN = re.compile(r"\s*[^\s,][^,\r\n]*+(?:[\r\n]\s*+-?\d++(?:,\d++)?[ ]*+)++\s*")
# Quoted names with spaces between them, or one name above rows that have names.
_R_DEFAULT = re.compile(r'^"[^"\n]*"(?: "[^"\n]*"|\r?\n"[^"\n]*" [^\s,;|])', re.MULTILINE)
_END = "\ue000"


class Delimited:
    """`content` is UTF-8. Lines are read on demand, because most are never needed as `Line`s."""

    def __init__(self, content: bytes, separator: str | None, quotes: bool | None) -> None:
        # Excel can name the separator on a first line.
        if hint := re.match(rb'"?sep=(.)"?[ \t;,]*(?=[\r\n])', content):
            content, separator = content[hint.end() :], separator or hint[1].decode()
        self.content, self.quotes = content, quotes
        if separator is None:
            separator = _likeliest_separator(self._sample(), quotes)
        elif not isinstance(separator, str) or len(separator) != 1:
            raise ValueError(f"separator must be one character, got {separator!r}.")
        self.separator = separator
        if quotes is not False and b"\\" in content and b'\\"' in content:
            self.content = _with_doubled_quotes(content, separator)

    def _sample(self) -> str:
        """Whole lines from the start, enough to judge the separator by."""
        text = self.text()
        return "".join([*islice(text, 20), *text.readlines(10**6)])

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), "utf-8", newline="")

    def lines(self) -> Iterator[Line]:
        """Those that are not empty."""
        raw, copy = tee(chain(self.text(), [_END]))
        reader, number = _reader(raw, self.separator, self.quotes), 1
        try:
            for cells in reader:
                spanned = list(islice(copy, reader.line_num + 1 - number))
                if spanned == [_END]:
                    return
                if spanned[-1] == _END:
                    raise ValueError(
                        f"line {number} opens a quote that is never closed. Mend it, or pass "
                        "quotes=False."
                    )
                if (
                    len(spanned) > 1
                    and self.quotes is None
                    and all(part.count(self.separator) == len(cells) - 1 > 0 for part in spanned)
                ):
                    raise ValueError(
                        f"a quote on line {number} runs to line {reader.line_num}, over what look "
                        "like rows. Pass quotes=False if they are, or quotes=True if they are one "
                        "cell."
                    )
                if any(stripped := [*map(str.strip, cells)]):
                    yield Line(number, [*stripped], spanned[0])
                number = reader.line_num + 1
        except csv.Error as error:
            message = f"line {number} has an unclosed quote or a huge cell: {error}"
            raise ValueError(message) from error

    def line_number(self, first: int, row: int) -> int:
        """Of a row, counted from 0 on the line `first`, or of the last if it is -1."""
        if row == -1:
            return last_line(self.content.rstrip(f'{self.separator}" \t\r\n'.encode()))
        numbers = (line.number for line in self.lines() if line.number >= first)
        return next(islice(numbers, row, None))


def _with_doubled_quotes(content: bytes, separator: str) -> bytes:
    """R writes a quote in a cell as \\". A line that only reads well that way is put right."""
    gap = re.escape(separator.encode())
    cell = rb'(?:"(?:\\"|[^"])*+"|[^"%b]*+)' % gap
    escaped = re.compile(rb"%b(?:%b%b)*+\s*" % (cell, gap, cell))
    return b"".join(
        line.replace(b'\\"', b'""') if b'\\"' in line and escaped.fullmatch(line) else line
        for line in io.BytesIO(content)
    )


def _reader(lines: Any, separator: str, quotes: bool | None) -> Any:
    quoting: Any = csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)


def _likeliest_separator(text: str, quotes: bool | None) -> str:
    scores = {separator: _agreement(text, separator, quotes) for separator in SEPARATORS}
    best, second, *_ = sorted(SEPARATORS, key=lambda separator: -scores[separator])
    if _R_DEFAULT.search(text) and _agreement(text, " ", quotes) >= max(scores[best], 1):
        return " "
    if _ONE_COLUMN.fullmatch(text):
        return SEPARATORS[0]
    # A title with a comma in it can tip the count towards decimal commas.
    if best == "," and scores[second] >= max(scores[best] - 3, 0.8 * scores[best], 3):
        raise ValueError(f"both ',' and {second!r} cut it into even rows. Pass separator.")
    if not scores[best] and _has_spaced_columns(text):
        raise ValueError('spaces may separate its columns. Pass separator=" ", or "\\t" if not.')
    return best


def _has_spaced_columns(text: str) -> bool:
    lines = [line for line in text[: 10**5].splitlines() if line.strip()]
    if len(lines) < 3 or len(widths := {len(line.split()) for line in lines[1:-1]}) > 1:
        return False
    numbers = sum(re.fullmatch(r"[-+\d.,eE]+", word) is not None for word in lines[1].split())
    unnamed = widths.pop() - len(lines[0].split())
    has_row_names = unnamed == 1 and not is_number(lines[1].strip())
    is_numbered = [line.split()[0] for line in lines[1:3]] == ["1", "2"]
    return (unnamed == 0 and numbers > 1) or (has_row_names and (numbers > 1 or is_numbered))


def _agreement(text: str, separator: str, quotes: bool | None) -> int:
    """How many of the first lines this separator cuts into the same number of cells, above 1."""
    reader = _reader(io.StringIO(text, newline=""), separator, quotes)
    try:
        widths = Counter(map(len, islice(reader, SAMPLE_LINES)))
    except csv.Error:
        return 0
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    # A single column's text can hold the odd separator, and a table can have a few title lines.
    return agreeing if 2 * agreeing > widths[1] or agreeing > 1 < widths[1] < 10 else 0
