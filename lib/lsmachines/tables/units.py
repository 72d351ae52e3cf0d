"""Tell a row of units below the header from a first row of data."""

import re

from lsmachines.tables.cells import Line
from lsmachines.tables.column import Options
from lsmachines.tables.numbers import is_number

_METRIC = "[pnuµμmcdhkMGT]?(?:[mgslLAVWJNKFSMBt]|mol|Pa|bar|Hz|Wh|Ah|Nm|eV|VA|Ω|[oO]hm|cal|Bq|Gy)"
_OTHER = (
    "%|‰|°[CFK]?|º[CF]|℃|deg(?:rees?)? ?[CF]?|[$€£¥₹]|chf|eur|gbp|usd|c|h|d|y|(?:sec|min|hr|yr)s?"
    "|(?:second|minute|hour|day|week|month|year|metre|meter|litre|liter|gram|unit|count)s?"
    "|in|ft|yd|mi|lbs?|oz|gal|ha|psi|atm|mmhg|mph|kph|[rb]pm|pp[mbt]|db|hp|rad|lux|ntu|iu"
    r"|pcs|percent|cells|[x×]?10\^-?\d+"
)
_FACTOR = rf"(?:{_METRIC}|(?i:{_OTHER}))(?:\^?(?:[-⁻][1¹]|[-⁻]?[23²³]))?"
_DATE_FORMAT = "(?i:[ymdhs]{2,4}[-/.: ]?){2,}+"
_BRACKETED = r"\([^<>]+\)|\[[^<>]+\]"
_UNIT = re.compile(rf"(?:1?/)?{_FACTOR}(?:[ ./·*]{{1,3}}{_FACTOR})*|{_BRACKETED}|{_DATE_FORMAT}")


def is_unit(text: str) -> bool:
    return len(text) < 50 and _UNIT.fullmatch(text) is not None


def are_units(line: Line, below: list[Line], names: dict[int, str], options: Options) -> bool:
    """Whether it has no number, units above most columns of numbers, and only units above text.

    Other words there may be data, such as "absent", so they are never left out.
    """
    is_unit_above_numbers = []
    for i in line.filled:
        text = str(line.cells[i])
        if is_number(text):
            return False
        if (inner := text.strip("()[]")) == "-" or options.gaps([text, inner]):
            continue
        cells = [str(each.cell(i)) for each in below]
        gaps = options.gaps(cells)
        numbers = [is_number(cell) for cell in cells if cell not in gaps]
        is_measured = 2 * sum(numbers) > len(numbers) or re.fullmatch(_DATE_FORMAT, inner[:50])
        if is_measured and text not in cells:
            if names.get(i) not in options.text_columns:
                is_unit_above_numbers.append(is_unit(text))
        elif not is_unit(text) or text in cells:
            return False
    return len(is_unit_above_numbers) < 2 * sum(is_unit_above_numbers)
