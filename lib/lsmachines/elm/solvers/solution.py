"""What a solver returns, and how far that is from a stationary point."""

import math
from typing import NamedTuple

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats
from lsmachines.elm.sparsity import entry_threshold


class Solution(NamedTuple):
    """The answer for one output. `violation` is that of the first-order conditions, relative."""

    coef: Floats
    objective: float
    lower_bound: float
    n_iter: int
    violation: float


@compiled
def largest_violation(
    coef: Floats,
    correlation: Floats,
    curvature: Floats,
    scale: Floats,
    a: float,
    b: float,
    p: float,
) -> float:
    """The largest violation of the first-order conditions, given correlation = Hᵀ(T − Hβ).

    A non-zero must balance its correlation with g′. A zero must have too small a correlation to
    pass the threshold. For ℓ½ that depends on the `curvature` that a step assumes: ‖hⱼ‖² for a
    coordinate step, and 1/δ for the fixed-point iteration. Each is divided by its node's `scale`.
    """
    worst = 0.0
    for j in range(coef.size):
        x = coef[j]
        if x != 0.0:
            slope = 0.5 * a / math.sqrt(abs(x)) if p == 0.5 else a
            violation = abs(correlation[j] - math.copysign(slope, x) - 2.0 * b * x)
        elif p == 0.5:
            violation = abs(correlation[j]) - entry_threshold(a, curvature[j] + 2.0 * b)
        else:
            violation = abs(correlation[j]) - a
        worst = max(worst, violation / scale[j])
    return worst


def gradient_scale(linear: Floats, L: Floats, objective: float, sum_of_squares: float) -> Floats:
    """What each node's violation is a fraction of, given HᵀT and Lⱼ = ‖hⱼ‖² + 2b.

    That is ‖HᵀT‖∞, the gradient's size at β = 0. But one huge column, or a target far from zero,
    would make every violation look small beside it. So it is capped at a multiple of √(2F·Lⱼ), the
    violation at which node j alone could remove the whole objective, or of its rounding error.
    """
    cap = np.sqrt(L) * (100 * math.sqrt(2 * objective) + 1e-6 * math.sqrt(sum_of_squares))
    return np.maximum(np.minimum(np.abs(linear).max(), cap), 1e-300)
