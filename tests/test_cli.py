"""The command, on files as people save them."""

import csv
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import lsmachines as ls
from lsmachines.cli import fit, main
from sales import sales

X, Y, _ = sales(160)
NEW, _, TRUTH = sales(40, seed=1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A workbook with a title, a row number, names, a constant, and -999 for a missing age."""
    folder = tmp_path_factory.mktemp("cli")
    table = X.fillna({"age": -999}).assign(buyer=[f"b{i}" for i in X.index], shop="A", price=Y)
    as_text = {"options": {"strings_to_formulas": False}}
    with pd.ExcelWriter(folder / "sales.xlsx", engine="xlsxwriter", engine_kwargs=as_text) as book:
        table.to_excel(book, sheet_name="Sales", startrow=2)
        book.sheets["Sales"].write(0, 0, "Sales, 2021 and 2022")
    command = [Path(sys.executable).with_name("lsmachines"), "fit", "sales.xlsx", "--folds", "2"]
    command += ["--target", "price", "--model", "price.lsm", "--missing", "-999"]
    return folder, subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)


@pytest.fixture
def run(saved, tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that has price.lsm. Return its status and its output."""
    monkeypatch.chdir(tmp_path)
    for name in ("ELMRegressorCV", "ELMClassifierCV"):
        monkeypatch.setattr(fit, name, partial(getattr(ls, name), n_hidden=25))
    Path("price.lsm").write_bytes((saved[0] / "price.lsm").read_bytes())

    def command(line):
        try:
            status = main([*line.split(), "--quiet"])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


FIT = "fit t.csv --model m.lsm --method elm --folds 2 --target"
PREDICT = "predict price.lsm t.csv --output out.csv"


def line_of(report, start):
    return next(line for line in report.splitlines() if line.startswith(start))


def test_fit_reports_each_column_and_the_error_beside_a_baseline(saved):
    report, progress = saved[1].stdout, saved[1].stderr
    uses = {"column_1": "row number", "buyer": "identifiers", "shop": "the same", "sold": "date"}
    for name, use in (uses | {"grade": "5 levels", "pool": "boolean"}).items():
        assert use in line_of(report, name)
    ours, baseline = map(float, line_of(report, "Root mean").split()[-2:])
    assert 0.8 < ours < 3  # the noise is 1
    assert baseline == pytest.approx(Y.std(), rel=0.05)
    assert "Cross-validation: 100%" in progress


def test_predict_reads_another_dialect_as_the_training_file_was_typed(run):
    is_kept = NEW["grade"].str.isdigit()
    rows = NEW[is_kept].fillna({"age": -999})
    table = rows.assign(kind=rows["kind"].str.lower() + " ", ref="007", prediction="-1,5")
    table = table.assign(note=["see 12", *range(len(rows) - 1)])[::-1].iloc[:, ::-1]
    table.to_csv("t.csv", sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    assert run(PREDICT) == (0, f"Wrote {len(rows)} rows to out.csv\n", "")
    out = pd.read_csv("out.csv", dtype={"ref": str})[::-1]
    model = ls.load_model("price.lsm")
    np.testing.assert_allclose(out["prediction"], model.predict(NEW[is_kept]))
    np.testing.assert_allclose(out.iloc[:, -3:-1], model.predict_interval(NEW[is_kept]))
    np.testing.assert_allclose(out["prediction"], TRUTH[is_kept], atol=4)
    assert {*out["ref"]} == {"007"}
    assert {*out["prediction (input)"]} == {"-1,5"}
    assert {*out["kind"]} == {"wd", "new", "'=1+1"}


def test_one_row_is_enough(run):
    NEW[:1].to_csv("t.csv", index=False)
    assert run(PREDICT)[0] == 0
    assert pd.read_csv("out.csv")["prediction"][0] == pytest.approx(TRUTH[0], abs=4)


def test_predict_reports_new_levels_far_values_and_new_gaps(run):
    table = NEW.copy()
    table.loc[:2, "grade"], table.loc[5, "area"], table.loc[6, "pool"] = "9z", 900, True
    table.loc[7, "sold"], table.loc[8, "kind"] = pd.Timestamp("2031-01-01"), None
    table.to_csv("t.csv", index=False)
    status, _, warnings = run(PREDICT)
    assert (status, len(warnings.splitlines())) == (0, 3)
    assert "in 3 of 40 rows: '9z'" in warnings
    assert "'area' is far outside" in warnings
    assert "2 of 40 rows are clearly unfamiliar, on lines 7 and 9" in warnings
    assert "'sold' is far outside its training range, 2021-01-" in warnings
    assert "'kind' had no gaps" in warnings


def test_each_class_gets_a_probability_and_stays_text(run):
    labels = np.where(np.median(Y) < Y, "@high", "low")
    labels[np.flatnonzero(labels == "low")[:5]] = "Low"
    X.assign(band=labels).to_csv("t.csv", index=False)
    assert float(line_of(run(f"{FIT} band")[1], "Area under").split()[-2]) > 0.8
    NEW.to_csv("t.csv", index=False)
    run("predict m.lsm t.csv --output out.csv")
    with open("out.csv", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert header[-4:-1] == ["prediction", "probability of @high", "probability of low"]
    assert {row[-4] for row in rows} == {"'@high", "low"}
    assert roc_auc_score(np.median(Y) < TRUTH, [float(row[-3]) for row in rows]) > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.to_csv("t.csv"),
        lambda t: t.sample(70, random_state=0).to_csv("t.csv"),
        lambda t: t.assign(invoice=1000 + 7 * t.index).to_csv("t.csv", index=False),
        lambda t: (
            t.assign(CustomerID=t.index**2)
            .sample(frac=1, random_state=0)
            .to_csv("t.csv", index=False)
        ),
    ],
)
def test_a_row_number_does_not_leak_the_class(run, change):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["a", "b"])
    change(noise.assign(y=np.repeat(["x", "z"], 50)))
    report = run(f"{FIT} y")[1]
    assert "left out: a row number" in report
    assert float(line_of(report, "Rows misclassified").split()[-2]) > 30


def test_keep_ignore_and_text_columns_are_obeyed(run):
    table = pd.DataFrame(
        {"dose": range(60), "zip": [10115, 80331, 50667] * 20, "a": 1, "b": Y[:60]}
    )
    table.assign(y=table["dose"] / 9).to_csv("t.csv", index=False)
    run(f"{FIT} y --keep dose --ignore a,b --text-columns zip")
    kinds = {column["name"]: column["kind"] for column in ls.load_model("m.lsm").columns_}
    assert kinds == {"dose": "number", "zip": "category"}


@pytest.mark.slow
def test_groups_time_and_copies_keep_the_error_honest(run):
    def error(options=""):
        return float(line_of(run(f"{FIT} y {options}")[1], "Root mean").split()[-2])

    rng, visit = np.random.default_rng(0), np.arange(120) // 10
    y = rng.normal(size=12)[visit] + 0.01 * rng.normal(size=120)
    days = pd.date_range("2024-01-01", periods=120).strftime("%d/%m/%Y")
    table = pd.DataFrame({"who": visit, "ward": [f"w{i}" for i in visit], "day": days, "y": y})
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    assert error() < 0.2
    assert min(error("--groups who"), error("--time day")) > 0.6
    noise = pd.DataFrame(rng.normal(size=(40, 3)), columns=["a", "b", "y"])
    noise.to_csv("t.csv", index=False)
    once = error()
    pd.concat([noise] * 3).to_csv("t.csv", index=False)
    assert error() == once


def test_the_order_of_a_date_is_asked_for_and_then_remembered(run):
    days = [f"{1 + i % 12:02}/{1 + i // 12:02}/2024" for i in range(60)]
    pd.DataFrame({"day": days, "y": np.arange(60) // 12 + 0.5}).to_csv("t.csv", index=False)
    assert "--date-order" in run(f"{FIT} y")[2]
    run(f"{FIT} y --date-order day")
    Path("t.csv").write_text("day\n01/05/2024\n05/01/2024\n")
    run("predict m.lsm t.csv --output out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["prediction"], [4.5, 0.5], atol=0.5)


def test_a_model_of_format_1_predicts_as_it_does_in_python(run):
    path = Path(__file__).parent / "saving/format_1/ELMRegressorCV.lsm"
    Path("old.lsm").write_bytes(path.read_bytes())
    table = pd.DataFrame(50 + np.eye(4) / 2, columns=["a", "é", "c", "d"])
    table.iloc[:, ::-1].to_csv("t.csv", index=False)
    assert "rest on the equivalent" in run("predict old.lsm t.csv --output out.csv")[2]
    np.testing.assert_allclose(
        pd.read_csv("out.csv")["prediction"], ls.load_model(path).predict(table)
    )


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        (f"{FIT} Area", None, "Did you mean 'area'?"),
        (f"{FIT} kind --task regression", None, "Regression needs numbers"),
        (f"{FIT} area --task classification", None, "too many classes"),
        (f"{FIT} area --time kind", None, "--time needs dates or numbers"),
        (f"{FIT} area --groups age", None, "'age' is empty in"),
        (f"{FIT} area --groups pool", None, "needs 3"),
        (f"{FIT} area --folds 30", None, "too few for 30 folds"),
        (f"{FIT} area --folds x", None, "invalid int"),
        (f"{FIT} area --encoding nothing", None, "nothing"),
        (f"{FIT} area --model t.csv", None, "would overwrite an input"),
        (f"{FIT} area --model no/m.lsm", None, "there is no folder"),
        (f"{FIT} area", lambda t: t[["area"]], "No column is left"),
        (f"{FIT} area", lambda t: t[:5], "at least 10 values"),
        (f"{FIT} area", lambda t: t.fillna({"age": np.inf}), "'age' contains infinity"),
        (
            f"{FIT} area",
            lambda t: t.astype(object).fillna("old"),
            "--text-columns age or --missing old",
        ),
        (f"{PREDICT} --output link.csv", None, "would overwrite an input"),
        (f"{PREDICT} --output price.lsm", None, "would overwrite an input"),
        (f"{PREDICT} --output out.xlsx", None, "name it out.csv"),
        (f"{PREDICT} --coverage 90", None, "coverage must be a fraction"),
        (PREDICT, lambda t: t.drop(columns="age"), "no column 'age'"),
        (PREDICT, lambda t: t.assign(area="big"), "'area' holds numbers, but has 'big'"),
        (PREDICT, lambda t: t[:0], "no rows"),
        ("predict t.csv t.csv --output out.csv", None, "is not a model"),
        ("predict price.lsm none.csv --output out.csv", None, "no file none.csv"),
    ],
)
def test_bad_input_ends_in_one_line_and_changes_no_file(run, line, change, message):
    (change(NEW) if change else NEW).to_csv("t.csv", index=False)
    os.link("t.csv", "link.csv")
    Path("out.csv").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, error = run(line)
    assert status in (1, 2)
    assert len(error.splitlines()) == 1
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_keeps_the_old_output(run, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    NEW.to_csv("t.csv", index=False)
    Path("out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    assert "No space left on device: 'out.csv'" in run(PREDICT)[2]
    assert Path("out.csv").read_text() == "old"


def test_the_linear_method_lists_its_columns_and_not_all_the_others(run):
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(size=(60, 120))).add_prefix("g")
    genes.assign(size=3 * genes["g7"] - genes["g90"] + rng.normal(0, 0.1, 60)).to_csv(
        "t.csv", index=False
    )
    status, report, _ = run("fit t.csv --model m.lsm --method linear --folds 2 --target size")
    assert status == 0
    assert "The model uses 2 of the 120 columns." in report
    assert "The other 120 columns are used as numbers." in report
    assert [line.split()[0] for line in report.splitlines() if line[:1] == "g"] == ["g7", "g90"]
    assert run("predict m.lsm t.csv --output out.csv")[0] == 0
    written = pd.read_csv("out.csv")
    assert written.iloc[:, 121].to_numpy() == pytest.approx(written["size"].to_numpy(), abs=0.5)


def test_a_small_elm_is_fitted_and_exported(run):
    X.assign(price=Y).to_csv("sales.csv", index=False)
    line = "fit sales.csv --target price --folds 2 --model small.lsm"
    assert run(f"{line} --max-active 3 --hidden sampled")[0] == 0
    model = ls.load_model("small.lsm")
    assert (model.max_active, model.hidden) == (3, "sampled")
    for name in ("small.h", "small.onnx"):
        status, printed, _ = run(f"export small.lsm {name}")
        assert status == 0
        assert 'x[1]: column "grade": 1 for "1", else 0' in printed
        ls.export_model(model, f"same_{name}")
        assert Path(name).read_bytes() == Path(f"same_{name}").read_bytes()
    for wrong, message in {
        f"{line} --max-active 0": "at least 1",
        f"{line} --max-active 3 --method ensemble": "is for --method elm or",
        f"{line} --hidden trained --method linear": "is for --method elm.",
        "export price.lsm price.h": "only an ELM",
        "export small.lsm small.c": "must end in .h or .onnx",
        "export small.lsm small.lsm": "overwrite an input",
    }.items():
        status, _, error = run(wrong)
        assert (status, error.count("\n")) == (1, 1)
        assert message in error
