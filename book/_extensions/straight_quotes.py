"""Keep the quotes in the API reference straight, so that a copied "value" is valid Python."""

from sphinx.addnodes import desc_content
from sphinx.application import Sphinx


def keep_quotes(app: Sphinx, domain: str, kind: str, content: desc_content) -> None:
    content["support_smartquotes"] = False


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("object-description-transform", keep_quotes)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
