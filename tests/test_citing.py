"""What others may have cited must stay where it is."""

import json
import re
from pathlib import Path

import yaml

from lsmachines import __version__
from replication import paths

KEPT = json.loads(Path(__file__).with_name("theorem_labels.json").read_text(encoding="utf-8"))
RESULT = re.compile(r"\{prf:(?!proof|ref)\w+\}(.*)\n(?::label: (\S+))?")


def results():
    """The page, the label and the name of every theorem, lemma, definition and algorithm."""
    for path in paths.NOTEBOOKS.glob("*/*.ipynb"):
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            for name, label in RESULT.findall("".join(cell["source"])):
                yield path.stem, label, name.strip()


def test_every_result_keeps_its_label_and_its_page():
    kept = [(page, label) for page, labels in KEPT.items() for label in labels]
    assert sorted((page, label) for page, label, _ in results()) == sorted(kept)


def test_the_index_lists_every_result_with_its_name_and_its_origin():
    index = (paths.ROOT / "book" / "results.md").read_text(encoding="utf-8")
    row = r"^\| \{prf:ref\}`(\S+)` \| (.+) \| (?:Ours|Corrected|The paper's).* \| `\1` \|$"
    listed = re.findall(row, index, re.MULTILINE)
    assert sorted(listed) == sorted((label, name) for _, label, name in results())


def test_the_bibtex_entry_agrees_with_the_citation_file():
    cff = yaml.safe_load((paths.ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    page = (paths.ROOT / "book" / "citing.md").read_text(encoding="utf-8")
    entry = dict(re.findall(r"^  (\w+) += \{(.*)\},$", page.replace("VERSION", __version__), re.M))
    authors = [
        f"{{{each['name']}}}" if "name" in each else "{family-names}, {given-names}".format(**each)
        for each in cff["authors"]
    ]
    assert entry["author"] == " and ".join(authors)
    for key in ("title", "version", "license", "doi", "url"):
        assert entry.get(key) == cff.get(key), key
