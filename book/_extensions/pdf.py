"""Typeset the book with LaTeX, and put that PDF on the site if it has been made."""

import shutil
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform

PDF = Path("_build/latex/least-squares-machines.pdf")
PREAMBLE = Path(__file__).with_name("preamble.tex")
# In characters. A column is never narrower than its longest word, and a longer cell wraps.
LONGEST_LINE = 45
PADDING = 3
# A table with more rows may run over the end of a page.
LONG_TABLE = 6


def configure(app: Sphinx, config: Config) -> None:
    # Jupyter Book's own theme needs a font package of over a gigabyte, which we never use.
    config.latex_theme = "manual"
    config.latex_elements["preamble"] += PREAMBLE.read_text(encoding="utf-8")


def _width(cells: list[nodes.Element]) -> int:
    texts = [_printed(cell) for cell in cells]
    words = [word for text in texts for word in text.split(" ")]
    header, *body = map(len, texts)
    longest_line = min(max([*body, header // 3]), LONGEST_LINE)
    longest_word = max(map(len, words))
    return PADDING + max(longest_word + 1, (longest_word + longest_line) // 2)


def _printed(cell: nodes.Element) -> str:
    """About as long as the cell will be. A formula is far shorter than its source."""
    parts = []
    for text in cell.findall(nodes.Text):
        if isinstance(text.parent, nodes.math):
            parts.append("x" * (1 + len(text) // 3))
        elif not isinstance(text.parent, nodes.raw):
            parts.append(str(text))
    return "".join(parts)


class ForPaper(SphinxPostTransform):
    formats = ("latex",)
    default_priority = 9  # before folded cells are dropped

    def run(self) -> None:
        self._number_as_the_site_does()
        for section in self.document.findall(nodes.section):
            if section[0].astext().startswith("Exercise "):
                for cell in section.findall(nodes.container):
                    cell["classes"] = [name for name in cell["classes"] if name != "tag_hide-cell"]
        # These say how to run a page, and the chapter on reproducing the book says so once.
        for box in list(self.document.findall(nodes.Element)):
            if {"run-note", "page-links"} & set(box["classes"]):
                box.parent.remove(box)

    def _number_as_the_site_does(self) -> None:
        """Only the theory has numbers, so that Theorem 2.1 is in Chapter 2."""
        for page in self.document.findall(addnodes.start_of_file):
            depth = 1 if page["docname"].startswith("notebooks/theory/") else -1
            chapter = page.next_node(nodes.section)
            # sphinx-proof finds a theorem's page by this name, which a curly quote would hide.
            chapter["names"].append(self.env.titles[page["docname"]].astext().lower())
            command = rf"\setcounter{{secnumdepth}}{{{depth}}}"
            page.insert(0, nodes.raw("", command, format="latex"))


def fit_tables(app: Sphinx, tree: nodes.document, page: str) -> None:
    """LaTeX would let a wide table run off the page, unless its columns have given widths."""
    if app.builder.format != "latex":
        return
    for table in tree.findall(nodes.table):
        rows = [row.children for row in table.findall(nodes.row)]
        columns = zip(*rows, strict=True)
        for spec, cells in zip(table.findall(nodes.colspec), columns, strict=True):
            spec["colwidth"] = _width(list(cells))
        table["classes"].append("colwidths-given")
        if len(rows) > LONG_TABLE:
            table["classes"].append("longtable")


def add_link(app: Sphinx, page: str, template: str, context: dict, tree: object) -> None:
    if (app.srcdir / PDF).is_file():
        link = context["pathto"](f"downloads/{PDF.name}", 1)
        context["theme_extra_footer"] += f' · <a href="{link}">The book as a PDF</a>'


def copy_to_site(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html" and (app.srcdir / PDF).is_file():
        shutil.copy(app.srcdir / PDF, app.outdir / "downloads")


def setup(app: Sphinx) -> dict[str, bool]:
    # These come after the other extensions' work, on which they build.
    app.connect("config-inited", configure, priority=900)
    app.connect("html-page-context", add_link, priority=900)
    app.connect("build-finished", copy_to_site, priority=900)
    app.add_post_transform(ForPaper)
    app.connect("doctree-resolved", fit_tables)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
