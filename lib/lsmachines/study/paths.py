"""The example table and the default output folder of the guide "Your own table"."""

from pathlib import Path

from lsmachines.datasets.loaders import shipped_path

EXAMPLE = shipped_path("mpg").with_name("cars.csv")
_clone = Path(__file__).resolve().parents[3]
RUNS = (_clone if (_clone / "notebooks").is_dir() else Path.cwd()) / "runs"
