"""Paragraphs and tables as plain text, Markdown, LaTeX, HTML and CSV. Users' text stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from rosenblatt.exact.decimals import format_brief, format_exact
from rosenblatt.phrases import printable
from rosenblatt.safe_output import FORMULA_START, PLAIN_NUMBER
from rosenblatt.text_table import aligned, text_width
from rosenblatt.textbook.notation import Writer

Cell = Fraction | int | str | None


class Grid(NamedTuple):
    header: list[str]
    rows: Iterable[Sequence[Cell]]


Block = str | Grid

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "…": r"\ldots{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}  # Each changes what precedes.
    | {"η": r"$\eta$", "θ": r"$\theta$", "α": r"$\alpha$", "γ": r"$\gamma$", "ŵ": r"$\hat{w}$"}
    | {"−": "$-$", "·": r"$\cdot$", "≈": r"$\approx$", "≤": r"$\le$", "²": "$^2$"}
)
_LATEX_PAGE = 40  # A `tabular` with more rows would run off the page.


def cell_text(cell: Cell, write: Writer = format_exact) -> str:
    if isinstance(cell, Fraction):
        return write(cell)
    return "" if cell is None else printable(cell) if isinstance(cell, str) else str(cell)


def as_text(blocks: Iterable[Block], write: Writer = format_exact) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(printable(block))
            continue
        header, *rows = aligned(
            [[cell_text(cell, write) for cell in row] for row in [block.header, *block.rows]]
        )
        rule = ["─" * text_width(name) for name in header]
        parts += ["", *("  ".join(row).rstrip() for row in [header, rule, *rows]), ""]
    return re.sub("\n{3,}", "\n\n", "\n".join(parts)).strip("\n") + "\n"


def as_markdown(blocks: Iterable[Block]) -> str:
    def write(cell: Cell) -> str:
        text = cell_text(cell)
        return re.sub(r"[\\`*_\[\]<>|&~$#!@]", r"\\\g<0>", text) if isinstance(cell, str) else text

    parts = []
    for block in filter(None, blocks):
        if isinstance(block, str):
            parts.append(write(block))
            continue
        header, *rows = aligned([list(map(write, row)) for row in [block.header, *block.rows]])
        rule = ["-" * max(text_width(name) - 1, 1) + ":" for name in header]
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))
    return "\n\n".join(parts) + "\n"


def as_latex(blocks: Iterable[Block]) -> str:
    parts = []
    for block in filter(None, blocks):
        if isinstance(block, str):
            parts.append(_latex(block))
            continue
        header, *rows = (" & ".join(map(_latex, r)) + r" \\" for r in [block.header, *block.rows])
        long = len(rows) > _LATEX_PAGE
        kind = "longtable" if long else "tabular"
        lines = [r"% Needs \usepackage{longtable}"] * long
        lines += [rf"\begin{{{kind}}}{{{'r' * len(block.header)}}}", r"\hline", header, r"\hline"]
        lines += [*[r"\endhead"] * long, *rows, r"\hline", rf"\end{{{kind}}}"]
        parts.append("\n".join(lines))
    return "\n\n\\medskip\n".join(parts) + "\n"


def _latex(cell: Cell) -> str:
    text = cell_text(cell)
    if cell is None or isinstance(cell, str):
        if symbol := re.fullmatch(r"([wα])([0-9]+)|[bywα]", text):
            letter = text[0].replace("α", r"\alpha")
            return f"${letter}_{{{symbol[2]}}}$" if symbol[2] else f"${letter}$"
        return text.translate(_LATEX)
    return "$" + re.sub(r"e\+?(-?[0-9]+)", r" \\times 10^{\1}", text) + "$"


def as_html(blocks: Iterable[Block]) -> str:
    def line(row: Sequence[Cell], tag: str) -> str:
        texts = (html.escape(cell_text(cell, format_brief)) for cell in row)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    parts = []
    for block in filter(None, blocks):
        if isinstance(block, str):
            parts.append(f"<p>{html.escape(printable(block))}</p>")
        else:
            head, body = line(block.header, "th"), "\n".join(line(row, "td") for row in block.rows)
            parts.append(f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>")
    # These classes stop notebooks from reading a pair of dollar signs as maths.
    return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"


def as_csv(grid: Grid) -> str:
    def write(cell: Cell) -> str:
        risky = isinstance(cell, str) and re.search(FORMULA_START, cell)
        return "'" * bool(risky and not re.search(PLAIN_NUMBER, str(cell))) + cell_text(cell)

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(write, grid.header))
    writer.writerows(map(write, row) for row in grid.rows)
    return buffer.getvalue()
