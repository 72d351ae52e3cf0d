"""The site's pages as files: their links, their outputs, and what they say of running them."""

import json
import re
from functools import cache
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from nbclient import NotebookClient

from built_site import PAGES, ROOT, SITE, SOURCES, parsed
from lsmachines import __version__

SHELL_GUIDES = [
    str(path.relative_to(ROOT).with_suffix(""))
    for path in sorted(ROOT.glob("notebooks/*/*.ipynb"))
    if "%%bash" in path.read_text(encoding="utf-8")
]


@cache
def anchors(path):
    return {tag["id"] for tag in parsed(path).find_all(id=True)}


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


@pytest.mark.parametrize("name", SHELL_GUIDES)
def test_a_shell_cell_shows_what_its_commands_print_in_one_block(name):
    notebook = NotebookClient(nbformat.read(ROOT / f"{name}.ipynb", as_version=4)).execute()
    printed = [
        ["".join(chunk.text for chunk in cell.outputs).strip()]
        for cell in notebook.cells
        if cell.source.startswith("%%bash")
    ]
    shown = [
        [block.text.strip() for block in cell.select(".cell_output pre")]
        for cell in parsed(SITE / f"{name}.html").select("div.cell")
        if cell.text.strip().startswith("%%bash")
    ]
    assert shown == printed


@pytest.mark.parametrize("name", [name for name in SOURCES if name.startswith("notebooks/")])
def test_every_notebook_can_be_downloaded(name):
    link = parsed(SITE / f"{name}.html").select_one("a[href$='.ipynb']")["href"]
    assert json.loads(((SITE / name).parent / link).read_text(encoding="utf-8"))["cells"]


@pytest.mark.parametrize("name", [name for name in SOURCES if name.startswith("notebooks/")])
def test_every_notebook_says_what_it_needs_and_how_to_run_it(name):
    article = parsed(SITE / f"{name}.html").article
    links = article.select_one(".page-links")
    note = article.select_one(links.a["href"]).text
    extras = [code.text for code in links.select("code")]
    assert f'pip install -e ".[{",".join(extras)}]"\npapermill {name}.ipynb' in note

    _, folder, stem = name.split("/")
    assert ("dask" in extras) == (stem == "large_data")
    if folder == "benchmarks":
        assert f"make bench NAME={stem}\n" in note
    elif folder == "experiments" and stem not in ("what_replicates", "inference", "confirmation"):
        assert links.select_one("a[href^='what_replicates.html#']")
        assert f"make reproduce NAME={stem} FORCE=1" in note or "-p force True" in note


@pytest.mark.parametrize("name", PAGES)
def test_every_page_has_the_version_and_every_theorem_its_link(name):
    page = parsed(SITE / name)
    assert f"Version {__version__}. How to cite" in page.select_one(".bd-footer-content").text
    assert "VERSION" not in page.article.text
    for box in page.select("div.proof:is(.theorem, .lemma, .definition, .algorithm)"):
        assert box.select_one(".admonition-title a.permalink")["href"] == f"#{box['id']}"
