"""Say on each notebook's page what it needs and how to run it, and link experiments to verdicts."""

import json
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from sphinx.application import Sphinx
from sphinx.util import logging

PYPROJECT = Path(__file__).resolve().parents[2] / "pyproject.toml"
PROJECT = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
# The section of "What replicates" for each paper, by the start of its experiments' names.
EVIDENCE = {"elm": "the-sparse-elm", "lssvm": "the-coupled-ensemble"}
# This experiment needs more than its make target installs.
SCENES = """pip install -e ".[scenes]"
papermill notebooks/experiments/lssvm_scenes.ipynb result.ipynb \\
    -p source NWPU-RESISC45.zip -p force True -p output_dir results"""

distributions = cache(packages_distributions)


def installed_by(extra: str) -> set[str]:
    names: set[str] = set()
    for needed in map(Requirement, PROJECT["dependencies"] + EXTRAS[extra]):
        if needed.name == PROJECT["name"]:
            names = names.union(*map(installed_by, needed.extras))
        else:
            names.add(canonicalize_name(needed.name))
    return names


def extras_for(code: str, page: str) -> list[str]:
    """`study`, which runs notebooks, and the smallest extra for each import that it lacks."""
    chosen = ["study"]
    imported = set(re.findall(r"^\s*(?:from (?=\S+ import )|import )(\w+)", code, re.MULTILINE))
    for module in sorted(imported - sys.stdlib_module_names - {"lsmachines", "replication"}):
        # A module of no distribution is one that the notebook writes itself.
        names = set(map(canonicalize_name, distributions().get(module, [])))
        if names and not any(names & installed_by(extra) for extra in chosen):
            if offers := [extra for extra in EXTRAS if names & installed_by(extra)]:
                chosen.append(min(offers, key=lambda extra: len(installed_by(extra))))
            else:
                logging.getLogger(__name__).warning(f"No extra lists {module}.", location=page)
    return chosen


def links(page: PurePosixPath, extras: list[str]) -> str:
    named = " and ".join(f"`{extra}`" for extra in extras) + " extra" + "s" * (len(extras) > 1)
    items = [
        f"{{ref}}`Run this page <run-{page.parent.name}-{page.name}>` from "
        f"{{ref}}`the book's source <install-source>`, with the {named}"
    ]
    if page.parent.name == "experiments" and (section := EVIDENCE.get(page.name.split("_")[0])):
        items.append(
            "See [the verdicts](what_replicates.ipynb#the-verdicts) and "
            f"[their evidence](what_replicates.ipynb#{section})"
        )
    return f":::{{div}} page-links\n{'. '.join(items)}.\n:::"


def commands(page: PurePosixPath, extras: list[str], has_trials: bool) -> str:
    text = (
        "In the folder of {ref}`the book's source <install-source>`, these commands install what "
        "this notebook needs, run it, and save it with its outputs as `result.ipynb`:\n\n"
        f'```bash\npip install -e ".[{",".join(extras)}]"\n'
        f"papermill {page}.ipynb result.ipynb\n```\n"
    )
    if has_trials:
        rerun = f"make reproduce NAME={page.name} FORCE=1"
        rerun = f"make bench NAME={page.name}" if page.parent.name == "benchmarks" else rerun
        text += (
            "\nThat reads our stored trials. The next command computes them again. "
            "{doc}`/book/reproducing` says how long it takes, and which data it needs.\n\n"
            f"```bash\n{SCENES if page.name == 'lssvm_scenes' else rerun}\n```\n"
        )
    options = f":name: run-{page.parent.name}-{page.name}\n:class: run-note"
    return f"::::{{admonition}} Run this page\n{options}\n\n{text}::::"


def add_notes(app: Sphinx, name: str, source: list[str]) -> None:
    if not name.startswith("notebooks/"):
        return
    page, notebook = PurePosixPath(name), json.loads(source[0])
    cells = notebook["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    extras = extras_for(code, name)
    title, _, opening = "".join(cells[0]["source"]).partition("\n")
    cells[0]["source"] = f"{title}\n\n{links(page, extras)}\n{opening}"
    note = commands(page, extras, has_trials=bool(re.search("^force = ", code, re.MULTILINE)))
    cells.append({"cell_type": "markdown", "id": "run-note", "metadata": {}, "source": note})
    source[0] = json.dumps(notebook)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_notes)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
