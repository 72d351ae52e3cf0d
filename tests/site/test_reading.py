"""Reading the site in a browser, on a phone and on a laptop."""

import re

import pytest

from built_site import LAPTOP, PAGES, PHONE

# Whatever is wider than its box must scroll, say so, and be reachable by keyboard.
CLIPPED = """() => [...document.querySelectorAll("article *:not(mjx-container *, svg *, pre *)")]
    .filter(box => box.clientWidth > 1 && box.scrollWidth > box.clientWidth + 2)
    .filter(box => {
        const overflow = getComputedStyle(box).overflowX;
        const side = box.querySelector("table") ? "previousElementSibling" : "nextElementSibling";
        const hint = (box.closest("div.math, .punctuated") ?? box)[side];
        const says = hint?.matches(".scroll-hint:not([hidden])") && box.tabIndex == 0;
        return overflow != "visible" && !(overflow == "auto" && says);
    })
    .map(box => `${box.tagName}.${box.className}: ${box.textContent.slice(0, 60)}`)"""
# An inline formula scrolls if it is wider than its line, and only then.
WRONG_HINTS = """() => [...document.querySelectorAll("article span.math")]
    .filter(box => {
        const isWide = box.querySelector("mjx-math").offsetWidth > box.clientWidth + 2;
        return isWide != box.matches(".scrolls");
    })
    .map(box => box.textContent)"""
BROKEN_OPTIONS = """() => [...document.querySelectorAll("article code .pre")]
    .filter(word => word.textContent.startsWith("--") && word.getClientRects().length > 1)
    .map(word => word.textContent)"""
STRANDED_MARKS = """() => [...document.querySelectorAll("article span.math")].filter(box => {
    if (!/^[.,]/.test(box.nextSibling?.data ?? "")) return false;
    const mark = new Range();
    mark.setStart(box.nextSibling, 0);
    mark.setEnd(box.nextSibling, 1);
    return mark.getBoundingClientRect().left < box.getBoundingClientRect().right - 1;
}).map(box => box.textContent)"""
# A4 at 96 pixels to the inch, less margins of 15 mm.
PAPER = {"width": 680, "height": 1000}
TABLES_CUT = """() => [...document.querySelectorAll("article table")].filter(table => {
    const edge = table.getBoundingClientRect().right;
    for (let box = table.parentElement; box; box = box.parentElement) {
        const clips = getComputedStyle(box).overflowX != "visible";
        if (clips && edge > box.getBoundingClientRect().right + 1) return true;
    }
    return edge > innerWidth + 1;
}).map(table => table.textContent.slice(0, 60))"""
SETTLED = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}"""
UNFOLD = "() => document.querySelectorAll('article details').forEach(box => box.open = true)"


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_clipped_on_a_phone_or_on_paper_and_no_table_scrolls_on_a_laptop(
    page, address, name
):
    page.goto(address + name)
    page.evaluate(UNFOLD)
    page.evaluate(SETTLED)
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-merror, [data-mjx-error]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"] + 1
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate(WRONG_HINTS) == []
    assert page.evaluate(BROKEN_OPTIONS) == []
    assert page.evaluate(STRANDED_MARKS) == []

    page.set_viewport_size(LAPTOP)
    column = page.locator("article > section").bounding_box()
    widths = page.eval_on_selector_all("article table", "all => all.map(t => t.offsetWidth)")
    assert max(widths, default=0) <= column["width"] + 1

    page.emulate_media(media="print")
    page.set_viewport_size(PAPER)
    assert page.evaluate(TABLES_CUT) == []


def test_a_page_in_the_dark_theme_prints_dark_on_light_and_then_turns_back(page, address):
    page.emulate_media(color_scheme="dark")
    page.goto(address + "notebooks/experiments/elm_faces.html")

    def brightness():
        text = page.locator("article p, article td")
        return [
            *map(luminance, text.evaluate_all("all => all.map(e => getComputedStyle(e).color)"))
        ]

    assert min(brightness()) > 0.3
    page.emulate_media(media="print")
    page.wait_for_function("document.documentElement.dataset.theme == 'light'")
    assert max(brightness()) < 0.15
    page.emulate_media(media="screen")
    page.wait_for_function("document.documentElement.dataset.theme == 'dark'")


def test_a_theorem_is_reached_from_the_index_and_its_link_leads_back_to_it(page, address):
    page.goto(address + "book/results.html")
    page.locator("tr:has-text('weak-duality') a").first.click()
    link = page.locator("#weak-duality a.permalink")
    copied = link.evaluate("link => link.href")
    assert link.is_visible()
    assert copied == address + "notebooks/theory/certificate.html#weak-duality"
    page.goto(address + "book/citing.html")
    page.goto(copied)
    assert "The certificate" in page.locator(":target .admonition-title").inner_text()


@pytest.mark.parametrize(
    ("query", "target"),
    [
        ("Table 5", "elm_faces.html#table-5"),
        ("Figure 3", "lssvm_regression.html#figures-2-and-3"),
        ("Theorem 2", "corrections.html#theorem-2"),
    ],
)
def test_search_finds_a_number_of_the_papers(page, address, query, target):
    page.goto(f"{address}search.html?q={query}")
    page.get_by_text("Search finished").wait_for()
    links = page.locator("#search-results li > a").evaluate_all("all => all.map(a => a.href)")
    assert any(target in link for link in links[:3])


@pytest.mark.parametrize(("name", "n_labels"), [("elm_faces", 1), ("lssvm_ablation", 2)])
def test_a_swiped_table_keeps_its_row_labels(page, address, name, n_labels):
    page.goto(f"{address}notebooks/experiments/{name}.html")
    box = page.locator(".scrolls:has(table)").first
    label, number = box.locator("td").nth(n_labels - 1), box.locator("td").nth(n_labels)
    before = label.bounding_box()["x"], number.bounding_box()["x"]
    box.evaluate("box => box.scrollLeft = box.scrollWidth")
    assert label.bounding_box()["x"] == pytest.approx(before[0], abs=1.5)
    assert number.bounding_box()["x"] < before[1] - 10


def test_a_figure_can_be_enlarged_and_closed_by_keyboard(page, address):
    page.goto(address + "notebooks/guides/quick_start.html")
    small = page.locator("figure img").first
    page.locator("figure button").first.press("Enter")
    large = page.locator("dialog[open] img")
    large.evaluate("image => image.decode()")
    assert large.bounding_box()["width"] > 2.5 * small.bounding_box()["width"]
    page.keyboard.press("Escape")
    large.wait_for(state="detached")


def test_the_contents_drawer_closes_after_a_tap(page, address):
    page.goto(address + "book/reproducing.html")
    page.locator(".secondary-toggle:visible").click()
    link = page.locator("dialog[open] a[href^='#']").last
    section = page.locator(link.get_attribute("href"))
    link.click()
    page.locator("dialog[open]").wait_for(state="detached")
    page.wait_for_function(
        "section => section.getBoundingClientRect().top < 400", arg=section.element_handle()
    )


def test_the_api_contents_show_each_method_whole(page, address):
    page.set_viewport_size(LAPTOP)
    page.goto(address + "book/api.html#lsmachines.CoupledLSSVMRegressorCV.predict_interval")
    page.add_style_tag(content=".page-toc ul { display: block !important; }")
    edge = page.locator(".bd-sidebar-secondary").evaluate(
        "box => box.getBoundingClientRect().right"
    )
    names = page.locator(".page-toc code")
    assert "predict_interval()" in names.all_inner_texts()
    assert max(names.evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")) <= edge


def test_the_api_keeps_names_whole_and_quotes_straight(page, address):
    page.goto(address + "book/api.html")
    names = page.locator(".field-list dt strong").evaluate_all(
        """all => all.map(name => {
            const text = new Range();
            text.selectNodeContents(name);
            return [name.textContent, text.getClientRects().length];
        })"""
    )
    assert {lines for name, lines in names if " " not in name} == {1}
    assert 'default="sigmoid"' in page.locator("article").inner_text()


def test_search_quotes_prose_and_its_highlights_are_legible_in_the_dark(page, address):
    page.emulate_media(color_scheme="dark")
    page.goto(address)
    page.wait_for_url("**/book/index.html")
    page.goto(address + "search.html?q=half-thresholding")
    page.get_by_text("Search finished").wait_for()
    page.locator("#search-results li:has(a[href*='theory/half_thresholding']) p").first.wait_for()
    page.wait_for_load_state("networkidle")
    snippets = " ".join(page.locator("#search-results p.context").all_inner_texts())
    assert not re.search(r"\\|Contents|\.ipynb|Run this page|code cell", snippets)

    assert page.locator("html").get_attribute("data-theme") == "dark"
    colours = page.locator("p.context .highlighted").first.evaluate(
        "mark => [getComputedStyle(mark).color, getComputedStyle(mark).backgroundColor]"
    )
    darker, lighter = sorted(map(luminance, colours))
    assert (lighter + 0.05) / (darker + 0.05) > 7  # the strictest level of WCAG


def luminance(colour):
    channels = [(int(value) / 255) ** 2.2 for value in re.findall(r"\d+", colour)[:3]]
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]
