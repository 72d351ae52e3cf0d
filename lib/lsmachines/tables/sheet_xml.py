"""What calamine does not report of a sheet: formulas, error values, exact integers and its size."""

import posixpath
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from lsmachines.tables.cells import Cell


class Survey(NamedTuple):
    """Cells are named by line number and position in the line."""

    exact: dict[tuple[int, int], Cell]
    uncomputed: int | None
    filled: int
    area: int
    corner: str


def survey(archive: ZipFile, name: str) -> Survey:
    """`uncomputed` is the first line with a formula whose result is not stored."""
    part, is_stale = _locate(archive, name)
    exact: dict[tuple[int, int], Cell] = {}
    uncomputed, filled, bottom, right = None, 0, 0, (0, "")
    results: list[tuple[int, str]] = []
    for line, position, cell in _cells(archive, part):
        parts = {child.tag.rpartition("}")[2]: child.text or "" for child in cell}
        kind, value = cell.get("t", "n"), parts.get("v", "")
        if "f" in parts and uncomputed is None:
            is_absent = not value and kind != "str" and "is" not in parts
            # Programs that cannot compute store a placeholder, usually 0, and mark it stale.
            if is_absent or (is_stale and value in ("", "0", "0.0")):
                uncomputed = line
            elif is_stale:
                results.append((line, value))
        if value or "is" in parts or "f" in parts:
            filled, bottom = filled + 1, max(bottom, line)
            right = max(right, (position, cell.get("r", "").rstrip("0123456789")))
        if kind == "e" and value:
            exact[line, position] = value
        elif kind == "n" and value:
            if not value.lstrip("-").isdigit():
                if (number := float(value)).is_integer():
                    exact[line, position] = number
            elif len(value) > 15:
                exact[line, position] = int(value)
    if uncomputed is None and len(results) > 1 == len({value for _, value in results}):
        uncomputed = results[0][0]
    return Survey(exact, uncomputed, filled, bottom * (right[0] + 1), f"{right[1]}{bottom}")


def _locate(archive: ZipFile, name: str) -> tuple[str, bool]:
    """The sheet's file in the archive, and whether the workbook asks to be recalculated."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[name]
    link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    is_stale = any(
        each.get("fullCalcOnLoad") in ("1", "true")
        or (each.get("calcOnSave") in ("0", "false") and each.get("calcMode") == "manual")
        for each in book.iterfind("{*}calcPr")
    )
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"), is_stale


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    line = 0
    with archive.open(part) as file:
        for _, row in ElementTree.iterparse(file):
            if row.tag.endswith("}row"):
                # A row or a cell that does not give its place follows the one before.
                line, position = int(row.get("r", line + 1)), -1
                for cell in row:
                    letters = cell.get("r", "").rstrip("0123456789")
                    position = _position(letters) if letters else position + 1
                    if len(cell):
                        yield line, position, cell
                row.clear()


@cache
def _position(letters: str) -> int:
    return sum((int(letter, 36) - 9) * 26**i for i, letter in enumerate(letters[::-1])) - 1
