"""Numbers as people write them, under either decimal mark."""

import re
from collections.abc import Collection
from itertools import filterfalse

from lsmachines.tables.cells import Cell

MARKS = ".,"
_CURRENCY = "[$€£¥₹]|CHF|EUR|GBP|USD"


def _pattern(mark: str) -> re.Pattern[str]:
    point, other = re.escape(mark), re.escape(MARKS.replace(mark, ""))
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'’ \u00a0\u202f\u2009]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    digits = rf"(?:(?:{grouped}{lakhs}|\d+)(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?|inf(?:inity)?"
    return re.compile(
        rf"(?P<sign>[+-]?)(?P<before>{_CURRENCY}|)\s?(?P<inner>-?)(?P<digits>{digits})"
        rf"\s?(?P<after>%|{_CURRENCY}|)",
        re.IGNORECASE,
    )


_PATTERNS = {mark: _pattern(mark) for mark in MARKS}
# Quick to test, and true of every number.
COULD_BE_NUMBER = re.compile(
    rf"(?i:[-−+($€£¥₹\s]|{_CURRENCY})*+(?:[\d.,'’\s]++(?:[eE][-−+]?\d++)?|(?i:inf(?:inity)?))"
    rf"(?i:[)%\s]|{_CURRENCY})*+"
)
# Scientific notation has one digit before a capital E. Engineers write up to three before an e.
_CODE = re.compile(r"0\d+(?:[eE]\d+)?|\d\d+E\d+|\d{4,}e\d+|\d\d+e\d{3,}")
_CODE_DIGITS = re.compile(r"\d+(?:[eE]\d+)?")


def parse(cell: Cell, mark: str) -> int | float | None:
    """None if it is no number under this mark. 12% is 0.12, and (12) is −12."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip().replace("−", "-")
    if text[:1] + text[-1:] == "()":
        text = "-" + text[1:-1]
    if not (match := _PATTERNS[mark].fullmatch(text)) or (match["sign"] and match["inner"]):
        return None
    digits = re.sub(rf"[^\w+\-{mark}]", "", match["digits"]).replace(",", ".")
    value = int(digits) if digits.isdigit() and len(digits) < 300 else float(digits)
    value = -value if "-" in (match["sign"], match["inner"]) else value
    return float(f"{value / 100:.15g}") if match["after"] == "%" else value


def is_number(cell: Cell) -> bool:
    return any(parse(cell, mark) is not None for mark in MARKS)


def are_codes(numbers: Collection[str]) -> bool:
    """Whether some are like 007 or 12E3, and none has a sign or a fraction to show a quantity."""
    others = filterfalse(str.isdecimal, numbers)
    return all(map(_CODE_DIGITS.fullmatch, others)) and any(map(_CODE.fullmatch, numbers))


def currency(text: str) -> str:
    return "".join(re.findall(_CURRENCY, text))
