"""Tidy how MyST-NB shows a cell that has several outputs."""

from docutils import nodes
from sphinx.application import Sphinx


def is_printed(node: nodes.Node | None) -> bool:
    return isinstance(node, nodes.literal_block) and "stream" in node["classes"]


def join_chunks(app: Sphinx, tree: nodes.document) -> None:
    """Printed text arrives in chunks that may end in mid-word, and should be one block.

    MyST-NB's own `nb_merge_streams` puts a line break after every chunk.
    """
    for chunk in list(tree.findall(nodes.literal_block)):
        before = chunk.previous_sibling()
        if is_printed(chunk) and is_printed(before):
            # Sphinx highlights a block only if its text equals its source.
            before.rawsource += chunk.rawsource
            before[:] = [nodes.Text(before.rawsource)]
            chunk.parent.remove(chunk)


def caption_only_pictures(app: Sphinx, tree: nodes.document) -> None:
    """MyST-NB gives a cell's caption to each of its outputs, even to a table or a sentence."""
    for figure in list(tree.findall(nodes.figure)):
        if figure.next_node(nodes.image) is None:
            content = [child for child in figure if not isinstance(child, nodes.caption)]
            figure.parent.replace(figure, content)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", join_chunks)
    app.connect("doctree-read", caption_only_pictures, priority=100)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
