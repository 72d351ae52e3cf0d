"""The made-up data of the guide "Large data"."""

import numpy as np

from lsmachines._numeric.typing import Floats


def waves(n_rows: int, seed: int, n_columns: int = 50) -> tuple[Floats, Floats]:
    """Normal columns, and a noisy sum of five sine waves across them."""
    directions = np.random.default_rng(0).normal(size=(n_columns, 5)) / np.sqrt(n_columns)
    generator = np.random.default_rng([seed, n_rows])
    X = generator.standard_normal((n_rows, n_columns))
    return X, np.sin(X @ directions).sum(axis=1) + 0.1 * generator.standard_normal(n_rows)
