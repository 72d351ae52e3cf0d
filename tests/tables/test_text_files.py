import csv
import io
import tracemalloc
import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmachines import read_table
from lsmachines.tables.delimited import Delimited

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
# More rows than are looked at to find the header.
MANY = 1500


def assert_table(frame, expected):
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)


def one_column(cells):
    return "x,y\n" + "".join(f"{cell},1\n" for cell in cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["00417", "0417", "12E3"],
        ["02134", "90210"],
        ["12E3", "12000"],
        ["1234e56", "77"],
        ["007", "008", "A12"],
        ["417"] * MANY + ["0417"],
    ],
    ids=lambda cells: cells[-1],
)
def test_codes_stay_text(read, cells):
    assert read(one_column(cells))["x"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [["007.50", "012.25"], ["05", "07.5"], ["0", "10"], ["1e5", "2E6", "47e3"], ["12E3", "1.5E-3"]],
    ids=" ".join,
)
def test_padded_decimals_and_scientific_notation_are_numbers(read, cells):
    assert read(one_column(cells))["x"].tolist() == [*map(float, cells)]


def test_codes_are_not_taken_for_a_header_nor_for_infinity(read):
    with pytest.raises(ValueError, match="header_line=0"):
        read("007,x\n008,y\n")
    with pytest.raises(ValueError, match="line 3 has '1E999'"):
        read(one_column(["1", "1E999"]))


@pytest.mark.parametrize(
    "units",
    [",(mm),(l/h),(mm)", ",[mm],[l/h],[-]", ",mm,l/h,mm", ",,m³/s,", "(name),°C,%,kg m-2", ",-,$"],
)
@pytest.mark.parametrize("options", [{}, {"header_line": 2}], ids=["found", "given"])
def test_a_units_row_is_left_out(read, units, options):
    frame = read(f"Rain\nsite,a,b,c\n{units}\nx,1,2.5,3\ny,4,5.5,6\n", **options)
    assert_table(frame, {"site": ["x", "y"], "a": [1, 4], "b": [2.5, 5.5], "c": [3, 6]})
    named = zip(frame, units.split(","), strict=False)
    assert frame.attrs == {"title": ["Rain"], "units": {name: unit for name, unit in named if unit}}


def test_units_below_a_wide_title_or_only_for_a_date(read):
    frame = read("Rain,daily\n\nday,a,b\n(yyyy-mm-dd),,\n2020-01-02,1,2\n2020-01-03,3,4\n")
    assert_table(frame, {"day": ["2020-01-02", "2020-01-03"], "a": [1, 3], "b": [2, 4]})


@pytest.mark.parametrize("row", ["Ann,absent,absent", "Ann,m,m", ",(missing),(n/a)", ",mm,7"])
def test_a_first_row_of_data_is_not_taken_for_units(read, row):
    with pytest.raises(ValueError, match="holds numbers, but line 2"):
        read(f"name,a,b\n{row}\nBob,1,2\nEve,3,4\n")


@pytest.mark.parametrize(
    ("lines", "names"),
    [("a,b\napples,pears", ["a apples", "b pears"]), ("q,q\n(l),(kg)", ["q (l)", "q (kg)"])],
)
def test_the_advice_to_join_header_lines_works(read, lines, names):
    with pytest.raises(ValueError, match=r"header_line=\[1, 2\]"):
        read(f"{lines}\n1,2\n3,4\n")
    assert list(read(f"{lines}\n1,2\n3,4\n", header_line=[1, 2])) == names


@pytest.mark.parametrize(("separator", "mark"), [" .", " ,", "\t.", ",.", ";,"])
@pytest.mark.parametrize("names", [[1, 2, 3], ["Fiat 128", "Volvo", "Lotus"]], ids=["1", "named"])
def test_rs_write_table_is_read(read, separator, mark, names):
    rows = [["1.5", '"a b"'], ["NA", r'"say \"hi\", then"'], ["3", r'"c:\d"']]
    lines = [['"x"', '"the y"'], *([f'"{n}"', *row] for n, row in zip(names, rows, strict=True))]
    frame = read("".join(separator.join(line) + "\n" for line in lines).replace(".", mark))
    expected = {"x": [1.5, np.nan, 3], "the y": ["a b", 'say "hi", then', r"c:\d"]}
    assert_table(frame, {"column_1": names, **expected})


def test_rs_write_table_with_one_column_or_no_row_names(read):
    assert_table(read('"x"\n"1" 5\n"2" 6\n'), {"column_1": [1, 2], "x": [5, 6]})
    assert_table(read('"x"\n"1" "a"\n"2" "b"\n'), {"column_1": [1, 2], "x": ["a", "b"]})
    assert_table(read('"x" "y"\n1 "a"\n2 "b"\n'), {"x": [1, 2], "y": ["a", "b"]})
    assert read('"Title"\n"x","y"\n"a","1"\n').attrs["title"] == ["Title"]


@pytest.mark.parametrize(
    ("separator", "advice", "options"),
    [("\t", None, {}), (" ", 'separator=" "', {"separator": " "}), (",", "=1", {"header_line": 1})],
)
def test_unquoted_row_names_are_pointed_out(read, separator, advice, options):
    content = "x y\ng1 1 50\ng2 2 30\n".replace(" ", separator)
    if advice:
        with pytest.raises(ValueError, match=advice):
            read(content)
    with pytest.warns(UserWarning, match="read as row names"):
        frame = read(content, **options)
    assert_table(frame, {"column_1": ["g1", "g2"], "x": [1, 2], "y": [50, 30]})


@pytest.mark.parametrize("code", ["NA", "Na", "Nan", "NULL", "N/A", "?"])
def test_a_code_that_spells_missing_gives_a_warning_whose_advice_works(read, code):
    content = f"region,x\nEU,1\n{code},-\nAS,3\n"
    with pytest.warns(UserWarning, match=r"text_columns=\['region'\].*missing=\['-', "):
        lost = read(content)
    assert_table(lost, {"region": ["EU", np.nan, "AS"], "x": [1, np.nan, 3]})
    assert_table(read(content, missing=["-", code]), lost)
    assert_table(read(content, text_columns=["region"]), lost.assign(region=["EU", code, "AS"]))


@pytest.mark.parametrize("last", ["1.5", "1 000"])
def test_a_listed_number_is_missing_however_it_is_written(read, last):
    frame = read(one_column(["-999", "-999.0", last]), missing=["-999"])
    assert frame["x"].isna().tolist() == [True, True, False]


TOWNS = "town,x\nOrléans,1\nKöln,2\nLeeds"
DAMAGED = {
    "with a mark": TOWNS.encode("utf-8-sig") + b"\xff,3\n",
    "without a mark": TOWNS.encode() + b"\xe9,3\n",
    "only the mark": b"\xef\xbb\xbft,x\na,1\nb,2\nc\xe9,3\n",
    "more damage than accents": "t,x\né,1\nb,2\n".encode() + b"\xe9\xe9\xe9,3\n",
    "cyrillic": "t,x\nя,1\nж,2\n".encode() + b"\xff,3\n",
    "cut in a character": (TOWNS + "é").encode()[:-1],
    "cut utf-16": TOWNS.encode("utf-16")[:-1],
    "cut utf-16 pair": (TOWNS + "🙂").encode("utf-16")[:-2],
    "no windows-1252": b"t,x\na,1\nb,2\nc\x81,3\n",
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_bad_byte_is_refused_with_its_place(read, kind):
    with pytest.raises(ValueError, match=r"line 4 is not valid UTF-.* at byte \d+"):
        read(DAMAGED[kind])


def test_the_place_of_a_bad_byte_is_exact_in_a_long_file(read):
    start = ("x\n" + "é\r\n" * 400_000).encode()
    with pytest.raises(ValueError, match=rf"line 400002 .* byte {len(start) + 1} .*0xff"):
        read(start + b"\xff\n")


@pytest.mark.parametrize("written", ["utf-16", "utf-16-le"])
def test_utf_16_is_read_by_name_with_or_without_a_mark(read, written):
    assert_table(read("x\né\n".encode(written), encoding="utf-16"), {"x": ["é"]})


def test_windows_1252_that_is_partly_utf_8_by_chance_is_read(read):
    assert read("x\n„groß“\nKöln\n".encode("cp1252"))["x"].tolist() == ["„groß“", "Köln"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3", "has 1 cells"),
        ("3,4", "has 2 cells"),
        ("3,4,x,5", "has 4 cells"),
        ('3,4,5" x,6" y', "has 4 cells"),
        ('3,4,"x', "opens a quote"),
        ('3,4,"x\n5,6,y"', "runs to line"),
        ("3,True,x", "has 'True'"),
        ("3,$4,x\n3,€4,x", None),
    ],
)
def test_a_fault_far_down_is_refused_with_its_line(read, row, message):
    pattern = f"line {MANY + 4} {message}" if message else "currencies"
    with pytest.raises(ValueError, match=pattern):
        read('a,b,c\n1,2,"two\nlines"\n' + "1,2,x\n" * MANY + f"{row}\n1,2,x\n")


@pytest.mark.parametrize("form", ["{}", "+{}", "{} ", " {}", '" {} "', "${}", "{} €", "{}e3"])
@pytest.mark.parametrize("mark", ".,")
def test_long_numbers_keep_their_last_digit(read, form, mark):
    texts = [*map(repr, (1 + 99 * np.random.default_rng(0).random(200)).tolist())]
    frame = read("x;y\n" + "".join(f"{form.format(t.replace('.', mark))};1\n" for t in texts))
    assert frame["x"].tolist() == [float(text + "e3" * ("e" in form)) for text in texts]


def test_a_cell_far_down_settles_the_decimal_mark(read):
    frame = read("a;b\n" + "1.234;1\n" * MANY + "1.234;1 000,5\n")
    assert set(frame["a"]) == {1234}


@given(
    st.lists(
        st.tuples(
            st.integers(-(10**15), 10**15),
            st.none() | st.floats(allow_nan=False),
            st.text('a ;,"\n\té\\').map(lambda text: f"x{text}y"),
        ),
        min_size=1,
    ),
    st.sampled_from([",.", ",,", ";,", "\t.", "|,"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, rows, style, end, quoting):
    frame = pd.DataFrame([(0, 0.5, "x"), *rows], columns=["whole", "real", "text"])
    path, (separator, mark) = tmp_path_factory.mktemp("csv") / "table.csv", style
    written = frame.assign(real=[f"{x!r}".replace(".", mark) for x in frame["real"].tolist()])
    written.to_csv(path, index=False, sep=separator, lineterminator=end, quoting=quoting)
    assert_table(read_table(path, separator=separator, quotes=True), frame)


@pytest.mark.slow
@pytest.mark.parametrize(("separator", "mark"), [",.", ";,"])
def test_a_large_file_takes_memory_in_proportion(read, separator, mark):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 8)).round(4)).add_prefix("x")
    frame = frame.mask(frame > 2).assign(n=7, town=random.choice(["Köln", "Leeds, UK"], 2000))
    header, rows = frame.to_csv(index=False, sep=separator, decimal=mark).split("\n", 1)
    content = f"Title\n\n{header}\n{rows * 80}".encode()
    read(f"{header}\n{rows}")
    tracemalloc.start()
    try:
        found, peak = read(content), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_table(found, pd.read_csv(io.BytesIO(content), sep=separator, decimal=mark, skiprows=2))
    assert peak < 7 * len(content)


@pytest.mark.parametrize(
    "content",
    ["name age\nAnn 31\nBob 42\n", "name age\nAnn 31\n", "Staff\nname age\nAnn 31\nBob 4\n"],
)
def test_spaces_that_may_separate_columns_give_a_warning_whose_advice_works(read, content):
    with pytest.warns(UserWarning, match='spaces may separate.*separator=" "'):
        kept = read(content)
    assert_table(read(content, separator="\t"), kept)
    assert list(read(content, separator=" ")) == ["name", "age"]


@pytest.mark.parametrize("cells", [["Ann Lee", "Bob Ray"], ["2020-01-02 10:00"] * 2])
def test_one_column_of_text_with_spaces_gives_no_warning(read, cells):
    assert_table(read("\n".join(["x", *cells])), {"x": cells})


@pytest.mark.parametrize("units", [",psi,rpm", "unit,mm,kg"])
def test_a_doubtful_units_row_is_refused_with_advice_that_works(read, units):
    content = f"site,a,b\n{units}\nx,1,2\ny,3,4\n"
    with pytest.raises(ValueError, match=r"units.*header_line=\[1, 2\]"):
        read(content)
    assert read(content, header_line=[1, 2]).iloc[:, 1].tolist() == [1, 3]


@pytest.mark.parametrize("cells", [["A2", "2020-01-02"], ["m", "5 ft"], ["A2", "007", "008"]])
def test_text_that_spells_a_unit_stays_a_row(read, cells):
    assert_table(read("\n".join(["x", *cells])), {"x": cells})


def test_a_listed_number_leaves_others_of_its_length_alone(read):
    frame = read("x,y\n-1,a1\n-2,a2\n5,a3\n", missing=["-1", "a1"])
    assert_table(frame, {"x": [np.nan, -2, 5], "y": [np.nan, "a2", "a3"]})


CELLS = st.sampled_from(["", " ", "\xa0", "1", " 2.5", "007", "NA", "a b", " é", "x\x0cy", "-3 "])


@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.just([]), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_splitting_agrees_with_the_csv_module(tmp_path_factory, rows, separator, end):
    path = tmp_path_factory.mktemp("split") / "table.csv"
    path.write_bytes(end.join(map(separator.join, [[*"abc"], *rows])).encode())

    def outcome():
        try:
            with warnings.catch_warnings(action="ignore"):
                return read_table(path, separator=separator, header_line=1).to_csv()
        except ValueError as error:
            return str(error)

    with mock.patch.object(Delimited, "_split", return_value=None):
        expected = outcome()
    assert outcome() == expected
