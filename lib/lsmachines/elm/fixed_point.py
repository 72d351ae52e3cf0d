"""The map Γ, and when it contracts. See the chapter "Fixed points and contraction"."""

import numpy as np

from lsmachines._numeric.compile import compiled
from lsmachines._numeric.typing import Floats
from lsmachines.elm.objective import Penalty
from lsmachines.elm.threshold import prox


def Gamma(beta: Floats, H: Floats, T: Floats, g: Penalty, delta: float) -> Floats:
    """Γβ: a gradient step of length δ on the loss, then the proximal operator of δg."""
    t = beta + delta * (H.T @ (T - H @ beta))
    return prox_each(t.ravel(), delta, g.a, g.b, g.p).reshape(t.shape)


@compiled
def prox_each(t: Floats, delta: float, a: float, b: float, p: float) -> Floats:
    """The proximal operator of δg, applied to each coordinate of t."""
    u = np.empty(len(t))
    for j in range(len(t)):
        u[j] = prox(t[j], delta, a, b, p)
    return u


def extreme_eigenvalues(H: Floats) -> tuple[float, float]:
    """κ₀ and κ, the least and the greatest eigenvalue of G = HᵀH."""
    s = np.linalg.svd(H, compute_uv=False)  # the eigenvalues of G are the squares of these
    rounding = np.finfo(np.float64).eps * max(H.shape) * s[0]
    has_full_rank = H.shape[0] >= H.shape[1] and s[-1] > rounding
    return float(s[-1] ** 2) if has_full_rank else 0.0, float(s[0] ** 2)


def step_length(kappa_0: float, kappa: float, g: Penalty) -> float:
    """δ = 2/(κ₀ + κ) where Γ then contracts, and otherwise δ < 1/κ, where Γ descends."""
    if kappa == 0:  # H = 0, so any step will do
        return 1.0
    contracts = g.is_convex and (kappa_0 > 0 or g.b > 0)
    return 2 / (kappa_0 + kappa) if contracts else 0.99 / kappa


def one_minus_q(kappa_0: float, b: float, delta: float) -> float:
    """1 − q, where q = (1 − δκ₀)/(1 + 2bδ) is the contraction factor at δ = 2/(κ₀ + κ).

    q is often so close to 1 that subtracting it from 1 would lose every digit.
    """
    return min(delta * (kappa_0 + 2 * b) / (1 + 2 * b * delta), 1.0)
