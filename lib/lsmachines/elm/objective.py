"""The objective F(β) = ½‖Hβ − T‖² + Σⱼ g(βⱼ). See the chapter "The models"."""

from typing import NamedTuple

import numpy as np

from lsmachines._numeric.checks import check_choice, check_number
from lsmachines._numeric.typing import Floats

PENALTIES = ("l0.5", "l1", "row-l0.5")


class Penalty(NamedTuple):
    """The penalty g(x) = a·|x|^p + b·x² on one coefficient, with p = 0.5 or p = 1.0."""

    a: float
    b: float
    p: float

    def __call__(self, x: Floats) -> Floats:
        """g(x), entry by entry."""
        a, b, p = self
        return a * np.abs(x) ** p + b * x**2

    def slope(self, x: Floats) -> Floats:
        """g′(x), for x ≠ 0."""
        a, b, p = self
        return a * p * np.sign(x) * np.abs(x) ** (p - 1) + 2 * b * x

    def curvature(self, x: Floats) -> Floats:
        """g″(x), for x ≠ 0."""
        a, b, p = self
        return 2 * b - (a / 4 * np.abs(x) ** -1.5 if p == 0.5 else np.zeros_like(x))

    @property
    def is_convex(self) -> bool:
        return self.p == 1 or self.a == 0


def F(beta: Floats, H: Floats, T: Floats, g: Penalty) -> float:
    """The objective ½‖Hβ − T‖² + Σⱼ g(βⱼ)."""
    return float(np.sum((H @ beta - T) ** 2) / 2 + np.sum(g(beta)))


def penalty_from(lam: float, gamma: float, eps: float, penalty: str) -> Penalty:
    """g from the paper's parameters: a = λγ and b = λε."""
    lam = check_number("lam", lam)
    a, b = lam * check_number("gamma", gamma), lam * check_number("eps", eps)
    is_half = check_choice("penalty", penalty, PENALTIES) != "l1" and a > 0
    return Penalty(a, b, p=0.5 if is_half else 1.0)
