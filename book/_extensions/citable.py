"""Give every page the version, every theorem a link to copy, and the papers' numbers a search."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms import SphinxTransform

from lsmachines import __version__

# The start of a heading, such as "Tables 1 and 2: errors".
NUMBERED = re.compile(r"(Table|Figure|Theorem|Proposition|Remark|Algorithm)s? (\d(?: and \d)?)\b")


def set_version(app: Sphinx, config: Config) -> None:
    config.version = __version__
    config.release = __version__


def add_footer(app: Sphinx, page: str, template: str, context: dict, tree: object) -> None:
    link = context["pathto"]("book/citing")
    context["theme_extra_footer"] = f'Version {__version__}. <a href="{link}">How to cite</a>'


def link_theorems(app: Sphinx, tree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    for box in tree.findall(nodes.Admonition):
        label = box.get("label")
        if label and "proof" in box["classes"]:
            hint = f"Link to this {box['realtype']}"
            link = f'<a class="permalink" href="#{label}" title="{hint}">Link</a>'
            box.next_node(nodes.title).append(nodes.raw("", link, format="html"))


class IndexNumbers(SphinxTransform):
    """Sphinx's search ignores digits, except in an entry of the index."""

    default_priority = 700  # before the index is collected

    def apply(self) -> None:
        for section in self.document.findall(nodes.section):
            found = NUMBERED.match(section[0].astext())
            if found:
                names = [f"{found[1]} {number}" for number in found[2].split(" and ")]
                entries = [("single", name, section["ids"][0], "main", None) for name in names]
                section.insert(1, addnodes.index(entries=entries))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", set_version)
    app.connect("html-page-context", add_footer)
    app.connect("doctree-resolved", link_theorems)
    app.add_transform(IndexNumbers)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
