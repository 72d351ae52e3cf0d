"""Pivoted Cholesky factorisation that evaluates only the kernel columns it chooses."""

import math

import numpy as np

from lsmachines._numeric.linalg import invert_lower_triangle, pivoted_cholesky
from lsmachines._numeric.typing import Floats, Indices
from lsmachines.lssvm.geometry import Geometry
from lsmachines.lssvm.kernels import Kernel

# About a hundred rounding errors.
RANK_TOLERANCE = 2e-14
BLOCK = 192


def low_rank_factor(
    kernel: Kernel, X: Floats, factor: Floats, max_rank: int, negligible: float
) -> tuple[Floats, Indices] | None:
    """Write F with K ≈ FᵀF into the first rows of `factor`; return those, and the pivots.

    F[:, pivots] is upper triangular. Returns None as soon as the rank looks set to exceed
    `max_rank`. A row is spanned once what is left of its k(x, x) is rounding error or below
    `negligible`. Each is measured on its own scale, so one large row cannot hide the others.
    """
    diagonal = kernel.diagonal(X)
    size = np.sqrt(np.maximum(diagonal, max(negligible / RANK_TOLERANCE, 1e-300)))
    left = diagonal / size**2
    initial = float(left.max())
    pivots = np.empty(0, dtype=np.intp)
    while (rank := len(pivots)) < len(factor) and (largest := left.max()) > RANK_TOLERANCE:
        progress = math.log(largest / initial) / math.log(RANK_TOLERANCE / initial)
        if max_rank < len(factor) and rank >= min(BLOCK + 2 * progress * max_rank, max_rank):
            return None
        candidates = np.argsort(-left, kind="stable")[:BLOCK]
        known = factor[:rank, candidates]
        block = kernel.evaluate(Geometry(X[candidates], X[candidates])) - known.T @ known
        block /= np.outer(size[candidates], size[candidates])
        # A pivot far below the largest one left would amplify rounding errors.
        floor = max(largest / 100, RANK_TOLERANCE)
        if block.diagonal().max() <= floor:
            left[candidates] = np.minimum(left[candidates], block.diagonal())
            continue
        root, order = pivoted_cholesky(block, floor)
        count = min(len(order), len(factor) - rank)
        chosen = candidates[order[:count]]
        columns = kernel.evaluate(Geometry(X[chosen], X))
        columns -= factor[:rank, chosen].T @ factor[:rank]
        inverse = invert_lower_triangle(root[:count, :count]) / size[chosen]
        rows = np.matmul(inverse, columns, out=factor[rank : rank + count])
        left -= np.einsum("ij,ij->j", rows, rows) / size**2
        left[chosen] = 0.0
        pivots = np.concatenate([pivots, chosen])
    return factor[: len(pivots)], pivots
