"""A reader's copy of each guide of release 0.1.0 still runs. These copies are never edited."""

import subprocess
import sys
from pathlib import Path

import pytest

import lsmachines as ls

pytestmark = pytest.mark.slow

GUIDES = Path(__file__).parent / "guides_0.1.0"


@pytest.mark.parametrize(
    ("name", "parameters", "last_words"),
    [
        ("quick_start", {"n_hidden": 60}, "rows are in their 90% intervals"),
        ("large_data", {"n_rows": 3000}, "on workers, "),
    ],
)
def test_runs_unchanged(name, parameters, last_words, papermill):
    outputs = papermill(GUIDES / f"{name}.ipynb", **parameters)
    assert last_words in outputs


def test_the_guide_to_your_own_table_runs_unchanged(papermill, tmp_path):
    papermill(GUIDES / "your_table.ipynb", output_dir="out", folds=2)
    cars = ls.read_table(tmp_path / "out" / "predictions.csv")
    assert ls.load_model(tmp_path / "out" / "model.lsm").score(cars, cars["mpg"]) > 0.85


def test_importing_it_says_that_it_is_deprecated():
    command = [sys.executable, "-c", "import lsmachines.study"]
    assert "DeprecationWarning" in subprocess.run(command, capture_output=True, text=True).stderr
