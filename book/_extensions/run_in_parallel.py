"""Run the notebooks side by side before Sphinx reads them, once for both the site and the PDF.

The outputs go to the folder that BOOK_CACHE names, which make empties first. Without that variable,
MyST-NB runs each notebook itself.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
from joblib import cpu_count
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

# Each kernel holds a few hundred megabytes.
MOST_KERNELS = 4


def use_cache(app: Sphinx, config: Config) -> None:
    folder = os.environ.get("BOOK_CACHE")
    if folder:
        config.nb_execution_mode = "cache"
        config.nb_execution_cache_path = folder


def executed(path: Path, timeout: int) -> CacheBundleIn | None:
    """None if a cell fails. MyST-NB then runs the notebook again, and reports the error."""
    notebook = nbformat.read(path, as_version=4)
    where = {"metadata": {"path": path.parent}}
    start = time.perf_counter()
    try:
        NotebookClient(notebook, timeout=timeout, record_timing=False, resources=where).execute()
    except CellExecutionError:
        return None
    seconds = time.perf_counter() - start
    logging.getLogger(__name__).info(f"Ran {path.name} in {seconds:.0f} s")
    return CacheBundleIn(notebook, str(path), data={"execution_seconds": seconds})


def fill_cache(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    if app.config.nb_execution_mode != "cache":
        return
    cache = get_cache(app.config.nb_execution_cache_path)

    def is_cached(path: Path) -> bool:
        with suppress(KeyError):
            return bool(cache.match_cache_file(str(path)))
        return False

    # The guides take longest, so they go first.
    sources = sorted(map(Path, map(env.doc2path, pages)), key=lambda p: p.parent.name != "guides")
    notebooks = [path for path in sources if path.suffix == ".ipynb" and not is_cached(path)]
    timeouts = [app.config.nb_execution_timeout] * len(notebooks)
    with ThreadPoolExecutor(min(cpu_count(), MOST_KERNELS)) as pool:
        for bundle in filter(None, pool.map(executed, notebooks, timeouts)):
            cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", use_cache)
    app.connect("env-before-read-docs", fill_cache)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
