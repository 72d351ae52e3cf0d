"""Wornyo and Shen's updates as printed, on kernel matrices and for one output."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsmachines._numeric.typing import Floats
from lsmachines.lssvm.coupled import member_losses


class PrintedFit(NamedTuple):
    alpha: Floats
    bias: Floats
    w: Floats
    objective_path: Floats


def member_outputs(matrices: Sequence[Floats], alpha: Floats, bias: Floats) -> Floats:
    return np.array([K @ a + b for K, a, b in zip(matrices, alpha, bias, strict=True)])


def printed_updates(
    matrices: Sequence[Floats],
    y: Floats,
    *,
    lam: float = 0.1,
    r: float = 2,
    n_sweeps: int = 30,
    mend: Sequence[int] = (),
) -> PrintedFit:
    """Equations 16 to 18 of Wornyo and Shen; 16 and 17 lose their misprints if in `mend`.

    The paper gives no start and no ends to the chain. We start at 0 and drop a missing
    neighbour's terms. In Equation 17, αᵀK1y is a vector where a number must stand; we read it as
    αᵀKy, the nearest product that is one. The path holds the loss of Equation 10.
    """
    size, n = len(matrices), len(y)
    alpha, bias = np.zeros((size, n)), np.zeros(size)
    w, path = np.full(size, 1 / size), []
    for _ in range(n_sweeps):
        for i, K in enumerate(matrices):
            after, before = min(i + 1, size - 1), max(i - 1, 0)
            ahead, behind = w[i] * (i + 1 < size), w[before] * (i > 0)
            total = w[i] + ahead + behind
            next_part, previous = matrices[after] @ alpha[after], matrices[before] @ alpha[before]
            sign = 1 if 16 in mend else -1
            right = w[i] * y + ahead * (next_part + sign * bias[after])
            right += behind * (previous + bias[before]) - total * bias[i]
            alpha[i] = np.linalg.solve(total * K + lam * w[i] * np.eye(n), right)

            own = K @ alpha[i]
            if 17 in mend:
                middle = w[i] * y.sum() - (w[i] + ahead) * own.sum() + ahead * next_part.sum()
            else:
                middle = -(w[i] + ahead) * own @ y + ahead * (matrices[after] @ alpha[i]).sum()
            neighbours = n * (ahead * bias[after] + behind * bias[before])
            bias[i] = (neighbours + middle + behind * (previous - own).sum()) / (total * n)
        fitted = member_outputs(matrices, alpha, bias)
        norms = np.sum(alpha * (fitted - bias[:, None]), axis=1)
        losses = member_losses(fitted, norms, y, lam, c=0.0)
        w = (losses.min() / losses) ** (r - 1)
        w /= w.sum()
        path.append(w @ member_losses(fitted, norms, y, lam, c=1.0))
        if path[-1] > 1e100:
            break
    return PrintedFit(alpha, bias, w, np.array(path))
