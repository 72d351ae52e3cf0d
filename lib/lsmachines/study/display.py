"""The guides' figures and tables. This needs the `study` extra."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display


def panels(columns: int = 1, rows: int = 1, height: float = 2.9, **options: Any) -> Any:
    """The axes of a new figure as wide as the page."""
    size = (7.6, height * rows)
    return plt.subplots(rows, columns, figsize=size, layout="constrained", **options)[1]


def show_text_table(table: pd.DataFrame) -> None:
    """Show a table that holds a user's own text, which must not be read as markup or maths."""
    page = table.to_html(index=False, na_rep="–", border=0, float_format="{:.5g}".format)
    page = page.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
    display(HTML(f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'))
