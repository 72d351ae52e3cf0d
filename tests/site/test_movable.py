"""The figures with a slider."""

import re

import numpy as np
import pytest

from built_site import LAPTOP
from lsmachines import half_threshold


def open_figure(page, address, chapter):
    page.goto(f"{address}notebooks/theory/{chapter}.html")
    return page.locator(".movable")


def drawn(figure, label):
    """A curve's points on the screen, as fractions of the axes from their lower left corner."""
    path = figure.locator(f".plot [data-label='{label}'] path").get_attribute("d")
    size = [float(figure.locator("rect").get_attribute(side)) for side in ("width", "height")]
    pixels = np.array(re.findall(r"[ML]([^,]+),([^ML]+)", path), dtype=float)
    return [0, 1] + [1, -1] * pixels / size


def test_the_drawn_threshold_is_the_librarys_at_each_weight(page, address):
    figure = open_figure(page, address, "half_thresholding")
    for key, weight in (("ArrowRight", 1.1), ("Home", 0.1), ("End", 3)):
        figure.get_by_role("slider").press(key)
        assert figure.locator("label").inner_text().strip().endswith(f"= {weight}")
        t, output = (8 * drawn(figure, "half threshold") - 4).T
        # The points are rounded, so those at the jump may fall on either side of it.
        errors = [abs(half_threshold(t + shift, weight) - output) for shift in (-1e-3, 1e-3)]
        assert np.minimum(*errors).max() < 0.01


def test_the_orbit_from_zero_sticks_at_a_short_step_and_cycles_at_a_long_one(page, address):
    figure = open_figure(page, address, "contraction")
    slider = figure.get_by_role("slider")
    slider.press("Home")
    assert not np.ptp(drawn(figure, "from (0, 0)"), axis=0).any()
    slider.fill("14")
    assert figure.locator("label").inner_text().strip().endswith("= 1.6")
    # The chapter proves that the first coefficient goes back and forth between 0 and 1.283.
    first = 6 * drawn(figure, "from (0, 0)")[:4, 0] - 2.5
    assert first == pytest.approx([0, 1.283, 0, 1.283], abs=2e-3)
    assert "From (0, 0) it cycles" in figure.locator("output").inner_text()


def test_a_figure_follows_its_column_when_the_window_stays_the_same(page, address):
    page.set_viewport_size(LAPTOP)
    figure = open_figure(page, address, "coupling")
    assert figure.locator("rect").bounding_box()["width"] > 500
    page.add_style_tag(content="article { max-width: 450px; }")
    page.wait_for_function("document.querySelector('.movable rect').getBBox().width < 450")


def test_coupling_draws_the_members_together(page, address):
    figure, gaps = open_figure(page, address, "coupling"), []
    for key in ("Home", "End"):
        figure.get_by_role("slider").press(key)
        gaps.append(abs(drawn(figure, "narrow") - drawn(figure, "wide")).mean())
    assert gaps[1] < gaps[0] / 3
    heights = figure.locator("text").evaluate_all("all => all.map(t => t.getBBox().height)")
    assert min(heights) >= 12
