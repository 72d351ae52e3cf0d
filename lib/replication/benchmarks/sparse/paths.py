"""Other libraries' regularisation paths. Each returns a row of coefficients for each point.

X and y must be centred, so that no path needs an intercept.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import lasso_path

from lsmachines._numeric.typing import Floats, Indices
from lsmachines.elm.path import sparsest_good

TOLERANCE = 1e-4
Path = Callable[[Floats, Floats], Floats]


def strengths(X: Floats, y: Floats, n_points: int, reach: float) -> Floats:
    """From the λ that leaves no column, down to `reach` times that."""
    top = np.abs((y - y.mean()) @ X).max() / len(y)
    return top * np.geomspace(1, reach, n_points)


def lasso(X: Floats, y: Floats, alphas: Floats) -> Floats:
    _, coefs, _ = lasso_path(X, y, alphas=alphas, tol=TOLERANCE, max_iter=20_000)
    return coefs.T


def mcp(X: Floats, y: Floats, alphas: Floats, gammas: Sequence[float]) -> Floats:
    """The paths for each γ, one after another."""
    from skglm import MCPRegression

    X = np.asfortranarray(X)
    paths = []
    for gamma in gammas:
        model = MCPRegression(gamma=gamma, fit_intercept=False, tol=TOLERANCE)
        _, coefs, *_ = model.path(X, y, alphas)
        paths.append(coefs.T)
    return np.vstack(paths)


def abess_model(kind: str, sizes: Sequence[int], **options: Any) -> Any:
    from abess import linear

    return getattr(linear, kind)(support_size=list(sizes), **options)


def best_subsets(X: Floats, y: Floats, sizes: Sequence[int]) -> Floats:
    """abess returns only one point of a path, so it runs once for each size."""
    return np.array([abess_model("LinearRegression", [size]).fit(X, y).coef_ for size in sizes])


def chosen_point(coefs: Floats, errors: Floats) -> int:
    """By the rule of our own estimators, so that no method gains by its rule."""
    return sparsest_good(np.count_nonzero(coefs, axis=1).tolist(), errors.tolist())


def cross_validated(
    path: Path, X: Floats, y: Floats, folds: Sequence[tuple[Indices, Indices]]
) -> tuple[Floats, float]:
    """The coefficients and the intercept of the point that the folds choose."""

    def fitted(rows: Indices | slice) -> tuple[Floats, Floats]:
        X_mean = X[rows].mean(axis=0)
        y_mean = y[rows].mean()
        coefs = path(X[rows] - X_mean, y[rows] - y_mean)
        return coefs, y_mean - coefs @ X_mean

    coefs, intercepts = fitted(slice(None))
    errors = np.zeros(len(coefs))
    for train, test in folds:
        fold_coefs, fold_intercepts = fitted(train)
        errors += np.sum((X[test] @ fold_coefs.T + fold_intercepts - y[test, None]) ** 2, axis=0)
    best = chosen_point(coefs, errors)
    return coefs[best], float(intercepts[best])
