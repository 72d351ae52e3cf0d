"""Every experiment notebook, run through papermill with the reader's method, data and settings."""

import numpy as np
import pandas as pd
import pytest

from replication import paths
from replication.elm.experiments import ELM_UCI

LABEL = "my_$tree$ 5% & <b>"
ESCAPED = r"my\_\$tree\$ 5\% \& $<$b$>$"
MODULE = """
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
def classifier(seed): return DecisionTreeClassifier(max_depth=3, random_state=seed)
def regressor(seed): return DecisionTreeRegressor(max_depth=3, random_state=seed)
"""
ELM = {"methods": "l2,l2-l0.5", "lam": 5, "gamma": 0.02, "eps": 0.5, "n_hidden": 40}
LSSVM = {"methods": "c-lssvem-grid", "lam": 5, "r": 3, "coupling": 0.5, "n_kernels": 3}
CLASSES = {"table": "my table.csv", "target": "kind", "datasets": "sonar"}
NUMBERS = {"table": "my table.csv", "target": "size", "datasets": "bodyfat"}
RUNS = {
    "elm_uci": ("classifier", ELM | CLASSES),
    "elm_genes": ("classifier", ELM | CLASSES),
    "elm_faces": ("classifier", ELM),
    "elm_frontier": (
        "classifier",
        {"methods": "l2,l2-l0.5", "n_hidden": 20, "budgets": "2,4"} | CLASSES,
    ),
    "lssvm_coupling": ("regressor", LSSVM | NUMBERS | {"methods": "c-lssvem-default"}),
    "lssvm_sinc": ("regressor", LSSVM),
    "lssvm_regression": ("regressor", LSSVM | NUMBERS),
    "lssvm_classification": ("classifier", LSSVM | CLASSES),
    "lssvm_digits": ("classifier", LSSVM | CLASSES),
    "lssvm_ablation": ("regressor", LSSVM | NUMBERS),
    "lssvm_scenes": ("classifier", LSSVM | {"backbones": "resnet18"}),
}
# Tables of settings, of data, or of our own solvers have no row for another method.
WITHOUT_METHODS = (
    "settings",
    "data",
    "networks",
    "solvers",
    "stopping",
    "paired",
    "predictions",
    "tuned",
    "rank_test",
)

# The networks' weights need a download, so the scenes get features of the right shape.
FEATURES = """
import numpy as np
from replication.lssvm import backbones, images
images.require_source = lambda source: source
backbones.features = lambda source, names, _: np.random.default_rng(0).normal(size=(len(names), 8))
"""


@pytest.fixture
def run(tmp_path, papermill, require):
    rng = np.random.default_rng(0)
    x, colour = rng.normal(size=90), rng.choice(["red", "blue"], 90)
    table = {"kind": np.where(x > 0, "up", "down"), "size": x + rng.normal(size=90)}
    table |= {"x": np.where(rng.random(90) < 0.1, np.nan, x), "colour": colour}
    pd.DataFrame(table).to_csv(tmp_path / "my table.csv", sep=";", decimal=",", index=False)

    def run(name, function, parameters):
        require("orl" if name == "elm_faces" else None)
        (tmp_path / "mine.py").write_text(MODULE + FEATURES * (name == "lssvm_scenes"))
        before = {path: path.read_bytes() for path in paths.RESULTS.glob("*.*[vn]")}
        shared = {"extra_methods": f"{LABEL}=mine:{function}", "n_jobs": 1, "output_dir": "out"}
        page = papermill(f"experiments/{name}", **shared | parameters)
        assert {path: path.read_bytes() for path in paths.RESULTS.glob("*.*[vn]")} == before
        assert "<b>" not in page
        assert "against each other method" in page
        return page

    return run


def assert_exports(folder, pdflatex):
    tables, figures = sorted(folder.glob("*.tex")), sorted(folder.glob("*.pdf"))
    assert tables
    assert figures
    for table in tables:
        assert ESCAPED in table.read_text() or table.stem.endswith(WITHOUT_METHODS), table.name
    for figure in figures:
        assert b"/FontFile2" in figure.read_bytes()
        assert b"/Type3" not in figure.read_bytes()
    inputs = "".join(rf"\input{{{table.stem}}}\par " for table in tables)
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (folder / "paper.tex").write_text(paper + inputs + r"\end{document}")
    pdflatex(folder / "paper.tex")


def test_no_experiment_is_left_out():
    names = {path.stem for path in paths.NOTEBOOKS.glob("experiments/*.ipynb")}
    assert names == {*RUNS, "what_replicates", "inference", "confirmation"}


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_it_takes_the_readers_method_data_and_settings(name, run, tmp_path, pdflatex):
    function, parameters = RUNS[name]
    page = run(name, function, parameters | {"trials": 3, "seed": 77})
    rows = pd.read_csv(tmp_path / "out" / f"{name}.csv")
    assert set(rows["method"]) == {LABEL, *parameters["methods"].split(",")}
    assert set(rows["seed"]) == {77, 78, 79}
    if "table" in parameters:
        assert set(rows["dataset"]) == {parameters["datasets"], "my table.csv"}

    assert "This run's trials are not the book's" in page
    for table in (tmp_path / "out").glob("*.tex"):
        assert "Printed" not in table.read_text() or table.stem.endswith(("data", "networks"))
    assert_exports(tmp_path / "out", pdflatex)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "downloads"), [("elm_uci", ["australian"]), ("lssvm_regression", ["mg", "space"])]
)
def test_a_method_joins_the_books_own_trials(name, downloads, run, tmp_path, pdflatex, require):
    for dataset in downloads:
        require(dataset)
    page = run(name, RUNS[name][0], {})
    assert "Printed" in page
    assert "not the book's" not in page
    assert len(list((tmp_path / "out").glob("*.pdf"))) >= 2
    assert_exports(tmp_path / "out", pdflatex)


@pytest.mark.slow
def test_several_tables_get_ranks_and_a_test(run, tmp_path, pdflatex):
    for i in range(4):
        x = np.random.default_rng(i).normal(size=(60, 2))
        pd.DataFrame(x).assign(y=x.sum(axis=1)).to_csv(tmp_path / f"t{i}.csv", index=False)
    chosen = {"table": "t0.csv,t1.csv,t2.csv,t3.csv", "methods": "rr,dtr", "trials": 2}
    page = run("lssvm_regression", "regressor", chosen)
    assert "Friedman" in page
    table = (tmp_path / "out" / "lssvm_regression_rank_table.tex").read_text()
    assert r"\textbf{Mean rank} & 1.00 &" in table
    assert (tmp_path / "out" / "lssvm_regression_rank_diagram.pdf").is_file()
    assert_exports(tmp_path / "out", pdflatex)


@pytest.mark.slow
def test_a_single_trial_in_a_used_folder(tmp_path, papermill):
    chosen = {"datasets": "sonar", "methods": "l2", "trials": 1, "n_jobs": 1, "output_dir": "out"}
    ELM_UCI.run(**chosen | {"lam": 9, "n_hidden": 20, "output_dir": tmp_path / "out"})
    (tmp_path / "out" / "elm_uci_paired.tex").write_text("old")
    page = papermill("experiments/elm_uci", **chosen)
    assert "also holds 2 trials of earlier runs" in page
    assert "not from this run: elm_uci_paired.tex." in page
    assert "nan" not in page
