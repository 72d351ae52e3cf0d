"""What holds where no single coefficient can lower F. See the chapter "Sparsity".

With the other coefficients fixed, F is ½·L·x² − v·x + a·|x|^p plus a constant, as a function of
x = βⱼ. Here L = ‖hⱼ‖² + 2b, and v = hⱼᵀ(T − Hβ) + ‖hⱼ‖²·βⱼ.
"""

from typing import Any

from lsmachines._numeric.compile import compiled
from lsmachines.elm.threshold import half, soft, threshold


@compiled
def best_coordinate(v: float, L: float, a: float, p: float) -> float:
    """The x that minimises ½·L·x² − v·x + a·|x|^p."""
    return half(v / L, a / L) if p == 0.5 else soft(v / L, a / L)


def least_size(a: float, L: Any) -> Any:
    """m = (a/L)^⅔. Under ℓ½, the best x is either zero or at least this large."""
    return (a / L) ** (2 / 3)


@compiled
def entry_threshold(a: float, L: Any) -> Any:
    """(3/2)·a^⅔·L^⅓. Under ℓ½, the best x is zero unless |v| exceeds this."""
    return threshold(a * L**0.5)  # equal to L·threshold(a/L), and defined for L = 0 too
