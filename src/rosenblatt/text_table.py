"""Columns of text that line up in a terminal, Chinese included."""

from collections.abc import Iterable, Sequence

from rosenblatt.phrases import printable


def print_table(rows: Iterable[Sequence[object]], alignments: str) -> None:
    for row in aligned(rows, alignments):
        print("  ".join(row).rstrip())


def aligned(rows: Iterable[Sequence[object]], alignments: str = ">") -> list[list[str]]:
    """Each cell, padded to its column. `alignments` has a < or > a column; the last repeats."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
    sides = alignments.ljust(len(widths), alignments[-1])
    return [list(map(_padded, row, widths, sides)) for row in cells]


def text_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _padded(text: str, width: int, side: str) -> str:
    gap = " " * (width - text_width(text))
    return text + gap if side == "<" else gap + text
