"""Lower bounds on the global minimum of F, by weak duality. See the chapter "The certificate"."""

from typing import NamedTuple

import numpy as np

from lsmachines._numeric.typing import Floats
from lsmachines.elm.objective import Penalty
from lsmachines.elm.threshold import half_threshold


def conjugate(v: Floats, g: Penalty) -> Floats:
    """g*(v), the maximum over x of v·x − g(x). It needs b > 0."""
    if g.p == 1:
        return np.maximum(np.abs(v) - g.a, 0) ** 2 / (4 * g.b)
    x = half_threshold(v / (2 * g.b), g.a / (2 * g.b))  # where the maximum is attained
    return v * x - g(x)


class DualVector(NamedTuple):
    """A vector θ, kept as the three products that D needs.

    A fit that has summed its rows into HᵀH and HᵀT has these products, and not θ itself.
    """

    dot_itself: float  # ‖θ‖²
    dot_target: float  # θᵀT
    dot_nodes: Floats  # hⱼᵀθ for each node j

    @classmethod
    def of(cls, theta: Floats, H: Floats, T: Floats) -> "DualVector":
        return cls(float(theta @ theta), float(theta @ T), theta @ H)


def D(theta: DualVector, g: Penalty) -> float:
    """D(θ) = θᵀT − ½‖θ‖² − Σⱼ g*(hⱼᵀθ), which no value of F is below."""
    return theta.dot_target - theta.dot_itself / 2 - float(conjugate(theta.dot_nodes, g).sum())


def lower_bound(theta: DualVector, g: Penalty) -> float:
    """The best bound that θ gives, also where b is zero or tiny. It is never below 0."""
    bound = 0.0
    if g.b > 1e-300 * g.a:
        # A vanishing b overflows the conjugate, which then certifies nothing.
        with np.errstate(over="ignore", invalid="ignore"):
            value = D(theta, g)
        bound = max(bound, value) if np.isfinite(value) else bound
    if g.p == 1 and g.a > 0 and theta.dot_itself > 0:
        # Under ℓ1, g*(v) = 0 for |v| ≤ a. So D(sθ) is finite for a small factor s, even if b = 0.
        largest = float(np.abs(theta.dot_nodes).max())
        s = max(theta.dot_target / theta.dot_itself, 0.0)  # maximises s·θᵀT − ½s²‖θ‖²
        s = min(s, g.a / largest) if largest > 0 else s
        bound = max(bound, s * theta.dot_target - s**2 * theta.dot_itself / 2)
    return bound


def tangent_point(g: Penalty) -> float:
    """x₀ = (a/2b)^⅔, where a line from the origin touches g. It needs p = ½ and b > 0."""
    return (g.a / (2 * g.b)) ** (2 / 3)


def envelope(x: Floats, g: Penalty) -> Floats:
    """The convex envelope of g: that line for |x| ≤ x₀, and g itself beyond."""
    x_0 = tangent_point(g)
    return np.where(np.abs(x) <= x_0, 3 * g.b * x_0 * np.abs(x), g(x))
