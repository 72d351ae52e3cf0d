"""Progress bars, for estimators whose `verbose` is set."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral

import numpy as np


@contextmanager
def progress(label: str, total: int | None, verbose: object) -> Iterator[Callable[[], object]]:
    """Yield a function to call after each step. `total` is None if it is not known."""
    if not isinstance(verbose, Integral | np.bool_):
        raise ValueError(f"verbose must be True, False or an integer, got {verbose!r}.")
    if not verbose:
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total) as bar:
        yield bar.update
