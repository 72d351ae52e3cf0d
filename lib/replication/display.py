"""One style for the book's tables, figures and computed prose."""

import inspect
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import Markdown, display

from replication import export, paths
from replication.labels import plot_label

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#000000"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
WIDTH = 7.6
CORE_PACKAGES = ("python", "lsmachines", "numpy", "scipy", "numba", "scikit-learn")
# Such as "(−0.2 to +1.4)" and "2.2e-05", which a browser would break in the middle.
UNBROKEN = re.compile(r"\([-−+\d.,e%∞]+ to [-−+\d.,e%∞]+\)|\b\d(\.\d+)?e-\d+\b")


def use_style() -> None:
    rc = {"figure.dpi": 130, "figure.constrained_layout.use": True, "grid.color": "0.92"}
    sns.set_theme(context="paper", style="whitegrid", palette=COLOURS, font_scale=1.05, rc=rc)


def panels(
    columns: int = 1, rows: int = 1, height: float = 2.9, name: str | None = None, **options: Any
) -> Any:
    """The axes of a new figure as wide as the page. `name` is that of its PDF file."""
    use_style()
    figure, axes = plt.subplots(rows, columns, figsize=(WIDTH, height * rows), **options)
    export.keep(figure, name)
    return axes


def grid_of_sets(datasets: Sequence[str], name: str, height: float = 2.3) -> dict[str, Any]:
    """A titled panel for each data set, two to a row."""
    axes = panels(2, math.ceil(len(datasets) / 2), height, name).ravel()
    for axis in axes[len(datasets) :]:
        axis.remove()
    for axis, dataset in zip(axes, datasets, strict=False):
        axis.set(title=plot_label(dataset))
    return dict(zip(datasets, axes, strict=False))


def shared_legend(axes: Iterable[Any], columns: int = 3) -> None:
    """One legend above the figure, in place of the panels' own."""
    lines: dict[str, Any] = {}
    for axis in axes:
        handles, names = axis.get_legend_handles_labels()
        lines |= dict(zip(names, handles, strict=True))
        own = axis.get_legend()
        if own:
            own.remove()
    options = {"loc": "outside upper center", "ncols": columns, "frameon": False}
    axis.figure.legend(lines.values(), lines.keys(), **options)


def draw_levels(axis: Any, levels: pd.Series) -> None:
    """A level line for each of the reader's methods, which do not depend on the horizontal axis."""
    for (name, level), style in zip(levels.items(), cycle(["-", "--", ":", "-."]), strict=False):
        axis.axhline(level, color="k", linestyle=style, linewidth=1.1, label=plot_label(name))


def say(text: str) -> None:
    """Show prose that was computed by a cell."""
    display(Markdown(text))


def show_table(
    table: pd.DataFrame | list[dict[str, Any]],
    name: str | None = None,
    last_rows: int | None = None,
) -> None:
    """Show a table as Markdown, so that mathematics renders. `name` is that of its LaTeX file.

    With `last_rows` the page shows only those, and the file still has all.
    """
    cells = pd.DataFrame(table).astype(object).fillna("–")
    if cells.empty:
        say("None in this run.")
        return
    cells = cells.map(lambda cell: str(cell).replace(" ± ", "\u00a0±\u00a0"))
    export.keep(cells, name)
    cells = cells.tail(last_rows or len(cells))
    cells = cells.map(lambda cell: UNBROKEN.sub(r'<span class="unbroken">\g<0></span>', cell))
    say(cells.to_markdown(index=False, disable_numparse=True))


def show_source(*definitions: Any) -> None:
    """Show functions or classes of one file as they stand in it, under that file's path."""
    originals = [inspect.unwrap(each) for each in definitions]
    (file,) = {inspect.getfile(each) for each in originals}
    path = Path(file).resolve().relative_to(paths.ROOT).as_posix()
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in originals)
    say(f"From `{path}`:\n\n```python\n{code}```")


def mean_sd(values: pd.Series, digits: int = 2) -> str:
    if values.count() == 0:
        return "–"
    if values.count() == 1:
        return f"{values.mean():.{digits}f}"
    return f"{values.mean():.{digits}f} ± {values.std():.{digits}f}"


def join(items: Iterable[str]) -> str:
    *others, last = list(items) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def signed(value: float, digits: int = 1) -> str:
    """With a true minus sign, and no sign on a zero."""
    text = f"{value:+.{digits}f}"
    return text.replace("-", "−") if float(text) else text[1:]


def on_each(winners: dict[str, str]) -> str:
    """Such as "RF on Pima and Sonar, and RR on German", from each place's winner."""
    places_of: dict[str, list[str]] = {}
    for place, winner in winners.items():
        places_of.setdefault(winner, []).append(place)
    return ", and ".join(f"{winner} on {join(places)}" for winner, places in places_of.items())


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def say_environment(results: pd.DataFrame, *packages: str) -> None:
    """Say where a frame from `Experiment.run` was computed, and with which of these packages."""
    runs: dict[tuple[str, str], set[int]] = {}
    for machine in results.attrs["environments"]:
        hardware = "{cores} cores ({processor}, {memory_gib} GiB, {system})".format(**machine)
        versions = ", ".join(
            f"{name} {number}"
            for name, number in machine["versions"].items()
            if name.removesuffix("-cpu") in (*CORE_PACKAGES, *packages)
        )
        runs.setdefault((hardware, versions), set()).add(machine["n_jobs"])
    for (hardware, versions), counts in runs.items():
        at_once = "one trial" if counts == {1} else f"up to {max(counts)} trials"
        say(f"*Computed on {hardware}, {at_once} at a time, with {versions}.*")
