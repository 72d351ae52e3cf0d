"""Write a page's tables as LaTeX and its figures as PDF, for the reader's own paper."""

import re
import warnings
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from lsmachines._files import atomic_write
from replication import latex, paths
from replication.runner import parameters

# What the page has shown since its last export, by name.
_shown: dict[str, pd.DataFrame | Figure] = {}


def keep(item: pd.DataFrame | Figure, name: str | None) -> None:
    kind = "figure" if isinstance(item, Figure) else "table"
    name = name or f"{kind} {1 + sum(each.startswith(kind) for each in _shown)}"
    _shown[name] = item


def export_page(output_dir: Any, page: str) -> None:
    """Does nothing unless the reader gave an `output_dir` of their own."""
    folder, items = parameters.path(output_dir), dict(_shown)
    _shown.clear()
    if folder is None or folder.resolve() == paths.RESULTS:
        return
    folder.mkdir(parents=True, exist_ok=True)
    earlier = {*folder.glob(f"{page}_*.tex"), *folder.glob(f"{page}_*.pdf")}
    for name, item in items.items():
        stem = re.sub(r"\W+", "_", f"{page} {name}".lower())
        path = folder / f"{stem}.{'pdf' if isinstance(item, Figure) else 'tex'}"
        earlier.discard(path)
        with atomic_write(path) as file:
            if isinstance(item, Figure):
                # The default is Type 3 fonts, which journals refuse. 42 is TrueType.
                with matplotlib.rc_context({"pdf.fonttype": 42}):
                    item.savefig(file, format="pdf")
            else:
                file.write(latex.tabular(item).encode())
    if earlier:
        names = ", ".join(sorted(path.name for path in earlier))
        warnings.warn(f"These files in output_dir are not from this run: {names}.", stacklevel=2)
