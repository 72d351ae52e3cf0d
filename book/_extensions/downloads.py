"""Put the project's wheel and source archive on the site, for the installation page."""

import shutil
import subprocess
import sys
from pathlib import Path

from sphinx.application import Sphinx

from lsmachines import __version__


def fill_in_version(app: Sphinx, page: str, source: list[str]) -> None:
    # MyST's own substitutions do not reach into code blocks.
    if page in ("book/installation", "book/citing"):
        source[0] = source[0].replace("VERSION", __version__)


def build_packages(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        folder = Path(app.outdir, "downloads")
        shutil.rmtree(folder, ignore_errors=True)
        command = [sys.executable, "-m", "hatchling", "build", "--directory", str(folder)]
        subprocess.run(command, cwd=app.srcdir, check=True)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", fill_in_version)
    app.connect("build-finished", build_packages)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
