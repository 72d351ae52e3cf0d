"""The weights, non-negative and summing to 1, that make a blend of residuals shortest."""

import numpy as np
from scipy.optimize import nnls

from lsmachines._numeric.typing import Floats


def simplex_weights(products: Floats) -> Floats:
    """Minimise wᵀPw on the simplex, where P holds the inner products of the members' residuals.

    If u ≥ 0 minimises uᵀPu + (Σu − 1)², then w = u/Σu is the answer: a non-negative
    least-squares problem, whose solver gives exact zeros.
    """
    size = len(products)
    # Write P as rootᵀ·root, scaled so that the two terms are of similar size.
    unit = max(products.diagonal().min(), 1e-12 * products.diagonal().max(), 1e-300)
    spectrum, axes = np.linalg.eigh(products / unit)
    root = np.sqrt(np.maximum(spectrum, 0.0))[:, None] * axes.T
    matrix, target = np.vstack([root, np.ones(size)]), np.append(np.zeros(size), 1.0)
    u = nnls(matrix, target, maxiter=100 * size)[0]
    return u / u.sum()
