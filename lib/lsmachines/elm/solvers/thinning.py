"""Thin a large ℓ½ support on one inverse, where a search among its moves would take too long."""

import numpy as np

from lsmachines._numeric.linalg import SymmetricInverse, add_to_diagonal
from lsmachines._numeric.typing import Floats
from lsmachines.elm.solvers.newton import OutputProblem

MOST_ROUNDS = 100
# Newton's method takes over once no coefficient changes by this fraction.
SETTLED = 0.01


def thin(problem: OutputProblem, start: Floats) -> Floats:
    """Replace a·√|x| by its tangent, minimise, drop the nodes that do not pay, and repeat.

    Every tangent problem has the same matrix. Dropping a node subtracts from its inverse the outer
    product of one more row of `removed`.
    """
    design, output, (a, b, _) = problem
    nodes = np.flatnonzero(start)
    matrix = add_to_diagonal(design.gram(nodes), max(2 * b, 100 * design.damping))
    inverse = SymmetricInverse(matrix)
    diagonal, removed, count = inverse.diagonal.copy(), np.empty(matrix.shape), 0
    x, kept = start[nodes], np.ones(len(nodes), dtype=bool)
    for _ in range(MOST_ROUNDS):
        old, n_before = np.where(kept, x, 1.0), count
        # The tangent's value at 0, which a node saves by leaving.
        saving = a / 2 * np.sqrt(np.abs(old))
        right = kept * (design.linear[output, nodes] - saving / old)
        x = inverse @ right - removed[:count] @ right @ removed[:count]
        while kept.any():
            worth = np.where(x * old > 0, x**2 / (2 * diagonal * saving), x / old)
            if worth[node := int(np.where(kept, worth, np.inf).argmin())] >= 1:
                break
            column = inverse.column(node) - removed[:count, node] @ removed[:count]
            x -= column * (x[node] / diagonal[node])
            removed[count] = column / np.sqrt(diagonal[node])
            diagonal = np.maximum(diagonal - removed[count] ** 2, 1e-16 * inverse.diagonal)
            kept[node], count = False, count + 1
        if count == n_before and (np.abs(x / old - 1)[kept] < SETTLED).all():
            break
    coef = np.zeros_like(start)
    coef[nodes[kept]] = x[kept]
    return coef
