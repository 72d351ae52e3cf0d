"""Where the book's files are. They exist only in a clone of the project."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "data" / "results"
PUBLISHED = ROOT / "data" / "published"
NOTEBOOKS = ROOT / "notebooks"
RUNS = ROOT / "runs"
