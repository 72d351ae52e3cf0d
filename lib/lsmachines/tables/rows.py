"""A text file's rows in a form that pandas cuts into the same cells as `Delimited.lines` does.

pandas is many times faster, but it pads a short row, may cut a long one, and knows no line numbers.
"""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lsmachines.tables.delimited import Delimited
from lsmachines.tables.layout import Layout


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file, so that an edited copy of the whole is never held."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._block.readinto(buffer):
            return size
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(buffer)


class Rows(NamedTuple):
    """`content` has `size` rows of `width` cells from the offset `start`, and maybe empty lines."""

    content: bytes
    start: int
    size: int
    width: int
    separator: str
    quotes: bool

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, few enough at a time to stay in the processor's cache."""
        file = io.BytesIO(self.content)
        file.seek(self.start)
        while block := file.read(2**18) + file.readline():
            yield block

    def chunks(self, edit: Callable[[bytes], bytes], **options: Any) -> Iterator[Any]:
        """Frames of rows, which pandas reads from the blocks as `edit` changes them."""
        import pandas as pd

        with pd.read_csv(
            io.BufferedReader(_Stream(map(edit, self.blocks()))),
            sep=self.separator,
            names=range(self.width),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=self.width > 1,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            keep_default_na=False,
            chunksize=min(2**17, max(2**20 // self.width, 1024)),
            low_memory=False,
            **options,
        ) as reader:
            yield from reader


def even_rows(source: Delimited, layout: Layout) -> Rows | None:
    """The rows as they stand, if a quick look shows that all are as wide as the first."""
    first, separator, content = layout.rows[0], source.separator, source.content
    if separator not in "\t;|, :" or (b"\r" in content and _has_lone_returns(content)):
        return None
    start = sum(len(line.encode()) for line in islice(source.text(), first.number - 1))
    has_quotes = source.quotes is not False and _may_open_quotes(content, start, separator)
    rows = Rows(content, start, 0, len(first.cells), separator, has_quotes)
    if has_quotes and not _quotes_enclose_cells(rows):
        return None
    # Of each line only the separators and quotes are kept.
    gap = separator.encode()
    others = bytes(range(256)).translate(None, gap + b"\n" + b'"' * has_quotes)
    outline = b"".join(block.translate(None, others) for block in rows.blocks())
    outline += b"" if content.endswith(b"\n") else b"\n"
    row = gap * (rows.width - 1) + b"\n"
    if has_quotes and b'"' in (outline := outline.replace(b'""', b"")):
        marks = np.frombuffer(outline, np.uint8)
        is_quote = marks == ord('"')
        is_quoted = np.logical_xor.accumulate(is_quote)
        # A quote that runs over two whole rows may be a mistake.
        if source.quotes is None and rows.width > 1:
            ends = np.flatnonzero(marks[~is_quote] == ord("\n"))
            is_row = np.diff(ends, prepend=-1) == rows.width
            if (is_quoted[marks == ord("\n")][:-1] & is_row[:-1] & is_row[1:]).any():
                return None
        outline = marks[~(is_quoted | is_quote)].tobytes()
    size = outline.count(row)
    if not size or outline.count(gap) != size * (rows.width - 1):
        return None
    # A run of spaces is one separator, but the outline counts each.
    if separator == " " and any(pair in content for pair in (b"  ", b"\n ")):
        return None
    return rows._replace(size=size)


def rewritten_rows(source: Delimited, layout: Layout) -> Rows:
    """Check the rows one by one, which is slow, and write them out evenly."""
    width, size = len(layout.first.cells), 0
    content = io.BytesIO()
    text = io.TextIOWrapper(content, "utf-8", newline="")
    writer = csv.writer(text)
    for line in source.lines():
        if line.number >= layout.rows[0].number:
            layout.check_width(line)
            writer.writerow(line.cells[:width] + [""] * (width - len(line.cells)))
            size += 1
    text.flush()
    return Rows(content.getvalue(), 0, size, width, ",", True)


def _has_lone_returns(content: bytes) -> bool:
    return content.count(b"\r") != content.count(b"\r\n")


def _may_open_quotes(content: bytes, start: int, separator: str) -> bool:
    """A quote within a cell, as in 5" pipe, is an ordinary character."""
    openings = (f'{before}"'.encode() for before in (separator, "\n", f"{separator} ", "\n ", "  "))
    return content.find(b'"', start) >= 0 and (
        content.startswith((b'"', b' "'), start)
        or any(content.find(opening, start) >= 0 for opening in openings)
    )


def _quotes_enclose_cells(rows: Rows) -> bool:
    """Whether the quotes pair up, each pair opening a cell or following another pair."""
    count, gap = 0, ord(rows.separator)
    for block in rows.blocks():
        codes = np.frombuffer(b"\n\n" + block, np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        opening = quotes[count % 2 :: 2]
        count += len(quotes)
        before = codes[opening - 1]
        others = opening[(before != gap) & (before != ord("\n")) & (before != ord('"'))]
        if not ((codes[others - 1] == ord(" ")) & (codes[others - 2] == gap)).all():
            return False
    return count % 2 == 0
