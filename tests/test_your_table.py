"""The guide to your own table, run as a reader would run it."""

import csv
import json

import numpy as np

import lsmachines as ls

MARKUP = "<b>$prix$</b>"


def test_papermill_runs_it_on_a_file_as_people_save_it(tmp_path, papermill):
    rng = np.random.default_rng(0)
    lines = ["Relevé des ventes", "", f"n°;=région;{MARKUP};catégorie"]
    for row, size in enumerate(rng.uniform(0, 9, 60)):
        region = ["Île", "=1+1", "", "Côte"][row % 4]
        price = "" if row % 11 == 5 else f"{size:.2f}".replace(".", ",")
        lines.append(
            f"c{row};{region};{price};{'' if row == 7 else ['bas', '@élevé'][int(size > 4)]}"
        )
    (tmp_path / "ventes.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    papermill("guides/your_table", path="ventes.csv", target="catégorie", output_dir="out", folds=2)

    with (tmp_path / "out" / "predictions.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:5] == ["n°", "'=région", MARKUP, "catégorie", "prediction"]
    assert len(rows) == 60
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
    table = ls.read_table(tmp_path / "ventes.csv")
    predicted = ls.load_model(tmp_path / "out" / "model.lsm").predict(table)
    assert predicted.tolist() == [row[4].lstrip("'") for row in rows]
    assert np.mean(predicted == table["catégorie"]) > 0.85

    cells = json.loads((tmp_path / "out.ipynb").read_text(encoding="utf-8"))["cells"]
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    page = "".join(
        "".join(data.get(kind, "")) for data in shown for kind in ("text/html", "text/markdown")
    )
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_parameters_mean_what_was_typed_after_papermills_conversion(tmp_path, papermill):
    lines = ["size;007;other", *(f"1,{row:03};{row},5;{row % 7}" for row in range(30))]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    options = {"target": 7, "read_options": '{"decimal": ","}', "folds": 2}
    page = papermill("guides/your_table", path="table.csv", output_dir="out", **options)
    assert "regression of '007'" in page
    assert ls.read_table(tmp_path / "out" / "predictions.csv")["size"][1] == 1.001
