"""A table of Markdown cells as a booktabs table, in ASCII that pdflatex compiles."""

import unicodedata

import pandas as pd
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

# \section is undefined until a document class is loaded, so the file compiles alone or by \input.
OPENING = r"""% Compile this file alone, or \input it in a document that uses the booktabs package.
\ifdefined\section\else\documentclass{article}\usepackage{booktabs}\begin{document}
\def\tableEnd{\end{document}}\fi"""
CLOSING = r"\csname tableEnd\endcsname"

MARKUP = {"strong_open": r"\textbf{", "em_open": r"\emph{", "strong_close": "}", "em_close": "}"}
CHARACTERS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # these could join what comes before
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": "$<$", ">": "$>$", "|": "$|$", '"': r"\texttt{\char34}",
    "\u00a0": "~", "\u2060": "", "–": "--", "—": "---", "−": "$-$", "±": r"$\pm$", "×": r"$\times$",
    "÷": r"$\div$", "≥": r"$\geq$", "≤": r"$\leq$", "†": r"$\dagger$", "²": "$^2$", "’": "'",
    "ℓ": r"$\ell$", "½": r"$\frac{1}{2}$", "▲": r"$\bigtriangleup$", "▼": r"$\bigtriangledown$",
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}",
}  # fmt: skip
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
CHARACTERS |= {chr(ord("α") + i): f"$\\{name}$" for i, name in enumerate(GREEK.split())} | {
    "ο": "o"
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True)
)

_markdown = MarkdownIt().use(dollarmath_plugin)


def tabular(table: pd.DataFrame) -> str:
    header, *rows = (
        " & ".join(map(from_markdown, cells)) + r" \\"
        for cells in (table.columns, *table.to_numpy())
    )
    begin = rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}"
    lines = [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([OPENING, *lines, CLOSING, ""])


def from_markdown(cell: object) -> str:
    parts = []
    for token in _markdown.parseInline(str(cell))[0].children or []:
        if token.type == "math_inline":
            parts.append(f"${token.content}$")
        elif token.type != "html_inline":
            parts.append(MARKUP.get(token.type) or escape(token.content))
    return "".join(parts)


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    # Two hyphens would become a dash.
    return "-{}-".join("".join(map(_character, part)) for part in text.split("--"))


def _character(character: str) -> str:
    """One that pdflatex's fonts lack is written as its code point."""
    if character in CHARACTERS or character.isascii():
        return CHARACTERS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        return rf"\{ACCENTS[accents[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"
