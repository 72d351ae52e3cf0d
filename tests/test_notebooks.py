import json
import re

import pytest
from papermill import inspect_notebook

import lsmachines
from replication import paths

NOTEBOOKS = sorted(path for path in paths.NOTEBOOKS.glob("*/*.ipynb"))
SHARED = {
    "experiments": {
        "methods",
        "extra_methods",
        "lam",
        "trials",
        "seed",
        "n_jobs",
        "scheduler",
        "force",
        "output_dir",
    },
    "benchmarks": {"seed", "force", "output_dir"},
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_is_in_the_book_without_outputs_and_with_parameters(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") for cell in cells)
    assert sum("parameters" in cell["metadata"].get("tags", []) for cell in cells) == 1
    assert f"notebooks/{path.parent.name}/{path.stem}\n" in (paths.ROOT / "_toc.yml").read_text()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_page_on_reproducing_lists_its_parameters(path):
    lines = (paths.ROOT / "book" / "reproducing.md").read_text(encoding="utf-8").splitlines()
    row = next(line for line in lines if f"{path.parent.name}/{path.stem}>` |" in line)
    is_finding = path.stem in ("what_replicates", "inference", "confirmation")
    shared = set() if is_finding else SHARED.get(path.parent.name, set())
    listed = set(re.findall(r"`(\w+)`", row.split("|")[2])) | shared
    if "extra_methods" in shared:
        is_elm = path.stem.startswith("elm")
        listed |= {"gamma", "eps", "n_hidden"} if is_elm else {"r", "coupling", "n_kernels"}
        listed |= {"table", "target", "read_options"} if "datasets" in listed else set()
    listed -= {"lam", "gamma", "eps"} if path.stem == "elm_frontier" else set()
    assert listed == set(inspect_notebook(path))


@pytest.mark.parametrize(
    "path", sorted(paths.NOTEBOOKS.glob("guides/*.ipynb")), ids=lambda path: path.stem
)
def test_a_guide_uses_only_public_names(path):
    text = "".join("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"])
    assert not re.search(r"(from|import) (replication|lsmachines\.)", text)
    assert set(re.findall(r"\bls\.([a-zA-Z]\w*)", text)) <= set(lsmachines.__all__)
