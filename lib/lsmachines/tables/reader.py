"""`read_table`: find the header, and give each column its type."""

import warnings
from collections import Counter
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from lsmachines._numeric.checks import check_choice
from lsmachines.tables.cells import Line
from lsmachines.tables.column import MISSING, Column
from lsmachines.tables.delimited import decoded, delimited_lines
from lsmachines.tables.numbers import MARKS, is_number
from lsmachines.tables.workbook import workbook_lines

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 250 * 10**6
TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


def read_table(
    path: str | PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    quotes: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    text_columns: Collection[str] = (),
    missing: Collection[str] | None = None,
) -> "pd.DataFrame":
    """Read a CSV, TSV or xlsx file as people save it.

    Title lines, empty lines and stray spaces are left out; no other row ever is. Numbers may have
    a decimal comma, thousands separators, a currency sign or a per cent sign, which divides them
    by 100. Dates stay text. The options are for files that can be read in two ways, and the error
    for such a file names the one to pass.

    Parameters
    ----------
    path : str or Path
        At most 250 MB; a workbook may unpack to 1,000 MB.
    separator : str, optional
        By default a tab, a semicolon, a bar or a comma, whichever gives even rows.
    decimal : {".", ","}, optional
    quotes : bool, optional
        Whether double quotes enclose cells, as they do by default, or are ordinary characters.
    encoding : str, optional
        By default what a byte-order mark says, else UTF-8, else Windows-1252.
    sheet : str, optional
        Needed if a workbook has several that hold tables.
    header_line : int, optional
        The line that names the columns, counted from 1. 0 means that there is none.
    text_columns : list of str
        Columns to keep exactly as written, such as codes with leading zeros.
    missing : list of str, optional
        The spellings of a missing value, in place of the usual ones: NA, N/A, NaN, null and ? and,
        among numbers, a dash, a dot, None, missing and a spreadsheet's errors.

    Returns
    -------
    DataFrame
        Its ``attrs["title"]`` lists the lines above the header.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "prices.csv")
    ...     _ = path.write_text("Prices\\n\\nitem;price\\ntea;1,50\\nmilk;n/a\\n")
    ...     read_table(path).to_dict("list")
    {'item': ['tea', 'milk'], 'price': [1.5, nan]}
    """
    import pandas as pd

    path = Path(path).expanduser()
    try:
        marks = MARKS if decimal is None else check_choice("decimal", decimal, tuple(MARKS))
        lines, separator = _lines(path, separator, quotes, encoding, sheet)
        title, header, body = _parts(lines, header_line)
        as_text, gaps = _as_set(text_columns), None if missing is None else _as_set(missing)
        columns = [
            Column(name, i, body, marks, name in as_text, gaps)
            for i, name in _names(header, body).items()
        ]
        if unknown := as_text - {column.name for column in columns}:
            raise ValueError(f"it has no column {sorted(unknown)}, which text_columns names.")
        if header and header_line is None:
            _check_is_header(header, columns)
        usual = {m for column in columns for m in column.marks if len(column.marks) == 1}
        frame = pd.DataFrame({column.name: column.values(usual, separator) for column in columns})
    except (ValueError, LookupError) as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from error
    last = body[-1]
    if str(last.cells[last.filled[0]]).lower().rstrip(":") in TOTALS:
        message = f"Line {last.number} of {path.name} looks like a total, and is kept as a row."
        warnings.warn(message, stacklevel=2)
    frame.attrs["title"] = [" ".join(str(line.cells[i]) for i in line.filled) for line in title]
    return frame


def _lines(
    path: Path, separator: str | None, quotes: bool | None, encoding: str | None, sheet: str | None
) -> tuple[list[Line], str | None]:
    """The lines that are not empty, and the separator, which a workbook does not have."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"it has {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES // 10**6} MB.")
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        lines, separator = workbook_lines(content, sheet), None
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or password-protected workbook. Save it as .xlsx or .csv.")
    else:
        lines, separator = delimited_lines(decoded(content, encoding), separator, quotes)
    return [line for line in lines if line.filled], separator


def _as_set(names: Collection[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(map(str, names))


def _parts(
    lines: list[Line], header_line: int | None
) -> tuple[list[Line], Line | None, list[Line]]:
    """The title lines, the header and the rows."""
    if not lines:
        raise ValueError("it is empty.")
    if header_line == 0:
        return [], None, lines
    if header_line is None:
        left = min(line.filled[0] for line in lines)
        widths = Counter(line.filled[-1] + 1 - left for line in lines[:1000])
        width = max(widths, key=lambda each: (widths[each], each))
        at = next((i for i in range(len(lines)) if not _is_title(lines[i : i + 3], left, width)), 0)
        header_line = lines[at].number
    numbers = [line.number for line in lines]
    if header_line not in numbers:
        raise ValueError(f"header_line is {header_line!r}, which is empty or not a line number.")
    at = numbers.index(header_line)
    if at + 1 == len(lines):
        raise ValueError(f"it has no rows below its header on line {header_line}.")
    return lines[:at], lines[at], lines[at + 1 :]


def _is_title(lines: list[Line], left: int, width: int) -> bool:
    """Whether the first is far shorter than the table, or shorter and above names and numbers."""
    line, *below = lines
    length = line.filled[-1] + 1 - left
    if length <= width / 2 or (len(line.filled) == 1 and width > 2):
        return True
    has_numbers = [any(map(is_number, each.cells)) for each in below]
    is_above_names = has_numbers == [False, True] and len(below[0].filled) == width
    is_comment = str(line.cells[line.filled[0]]).startswith("# ")
    return (length < width and is_above_names) or (length != width and is_comment)


def _names(header: Line | None, body: list[Line]) -> dict[int, str]:
    """Each column's name by its position. Columns with no name and no value are left out."""
    first = header or body[0]
    named = first.filled[-1] + 1
    for line in body:
        if len(line.cells) < named or line.filled[-1] >= len(first.cells):
            raise ValueError(
                f"line {line.number} has {len(line.cells)} cells, but line {first.number} has "
                f"{len(first.cells)}. Mend or remove it, or pass separator or header_line."
            )
    used = set(first.filled).union(*(line.filled for line in body))
    given = header.cells if header else [""] * len(first.cells)
    names = {i: " ".join(str(given[i]).split()) or f"column_{i + 1}" for i in sorted(used)}
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise ValueError(f"line {first.number} names more than one column {repeated[0]!r}.")
    return names


def _check_is_header(header: Line, columns: list[Column]) -> None:
    above = [header.cells[column.position] for column in columns if column.readings]
    if any(map(is_number, above)) and all(
        is_number(c) or c.lower() in MISSING for c in map(str, above)
    ):
        raise ValueError(
            f"line {header.number} has numbers above every column of numbers. Pass header_line=0 "
            f"if it is data, or header_line={header.number} if it names the columns."
        )
