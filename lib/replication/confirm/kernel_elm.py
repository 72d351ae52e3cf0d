"""The suite's kernel ELM, tuned as its authors tuned it: a check that we read their folds rightly.

It is kernel ridge regression on ±1 targets, with the kernel exp(−‖x − x′‖² / spread).
"""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from lsmachines._numeric.typing import Array, Floats
from replication.split import Split

# The first and last powers of two that are tried. The ridge is 1/C.
GRID = {"log2_C": [-5, 14], "log2_spread": [-16, 8]}


def _powers(name: str) -> Floats:
    first, last = GRID[name]
    return np.exp2(np.arange(first, last + 1, dtype=np.float64))


def _targets(y: Array) -> tuple[Array, Floats]:
    classes = np.unique(y)
    return classes, np.where(y[:, None] == classes, 1.0, -1.0)


def tuned(halves: Split) -> tuple[float, float]:
    """The C and the spread that are most accurate on the second half; of several, the first."""
    classes, T = _targets(halves.y_train)
    known = cdist(halves.X_train, halves.X_train, "sqeuclidean")
    unseen = cdist(halves.X_test, halves.X_train, "sqeuclidean")
    n_right = np.empty((len(_powers("log2_C")), len(_powers("log2_spread"))))
    for j, spread in enumerate(_powers("log2_spread")):
        # One decomposition serves every C.
        values, vectors = np.linalg.eigh(_training_kernel(known, spread))
        projected = vectors.T @ T
        to_outputs = np.exp(-unseen / spread) @ vectors
        for i, C in enumerate(_powers("log2_C")):
            outputs = to_outputs @ (projected / (values + 1 / C)[:, None])
            n_right[i, j] = np.sum(classes[outputs.argmax(axis=1)] == halves.y_test)
    best_C, best_spread = np.unravel_index(n_right.argmax(), n_right.shape)
    return float(_powers("log2_C")[best_C]), float(_powers("log2_spread")[best_spread])


def _training_kernel(squared_distances: Floats, spread: float) -> Floats:
    """Tiny values are made zero. Beside the diagonal they do nothing but slow the arithmetic."""
    exponents = squared_distances / spread
    return np.where(exponents < 100, np.exp(-exponents), 0.0)


def predict(data: Split, C: float, spread: float) -> Array:
    classes, T = _targets(data.y_train)
    model = KernelRidge(alpha=1 / C, kernel="rbf", gamma=1 / spread).fit(data.X_train, T)
    return classes[model.predict(data.X_test).argmax(axis=1)]
