"""Run the code that the book shows outside its notebooks' cells."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from papermill import inspect_notebook

import lsmachines as ls
import warm
from replication import paths

CARS = ls.load_dataset("mpg")
PAGES = [paths.ROOT / "README.md", *sorted((paths.ROOT / "book").glob("*.md"))]
PAGES += sorted(paths.NOTEBOOKS.glob("*/*.ipynb"))
# `.ci/run` itself installs the project and runs these targets, and the last one is interactive.
ELSEWHERE = ("pip ", "python -m venv", "make book", "make test", "make lab")


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = [c for c in json.loads(text)["cells"] if c["cell_type"] == "markdown"]
        text = "\n".join("".join(cell["source"]) for cell in cells)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def commands(page):
    if page.stem == "installation":  # It needs the built site, so tests/site follows it.
        return []
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [line for line in lines if not line.startswith(ELSEWHERE)]


def pages(keep):
    return pytest.mark.parametrize("page", [*filter(keep, PAGES)], ids=lambda page: page.stem)


@pages(lambda page: blocks(page, "python"))
def test_python_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = CARS.data[:180], CARS.target[:180]
    given = {"X": X, "y": y, "patient": np.arange(180) // 3, "model": ls.ELMRegressor().fit(X, y)}
    names = dict(given)
    for block in blocks(page, "python"):
        exec(block, names)
    assert names.keys() - given.keys() - {"__builtins__"}


@pytest.fixture
def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.slow
@pages(commands)
def test_shell_commands_run(page, tmp_path, unused_port):
    (tmp_path / "notebooks").symlink_to(paths.NOTEBOOKS)
    for block in blocks(page, "(?:python|yaml)"):
        if named := re.match(r"# (\w+\.\w+)\n", block):
            (tmp_path / named[1]).write_text(block)
    table = pd.DataFrame(CARS.data[:120]).add_prefix("x").assign(price=CARS.target[:120])
    table.to_csv(tmp_path / "houses.csv", index=False)
    table.to_excel(tmp_path / "sales.xlsx", index=False)
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": search_path}}

    servers = []
    try:
        for line in commands(page):
            words = shlex.split(line.replace("8786", str(unused_port)))
            if words[0] == "papermill":
                given = {words[i + 1] for i, word in enumerate(words) if word == "-p"}
                assert given <= set(inspect_notebook(tmp_path / words[1]))
                if "source" in given:
                    pytest.skip("needs the full set of scenes, and hours")
            if words[0] == "pdflatex" and not shutil.which("pdflatex"):
                continue
            if words[:2] == ["make", "reproduce"]:
                # What the target runs, but in this folder and this environment.
                words = ["python", "-m", "replication.runner.reproduce", "experiments"]
                words += ["--parameters", line.partition("=")[2]]
            if words[:2] == ["python", "-m"]:
                warm.run_with_kernels(words[2], words[3:], tmp_path)
            # One page keeps the real command and a kernel that starts from nothing.
            elif words[0] == "papermill" and page.stem != "your_table":
                warm.run_with_kernels("papermill", words[1:], tmp_path)
            elif words[0] == "dask":
                words += ["--dashboard-address", "127.0.0.1:0"]
                words += ["--port", str(unused_port)] * (words[1] == "scheduler")
                servers.append(subprocess.Popen(words, **options))
            else:
                subprocess.run(words, stdin=subprocess.DEVNULL, check=True, **options)
    finally:
        for server in reversed(servers):
            server.terminate()
            server.wait()
    assert [*tmp_path.glob("results/*.csv"), *tmp_path.glob("predictions.csv")]
