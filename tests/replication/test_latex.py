import string

import pandas as pd
import pytest

from replication import latex
from replication.labels import label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x} 5% a_b", r"\textbackslash{}input\{x\} 5\% a\_b"),
        ("$x$ & *y*", r"\$x\$ \& {*}y{*}"),
        ("<b>é</b>", r"$<$b$>$\'{e}$<$/b$>$"),
    ],
)
def test_the_readers_text_stays_text(text, expected):
    assert latex.from_markdown(label(text)) == expected


def test_our_own_markup_is_translated():
    assert latex.from_markdown(r"**1** ± 2 $\gamma$") == r"\textbf{1} $\pm$ 2 $\gamma$"


def test_any_label_compiles_alone_and_inside_a_paper(tmp_path, pdflatex):
    names = [*string.punctuation, "[1]", "naïve λ 表 😀", *latex.CHARACTERS]
    table = pd.DataFrame({"Method": map(label, names), "Score": "1 ± 2"})
    (tmp_path / "table.tex").write_text(latex.tabular(table), encoding="ascii")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}"
    (tmp_path / "paper.tex").write_text(paper + r"\typeout{goes on}\end{document}")
    assert "Output written" in pdflatex(tmp_path / "table.tex")
    assert "goes on" in pdflatex(tmp_path / "paper.tex")
