import datetime
import io
import re
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import PatternFill

from lsmachines import read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
DOSES = [["dose", "rat", "mass"], [10, "a", 1.5], [None, "b", 2.5], [None, "c", 3.5]]


def workbook(rows, merges=(), change=lambda page: None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(content)
    # openpyxl would visit every cell of a merged range.
    ranges = "".join(f'<mergeCell ref="{each}"/>' for each in merges)
    merged = f"</sheetData><mergeCells>{ranges}</mergeCells>" if merges else "</sheetData>"
    return edited(content.getvalue(), "sheet1.xml", "</sheetData>", merged)


def uncomputed(*sheets, manual=False):
    """XlsxWriter stores 0 as the result of a formula, unless it comes as (formula, result)."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.set_calc_mode("manual" if manual else "auto")
        for rows in sheets:
            page = book.add_worksheet()
            for i, row in enumerate(rows):
                for j, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        page.write_formula(i, j, cell[0], None, cell[1])
                    else:
                        page.write(i, j, cell)
    return content.getvalue()


def edited(content, part, pattern, replacement):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            if name.endswith(part):
                text, count = re.subn(pattern, replacement, text)
                assert count
            new.writestr(name, text)
    return result.getvalue()


def assert_table(frame, expected):
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize("merge", ["A2:A4", "A2:A1048576"])
def test_a_cell_merged_down_fills_its_rows(read, merge):
    expected = {"dose": [10, 10, 10], "rat": ["a", "b", "c"], "mass": [1.5, 2.5, 3.5]}
    assert_table(read(workbook(DOSES, [merge])), expected)


@pytest.mark.parametrize("merge", ["B2:C3", "B2:XFD3"])
def test_a_cell_merged_across_fills_its_columns(read, merge):
    rows = [["a", "b", "c"], [1, 5], [2], [3, 6, 7]]
    assert_table(read(workbook(rows, [merge])), {"a": [1, 2, 3], "b": [5, 5, 6], "c": [5, 5, 7]})


@given(st.lists(st.integers(1, 4), min_size=1, max_size=5), st.integers(0, 2))
def test_merged_runs_come_back_whole(tmp_path_factory, lengths, empty_lines):
    groups = np.repeat(np.arange(len(lengths)), lengths)
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        page, top = book.add_worksheet(), empty_lines + 1
        page.write_row(empty_lines, 1, ["group", "row"])
        page.write_column(top, 1, groups)
        page.write_column(top, 2, range(len(groups)))
        for group, length in enumerate(lengths):
            if length > 1:
                page.merge_range(top, 1, top + length - 1, 1, group)
                for row in range(top + 1, top + length):
                    page.write_blank(row, 1, None, book.add_format())
            top += length
    path = tmp_path_factory.mktemp("merged") / "table.xlsx"
    path.write_bytes(content.getvalue())
    assert_table(read_table(path), {"group": groups, "row": range(len(groups))})


@pytest.mark.parametrize("merge", ["A1:C1", "A1:XFD2"])
def test_a_merged_title_stays_a_title(read, merge):
    frame = read(workbook([["Trial"], [], *DOSES], [merge, "A4:A6"]))
    assert frame.attrs["title"] == ["Trial"]
    assert frame["dose"].tolist() == [10, 10, 10]


@pytest.mark.parametrize("merges", [["A1:A2", "B1:C1"], ["B1:C1"]])
def test_a_merged_header_joins_its_lines(read, merges):
    rows = [["rat", "mass"], [None, "before", "after"], ["a", 1, 2], ["b", 3, 4]]
    expected = {"rat": ["a", "b"], "mass before": [1, 3], "mass after": [2, 4]}
    assert_table(read(workbook(rows, merges)), expected)


@pytest.mark.parametrize("below", [[None, 2020, 2021], ["rat", "first", "last"]])
def test_a_merged_name_above_a_doubtful_line_is_refused(read, below):
    content = workbook([["id", "x"], below, ["a", "p", "q"], ["b", "r", "s"]], ["B1:C1"])
    with pytest.raises(ValueError, match=r"merged over several columns.*header_line=\[1, 2\]"):
        read(content)
    assert list(read(content, header_line=[1, 2]))[1:] == [f"x {name}" for name in below[1:]]


def test_merged_groups_can_tell_equal_names_apart(read):
    content = workbook([["a", None, "b"], ["x", "y", "x", "y"], [1, 2, 3, 4]], ["A1:B1", "C1:D1"])
    with pytest.raises(ValueError, match=r"more than one column 'x'.*header_line=\[1, 2\]"):
        read(content)
    assert list(read(content, header_line=[1, 2])) == ["a x", "a y", "b x", "b y"]


def test_merges_that_only_widen_a_column_add_none(read):
    rows = [["a", None, "b"], [1, None, 2], [3, None, 4]]
    assert_table(read(workbook(rows, ["A1:B1", "A2:B2", "A3:B3"])), {"a": [1, 3], "b": [2, 4]})


def test_a_merged_total_is_still_pointed_out(read):
    with pytest.warns(UserWarning, match="Line 3 .* total"):
        frame = read(workbook([["a", "b", "c"], ["x", 1, 2], ["Total", None, 2]], ["A3:B3"]))
    assert frame["b"].isna().tolist() == [False, True]


PRODUCTS = [["a", "b", "c"], [2, 3, "=A2*B2"], [4, 5, "=A3*B3"]]
UNCOMPUTED = {
    "zeros": uncomputed(PRODUCTS),
    "manual calculation": uncomputed(PRODUCTS, manual=True),
    "one among numbers": uncomputed([["a", "c"], [2, "=A2"], [4, 7]]),
    "array": uncomputed([["a", "c"], [2, "{=A2*2}"]]),
    "empty text": edited(uncomputed(PRODUCTS), "sheet1.xml", "><f>(.*?)<v>0", r' t="str"><f>\1<v>'),
    "one other placeholder": uncomputed([["a", "c"], [2, ("=A2", -1)], [4, ("=A3", -1)]]),
    "no value": workbook(PRODUCTS),
    "nothing but formulas": workbook([[], ["=1+1"]]),
}


@pytest.mark.parametrize("kind", UNCOMPUTED)
def test_formulas_never_computed_are_refused(read, kind):
    with pytest.raises(ValueError, match=r"line 2 has a formula.*Open the workbook.*save it"):
        read(UNCOMPUTED[kind])


def test_stored_results_are_read(read):
    saved = edited(uncomputed(PRODUCTS), "workbook.xml", ' fullCalcOnLoad="1"', "")
    assert read(saved)["c"].tolist() == [0, 0]
    supplied = uncomputed([["a", "c"], [2, ("=A2", 2)], [4, ("=A3", 4)]])
    assert read(supplied)["c"].tolist() == [2, 4]
    assert read(uncomputed([["a"], [0]], PRODUCTS), sheet="Sheet1")["a"].tolist() == [0]


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [("<fill>.*?</fill>", "<fill/>"), ("<font>.*?</font>", '<font><family val="99"/></font>')],
)
def test_odd_styles_are_read(read, pattern, replacement):
    content = workbook([["day", "x"], [datetime.date(2020, 1, 2), 1]])
    frame = read(edited(content, "styles.xml", pattern, replacement))
    assert_table(frame, {"day": ["2020-01-02"], "x": [1]})


@pytest.mark.parametrize("place", ["XFD1", "A1048576", "XFD1048576"])
def test_a_far_styled_cell_costs_no_memory(read, place):
    def colour(page):
        page[place].fill = PatternFill("solid", "FFFF00")

    rows = [["a", "b"], *[[1, 2]] * 200]
    content, expected = workbook(rows, change=colour), read(workbook(rows))
    tracemalloc.start()
    try:
        frame, peak = read(content), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    pd.testing.assert_frame_equal(frame, expected)
    assert peak < 5e6


def test_a_far_value_is_read_or_named(read):
    def note(place):
        return workbook([["a", "b"], *[[1, 2]] * 3], change=lambda page: page.cell(*place, "note"))

    assert list(read(note((1, 16384)))) == ["a", "b", "note"]
    with pytest.raises(ValueError, match=r"reaches to XFD1048576.*limit"):
        read(note((1048576, 16384)))


def test_error_cells_are_not_taken_for_empty_ones(read):
    rows = [["x", "kind"], [1, "a"], ["#DIV/0!", "#REF!"], ["#N/A", "#N/A"], [2, "b"]]
    expected = {"x": [1, np.nan, np.nan, 2], "kind": ["a", "#REF!", np.nan, "b"]}
    assert_table(read(workbook(rows)), expected)
    with pytest.raises(ValueError, match=r"line 3 has '#NAME\?'"):
        read(workbook([["x"], [1], ["#NAME?"], [2]]))


def test_codes_in_text_cells_stay_text(read):
    rows = [["code", "x"], ["00417", "1.5"], ["0417", "2"], ["12E3", "1e3"], [417, 4]]
    expected = {"code": ["00417", "0417", "12E3", "417"], "x": [1.5, 2, 1000, 4]}
    assert_table(read(workbook(rows)), expected)


def test_a_units_row_is_left_out(read):
    frame = read(workbook([["site", "rain"], [None, "[mm]"], ["x", 1], ["y", 2]]))
    assert_table(frame, {"site": ["x", "y"], "rain": [1, 2]})
    assert frame.attrs["units"] == {"rain": "[mm]"}


def test_numbers_keep_the_type_and_digits_that_are_stored(read):
    content = edited(workbook([["id", "x"], [7, 8]]), "sheet1.xml", ">7<", f">{2**53 + 1}<")
    assert_table(
        read(edited(content, "sheet1.xml", ">8<", ">8.0<")), {"id": [2**53 + 1], "x": [8.0]}
    )


def test_a_changed_byte_is_noticed(read):
    stored = edited(uncomputed([["town"], ["Leeds"]]), "sharedStrings.xml", "Leeds", "Leeds")
    with pytest.raises(ValueError, match=r"damaged.*checksum"):
        read(stored.replace(b"Leeds", b"Lends"))


def test_cells_need_not_give_their_places(read):
    content = workbook([["a", "b"], [1, "x"], [2, "#REF!"]])
    frame = read(edited(content, "sheet1.xml", r' r="\w+"', ""))
    assert_table(frame, {"a": [1, 2], "b": ["x", "#REF!"]})


def test_the_readers_libraries_are_imported_only_when_needed():
    code = "import sys, lsmachines; print({'python_calamine', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
