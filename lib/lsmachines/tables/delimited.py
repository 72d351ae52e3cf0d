"""A text file with separators as lines of cells."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, count, islice, repeat
from typing import Any

from lsmachines.tables.cells import SAMPLE_LINES, Line
from lsmachines.tables.numbers import is_number
from lsmachines.tables.packed import Packed

# In the order that settles a tie: a comma is the likeliest to belong to a value.
SEPARATORS = "\t;|,"
ENCODINGS = ("utf-8", "windows-1252")
# A name, then numbers with decimal commas.
_ONE_COLUMN = re.compile(r"\s*[^\s,][^,\r\n]*+(?:[\r\n]\s*+-?\d++(?:,\d++)?[ ]*+)++\s*")
# Quoted names with spaces between them, or one name above rows that have names.
_R_DEFAULT = re.compile(r'^"[^"\n]*"(?: "[^"\n]*"|\r?\n"[^"\n]*" [^\s,;|])', re.MULTILINE)
_BREAK = re.compile(r"\r\n?|\n")
# Read after the last line, to show whether a quote is still open. No file holds it.
_END = "\0"


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding is None and content.isascii():
        return content
    name = encoding or _encoding(content)
    # In pieces, because one emoji makes a Python string take four bytes a character.
    with suppress(UnicodeError):
        file = io.TextIOWrapper(io.BytesIO(content), name, newline="")
        return b"".join(iter(lambda: file.read(2**20).encode(), b""))
    # Only decoding the whole shows where the fault is.
    try:
        return content.decode(name).encode()
    except UnicodeDecodeError as error:
        line = len(_BREAK.findall(content[: error.start].decode(name, "replace"))) + 1
        raise ValueError(
            f"line {line} is not valid {name.upper()} at byte {error.start + 1} of the file "
            f"({content[error.start]:#04x}). Mend it, or pass encoding if the file has another."
        ) from None


def _encoding(content: bytes) -> str:
    from bs4 import UnicodeDammit

    # Lines of plain ASCII say nothing about the encoding.
    sample = b"".join(islice((line for line in io.BytesIO(content) if not line.isascii()), 10**4))
    found = UnicodeDammit(sample, user_encodings=ENCODINGS)
    if found.detector.sniffed_encoding or found.original_encoding != "windows-1252":
        return found.detector.sniffed_encoding or "utf-8"
    # Windows-1252 accepts nearly any bytes, so it would hide a stray one and turn é into Ã©.
    valid = content.decode("utf-8", "ignore").encode()
    is_utf8 = b"\xc3" in valid or len(valid) - len(valid.decode()) >= len(content) - len(valid)
    return "utf-8" if is_utf8 else "windows-1252"


class Delimited:
    """`content` is UTF-8. `doubt` is a warning about the separator, if there is one."""

    def __init__(self, content: bytes, separator: str | None, quotes: bool | None) -> None:
        if b"\0" in content:
            raise ValueError('it has NUL bytes. Remove them, or pass encoding, such as "utf-16".')
        content = content.removeprefix("\ufeff".encode())
        # Excel can name the separator on a first line.
        if hint := re.match(rb'"?sep=(.)"?[ \t;,]*(?=[\r\n])', content):
            content, separator = content[hint.end() :], separator or hint[1].decode()
        self._content, self._quotes, self.doubt = content, quotes, ""
        if separator is None:
            text = self._text()
            sample = "".join([*islice(text, 20), *text.readlines(10**6)])
            if not (separator := _likeliest_separator(sample, quotes)):
                separator, self.doubt = SEPARATORS[0], _doubt_of_spaces(sample)
        elif not isinstance(separator, str) or len(separator) != 1:
            raise ValueError(f"separator must be one character, got {separator!r}.")
        self.separator = separator
        if quotes is not False and b"\\" in content and b'\\"' in content:
            self._content = _with_doubled_quotes(content, separator)

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._content), "utf-8", newline="")

    def first_lines(self, n_lines: int) -> list[Line]:
        rows = list(islice(self._rows(), n_lines))
        texts = list(islice(self._text(), rows[-1][0] if rows else 0))
        return [Line(n, [*map(str.strip, cells)], texts[n - 1]) for n, cells in rows]

    def columns(self, first: Line, start: int) -> tuple[list[Packed], Sequence[int]]:
        """The rows from line `start`, which must be as wide as `first`, and their line numbers."""
        return self._split(len(first.cells), start) or self._tokenise(first, start)

    def _split(self, width: int, start: int) -> tuple[list[Packed], Sequence[int]] | None:
        """Even rows without quotes need only `str.split`, which is much faster. None otherwise."""
        columns, numbers, gap = [Packed([]) for _ in range(width)], array("i"), self.separator
        lines = islice(io.TextIOWrapper(io.BytesIO(self._content), "utf-8"), start - 1, None)
        find_value = re.compile(rf"[^\s{re.escape(gap)}]").search
        while batch := list(islice(lines, max(2**14 // width, 256))):
            is_filled = list(map(find_value, batch))
            numbers.extend(compress(count(start), is_filled))
            start, batch = start + len(batch), list(compress(batch, is_filled))
            text = "".join(batch).removesuffix("\n")
            if gap == " " or '"' in text or {*map(str.count, batch, repeat(gap))} != {width - 1}:
                return None
            _append(columns, text.replace("\n", gap).split(gap))
        return columns, numbers

    def _tokenise(self, first: Line, start: int) -> tuple[list[Packed], Sequence[int]]:
        width, named = len(first.cells), first.filled[-1] + 1
        columns, numbers = [Packed([]) for _ in range(width)], array("i")
        rest = self._rows()
        rows = chain([next(row for row in rest if row[0] == start)], rest)
        while True:
            batch: list[str] = []
            for number, cells in islice(rows, max(2**14 // width, 256)):
                if len(cells) != width:
                    if len(cells) < named or "".join(cells[width:]).strip():
                        raise ValueError(
                            f"line {number} has {len(cells)} cells, but line {first.number} has "
                            f"{width}. Mend or remove it, or pass separator or header_line."
                        )
                    cells = (cells + [""] * width)[:width]
                batch += cells
                numbers.append(number)
            if not batch:
                return columns, numbers
            _append(columns, batch)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line that is not empty."""
        reader, number = _reader(chain(self._text(), [_END]), self.separator, self._quotes), 1
        try:
            for cells in reader:
                if (last := reader.line_num) > number:
                    self._check_quote(cells, number, last)
                if cells and cells[0] != _END and (cells[0].strip() or "".join(cells).strip()):
                    yield number, cells
                number = last + 1
        except csv.Error as error:
            message = f"line {number} has an unclosed quote or a huge cell: {error}"
            raise ValueError(message) from error

    def _check_quote(self, cells: list[str], start: int, end: int) -> None:
        if cells[-1].endswith(_END):
            raise ValueError(
                f"line {start} opens a quote that is never closed. Mend it, or pass quotes=False."
            )
        parts = _BREAK.split(self.separator.join(cells))
        are_rows = all(part.count(self.separator) == len(cells) - 1 > 0 for part in parts)
        if are_rows and self._quotes is None:
            raise ValueError(
                f"a quote on line {start} runs to line {end}, over what look like rows. Pass "
                "quotes=False if they are, or quotes=True if they are one cell."
            )


def _append(columns: list[Packed], cells: list[str]) -> None:
    """Add whole rows, whose cells come one after another."""
    for i, column in enumerate(columns):
        column.blocks.append("\0" + "\0".join(cells[i :: len(columns)]))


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
    """An empty string if the file seems to have one column."""
    scores = {separator: _agreement(text, separator, quotes) for separator in SEPARATORS}
    best, second, *_ = sorted(SEPARATORS, key=lambda separator: -scores[separator])
    if _R_DEFAULT.search(text) and _agreement(text, " ", quotes) >= max(scores[best], 1):
        return " "
    if _ONE_COLUMN.fullmatch(text):
        return SEPARATORS[0]
    # A title with a comma in it can tip the count towards decimal commas.
    if best == "," and scores[second] >= max(scores[best] - 3, 0.8 * scores[best], 3):
        raise ValueError(f"both ',' and {second!r} cut it into even rows. Pass separator.")
    return best if scores[best] else ""


def _doubt_of_spaces(text: str) -> str:
    """A warning if the rows have equally many words, or a refusal if those are named numbers."""
    lines = [line for line in text.splitlines()[:SAMPLE_LINES] if line.strip()]
    # The first half may hold a title.
    rows = [re.findall(r'"[^"]*"|\S+', line) for line in lines[len(lines) // 2 :]]
    if len(lines) < 2 or len({*map(len, rows)}) > 1 or len(rows[0]) == 1:
        return ""
    doubt = 'spaces may separate its columns. Pass separator=" ", or "\\t" if not.'
    names, numbers = len(lines[0].split()), [*map(is_number, rows[0])]
    is_named = names == len(numbers) or numbers[1:] == [True] * names
    if is_named and names > 1 < sum(numbers) and len(lines) > 2:
        raise ValueError(doubt)
    return doubt if names > 1 or (any(numbers) and not is_number(lines[-1])) else ""


def _agreement(text: str, separator: str, quotes: bool | None) -> int:
    """How many of the first lines this separator cuts into the same number of cells, above 1."""
    reader = _reader(io.StringIO(text, newline=""), separator, quotes)
    try:
        widths = Counter(map(len, islice(reader, SAMPLE_LINES)))
    except csv.Error:
        return 0
    agreeing = max((n for width, n in widths.items() if width > 1), default=0)
    # A single column's text can hold the odd separator, and a table can have a few title lines.
    return agreeing if 2 * agreeing > widths[1] or agreeing > 1 < widths[1] < 10 else 0
