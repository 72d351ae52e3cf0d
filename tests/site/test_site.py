"""The built site in headless Chromium, served under a sub-path. Run by `make test-site`."""

import json
import os
import re
import shutil
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "_build" / "html"
SOURCES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [f"{name}.html" for name in SOURCES]
PREFIX = "/some/project"
LAPTOP = {"width": 1280, "height": 800}


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.removeprefix(PREFIX) if path.startswith(PREFIX) else "/outside-the-site"
        return super().translate_path(inside)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address):
    """A phone-sized page that fails the test on any script error or failed or outside request."""
    tab, faults = browser.new_page(viewport={"width": 390, "height": 800}), []

    def block(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    tab.route(lambda url: not url.startswith(address.removesuffix(f"{PREFIX}/")), block)
    tab.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    tab.on("response", lambda reply: reply.status < 400 or faults.append(f"missing: {reply.url}"))
    yield tab
    tab.close()
    assert not faults


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in parsed(path).find_all(id=True)}


@pytest.mark.parametrize("name", PAGES)
def test_formulas_render_and_the_page_fits_a_phone(page, address, name):
    page.goto(address + name)
    if formulas := page.locator("article .math").count():
        page.evaluate("MathJax.startup.promise")
        assert page.locator("article .math:has(mjx-container)").count() == formulas
        assert page.locator("mjx-merror, [data-mjx-error]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 391
    # A wide table must scroll inside a box of its own.
    cut_off = """tables => tables.filter(table => {
        for (let box = table; box.tagName != "ARTICLE"; box = box.parentElement)
            if (["auto", "scroll"].includes(getComputedStyle(box).overflowX)) return false;
        return table.getBoundingClientRect().right > 391;
    }).length"""
    assert page.eval_on_selector_all("article table", cut_off) == 0


@pytest.mark.parametrize("name", PAGES)
def test_on_a_laptop_no_table_needs_scrolling(page, address, name):
    page.set_viewport_size(LAPTOP)
    page.goto(address + name)
    page.evaluate("window.MathJax?.startup?.promise")
    column = page.locator("article > section").bounding_box()
    widths = [table.bounding_box()["width"] for table in page.locator("article table").all()]
    assert max(widths, default=0) <= column["width"] + 1


def test_the_front_page_is_one_screen(page, address):
    page.set_viewport_size(LAPTOP)
    page.goto(address + PAGES[0])
    cards = [card.bounding_box() for card in page.locator(".sd-card").all()]
    assert len(cards) == 3
    assert all(card["y"] + card["height"] <= LAPTOP["height"] for card in cards)


def test_the_root_leads_to_the_front_page_and_search_finds_half_thresholding(page, address):
    page.goto(address)
    page.wait_for_url("**/book/index.html")
    page.goto(address + "search.html?q=half-thresholding")
    page.locator("#search-results a[href*='theory/half_thresholding']").first.wait_for()


@pytest.mark.parametrize("name", PAGES)
def test_no_internal_link_is_broken(name):
    for tag in parsed(SITE / name).select("a[href], img[src]"):
        link = urlsplit(tag.get("href") or tag["src"])
        if not link.scheme:
            assert not link.path.startswith("/"), link.path
            target = (
                ((SITE / name).parent / unquote(link.path)).resolve() if link.path else SITE / name
            )
            assert target.is_file(), link.path
            assert not link.fragment or unquote(link.fragment) in anchors(target), link.geturl()


@pytest.mark.parametrize("name", PAGES)
def test_figures_have_captions_and_no_output_is_left_over(name):
    article = parsed(SITE / name).article
    for image in article.select(".cell_output img"):
        assert image.find_parent("figure").figcaption.text.strip()
    assert not article.select(".stderr, .traceback")
    assert str(ROOT) not in article.text
    outputs = " ".join(output.text for output in article.select(".cell_output"))
    assert not re.search(r"it/s\]|trial/s\]|\bnan\b|\{(ref|doc|cite)\b", outputs)


@pytest.mark.parametrize("name", [name for name in SOURCES if name.startswith("notebooks/")])
def test_every_notebook_can_be_downloaded(name):
    link = parsed(SITE / f"{name}.html").select_one("a[href$='.ipynb']")["href"]
    assert json.loads(((SITE / name).parent / link).read_text(encoding="utf-8"))["cells"]
