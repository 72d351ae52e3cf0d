"""Figures with a slider. Python computes every frame, and `book/_static/movable.js` draws them.

Without that script, as in JupyterLab or the PDF, the reader sees three of the frames side by side.
"""

import base64
import html
import io
import json
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from numpy.typing import ArrayLike

from replication.display import COLOURS, panels, shared_legend

STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 2},
    "dashed": {"linestyle": "--"},
    "steps": {"marker": "o", "markersize": 3},
    "dots": {"marker": "o", "markersize": 3, "linestyle": "", "color": "k"},
    "ring": {"marker": "o", "markersize": 10, "linestyle": "", "color": "k", "fillstyle": "none"},
    "faint": {"linewidth": 0.6, "color": "0.7"},
}


class Curve(NamedTuple):
    """Points, joined unless one is NaN. The label is plain text, not TeX."""

    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashed", "steps", "dots", "ring", "faint"] = "line"


class Frame(NamedTuple):
    """The figure at one position of the slider, and a sentence that says what it shows."""

    curves: Sequence[Curve]
    note: str


class Axis(NamedTuple):
    label: str
    low: float
    high: float


def show_movable(
    frame_at: Callable[[float], Frame],
    parameter: str,
    values: ArrayLike,
    start: float,
    x: Axis,
    y: Axis,
    background: Sequence[Curve] = (),
) -> None:
    """Show `frame_at(value)` over `background`, with a slider that begins nearest to `start`."""
    numbers = np.asarray(values, dtype=float)
    frames = [frame_at(float(value)) for value in numbers]
    first = int(np.abs(numbers - start).argmin())
    figure = {
        "parameter": parameter,
        "start": first,
        "x": x._asdict(),
        "y": y._asdict(),
        "background": [_plain(curve) for curve in background],
        "frames": [
            _plain_frame(value, frame) for value, frame in zip(numbers, frames, strict=True)
        ],
    }
    stills = {f"{parameter} = {numbers[i]:g}": frames[i] for i in (0, first, -1)}
    described = " ".join(f"{title}: {frame.note}" for title, frame in stills.items())
    data = json.dumps(figure, separators=(",", ":"), allow_nan=False)
    picture = _picture(stills, x, y, background)
    page = (
        f'<div class="movable" data-figure="{html.escape(data)}">'
        f'<img alt="{html.escape(described)}" src="data:image/png;base64,{picture}"></div>'
    )
    # The PDF cannot show HTML, and takes the picture alone.
    display({"text/html": page, "image/png": picture}, raw=True)


def _plain_frame(value: float, frame: Frame) -> dict[str, Any]:
    curves = [_plain(curve) for curve in frame.curves]
    return {"value": f"{value:g}", "note": frame.note, "curves": curves}


def _plain(curve: Curve) -> dict[str, Any]:
    points = np.column_stack([curve.x, curve.y]).round(3)
    listed = [point.tolist() if np.isfinite(point).all() else None for point in points]
    return {"label": curve.label, "style": curve.style, "points": listed}


def _picture(stills: dict[str, Frame], x: Axis, y: Axis, background: Sequence[Curve]) -> str:
    axes = np.atleast_1d(panels(len(stills), height=3.6, sharey=True))
    for axis, (title, frame) in zip(axes, stills.items(), strict=True):
        axis.set_prop_cycle(color=COLOURS)
        for curve in (*background, *frame.curves):
            axis.plot(curve.x, curve.y, label=curve.label, **STYLES[curve.style])
        below = f"{x.label}\n\n{textwrap.fill(frame.note, 34)}"
        axis.set(title=title, xlabel=below, xlim=(x.low, x.high), ylim=(y.low, y.high))
    axes[0].set(ylabel=y.label)
    shared_legend(axes)
    figure = axes[0].figure
    file = io.BytesIO()
    figure.savefig(file, format="png")
    plt.close(figure)
    return base64.b64encode(file.getvalue()).decode()
