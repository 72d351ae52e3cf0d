"""The coupled LS-SVM paper's protocol: its sets, its split, and two ways to pick its kernels."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split

from lsmachines import Polynomial, load_dataset
from lsmachines._estimator.labels import encode
from lsmachines._numeric.typing import Array, Floats
from lsmachines.lssvm.geometry import Geometry
from lsmachines.lssvm.machine import fit_lssvm
from replication.split import Split

REGRESSION = (
    "abalone", "redwine", "housing", "concrete", "mg", "mpg", "space", "bodyfat", "whitewine"
)  # fmt: skip
CLASSIFICATION = ("breast_cancer", "pima", "sonar", "australian", "german")
DIGITS = ("mnist", "usps")
MNIST_ROWS = 4000
LAM, R, N_KERNELS = 0.1, 2, 20
TEST_SHARE = 1 / 3
# Every search, for kernels or for a baseline's settings, sees at most this many training rows.
SEARCH_ROWS = 1000

_POWERS = [10.0**k for k in range(-6, 4)]
GRID = [Polynomial(a, b, c) for a, b, c in product(_POWERS, _POWERS, range(1, 6))]


class Setting(NamedTuple):
    lam: float = LAM
    r: float = R
    n_kernels: int = N_KERNELS


def setting_for(dataset: str) -> Setting:
    """The paper's, but with fewer kernels on the largest set, to save time."""
    return Setting(n_kernels=10) if dataset == "usps" else Setting()


def split_rows(X: Floats, y: Array, has_classes: bool, seed: int) -> Split:
    """Two thirds to train on and one third to test, stratified for classes.

    The training rows are in random order, so their first rows are a random sample.
    """
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=TEST_SHARE, random_state=seed, stratify=y if has_classes else None
    )
    return Split(X_train, X_test, y_train, y_test, has_classes)


def split(dataset: str, seed: int) -> Split:
    data = load_dataset(dataset)
    X, y = data.data.astype(np.float64), data.target
    if dataset == "mnist":
        X, _, y, _ = train_test_split(X, y, train_size=MNIST_ROWS, random_state=0, stratify=y)
    return split_rows(X, y, dataset not in REGRESSION, seed)


def random_kernels(seed: int) -> list[Polynomial]:
    """The grid in random order."""
    return [GRID[i] for i in np.random.default_rng(seed).permutation(len(GRID))]


def validated_kernels(data: Split) -> list[Polynomial]:
    """The grid from best to worst, by the squared error of each kernel's own LS-SVM.

    That is fitted on two thirds of at most SEARCH_ROWS training rows, and scored on the rest.
    """
    X, y = data.X_train[:SEARCH_ROWS], data.y_train[:SEARCH_ROWS]
    T = encode(y, np.unique(y)) if data.has_classes else y[:, None]
    geometry = Geometry(X, X[: round(len(X) * (1 - TEST_SHARE))])
    errors = [_validation_error(kernel.evaluate(geometry), T) for kernel in GRID]
    # Kernels that differ only by rounding keep the grid's order, on any machine.
    rounded = [float(f"{error:.5g}") for error in errors]
    return [GRID[i] for i in np.argsort(rounded, kind="stable")]


def _validation_error(K: Floats, T: Floats) -> float:
    """Infinite where λ is lost in the rounding of K, so that the fit cannot be trusted."""
    n = K.shape[1]
    known, unseen = K[:n], K[n:]
    size = np.trace(known)
    try:
        machine = fit_lssvm(known, T[:n], LAM, overwrite=True)
    except np.linalg.LinAlgError:
        return np.inf
    if 1e-11 * size > LAM and machine.factor.reciprocal_condition(size) < 1e-11:
        return np.inf
    return float(np.mean((machine.predict(unseen) - T[n:]) ** 2))


def normalised(kernels: Sequence[Polynomial], X: Floats) -> list[Polynomial]:
    """Each kernel divided by its mean k(x, x), which puts λ far above rounding."""
    units = [float(k.diagonal(X).mean()) ** (1 / k.c) for k in kernels]
    return [Polynomial(k.a / unit, k.b / unit, k.c) for k, unit in zip(kernels, units, strict=True)]
