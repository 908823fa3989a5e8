"""Telling a corpus from a table, and which of its columns hold the tokens and the tags."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import PurePath
from typing import NamedTuple

from rosenblatt.errors import InputError
from rosenblatt.phrases import count, listed, shown
from rosenblatt.sequences.spans import Scheme

CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
Label = str | int | None

_SUFFIXES = {".conll", ".conllu", ".conllx", ".conllup", ".iob", ".iob2", ".bio", ".bioes", ".bmes"}
_NAMES = "# global.columns = "
_NOTE = re.compile(r"# (id |[\w. ]+=)|-DOCSTART-")
ROW_ID = re.compile(r"\d+([-.]\d+)?")
_GAP = re.compile(r"[ \t]+")


class TagColumn(NamedTuple):
    """Where a model's training file had its tags."""

    name: str
    place: int
    width: int


@dataclass(frozen=True)
class CorpusLayout:
    """A token a line, with a blank line after each sentence."""

    names: tuple[str, ...]
    separator: str
    is_numbered: bool
    usual_label: int | None

    @property
    def word(self) -> int:
        return int(self.is_numbered)

    @property
    def is_conllu(self) -> bool:
        return self.names[0] == "ID"

    def cells(self, line: str) -> list[str]:
        cells = line.split(self.separator)
        return cells if len(cells) == len(self.names) and cells[-1] else _loosely_split(line)

    def is_note(self, line: str, is_first: bool) -> bool:
        """Whether a line that starts with # or - is a comment. A token can start so too."""
        if _NOTE.match(line) or (self.is_numbered and line[0] == "#"):
            return True
        return is_first and line[0] == "#" and len(self.cells(line)) != len(self.names)

    def tag_column(self, label: Label, trained: TagColumn | None, file: str) -> TagColumn | None:
        """The column that is asked for, or else the one used in training, or the likeliest."""
        place, width = self.usual_label, len(self.names)
        if label is not None:
            places = {str(k + 1): k for k in range(width)} | dict(
                zip(self.names, range(width), strict=True)
            )
            if (place := places.get(str(label).upper())) is None:
                known = listed(self.names, write=str) if self.is_conllu else count(width, "column")
                raise InputError(f"{file} has no column {shown(label)}: it has {known}.")
            if place <= self.word and (place == self.word or self.is_numbered):
                raise InputError(f"Column {label} of {file} holds the tokens or their numbers.")
        elif trained and self.is_conllu and trained.name in self.names:
            place = self.names.index(trained.name)
        elif trained and trained.width == width and self.word != trained.place < width:
            place = trained.place
        return None if place is None else TagColumn(self.names[place], place, width)


def find_layout(sample: str) -> CorpusLayout | None:
    """How these first lines are laid out, if most have the same number of cells."""
    if not (rows := first_rows(sample)):
        return None
    separator = "\t" if 2 * sum("\t" in row for row in rows) > len(rows) else " "
    table = [
        row.rstrip(" \t").split("\t") if separator == "\t" else _loosely_split(row) for row in rows
    ]
    widths = Counter(map(len, table))
    width = len(table[0]) if 2 * widths[len(table[0])] >= len(rows) else widths.most_common(1)[0][0]
    if 2 * widths[width] < len(rows):
        return None
    columns = list(zip(*(cells for cells in table if len(cells) == width), strict=True))
    firsts = [_loosely_split(sentence[0])[0] for sentence in _sentences(sample)]
    is_numbered = (
        width > 1
        and _mostly([bool(ROW_ID.fullmatch(cell)) for cell in columns[0]])
        and _mostly([re.split("[-.]", cell)[0] in ("0", "1") for cell in firsts])
    )
    names = tuple(str(number + 1) for number in range(width))
    if is_numbered and sample.startswith(_NAMES):
        given = tuple(sample.partition("\n")[0].removeprefix(_NAMES).upper().split())
        names = given if len(given) == width and given[:2] == CONLLU[:2] else names
    elif is_numbered and width == len(CONLLU):
        names = CONLLU
    others = range(is_numbered + 1, width)
    spans = [k for k in others if Scheme.of(list(set(columns[k]))) or set(columns[k]) == {"O"}]
    usual = names.index("UPOS") if "UPOS" in names else max(spans or others, default=None)
    return CorpusLayout(names, separator, is_numbered, usual)


def has_corpus_suffix(name: str) -> bool:
    return not _SUFFIXES.isdisjoint(PurePath(name.lower()).suffixes[-2:])


def first_rows(sample: str) -> list[str]:
    return list(chain.from_iterable(_sentences(sample)))


def is_tabbed(sample: str) -> bool:
    return _mostly(["\t" in row and " " not in row for row in first_rows(sample)])


def is_corpus(sample: str, needs_tags: bool = False) -> bool:
    """Whether these lines are sentences in columns, and not prose or a table with blank lines."""
    if (layout := find_layout(sample)) is None:
        return False
    sentences = [[layout.cells(row) for row in rows] for rows in _sentences(sample)]
    sentences = [[cells for cells in rows if len(cells) == len(layout.names)] for rows in sentences]
    rows = list(chain.from_iterable(sentences))
    words = [cells[layout.word] for cells in rows]
    if not _mostly([" " not in word and not re.fullmatch(r"[-+.,;\d]*\d", word) for word in words]):
        return False
    if layout.is_conllu and (len(sentences) > 1 or rows[0][5] == "_" or "=" in rows[0][5]):
        return True
    if len(sentences) < 2 or not len(sentences) < len(rows):
        return False
    if layout.usual_label is None:
        return not needs_tags
    tags = [[cells[layout.usual_label] for cells in rows] for rows in sentences]
    if layout.is_numbered or Scheme.of(list(set(chain.from_iterable(tags)))):
        return all("." not in cells[-1][1:-1] for cells in rows[:20])
    # A table's blank lines are few, or part its classes, and its columns hold measurements.
    has_decimals = any(re.fullmatch(r"-?\d*\.\d+", cell) for row in rows[:20] for cell in row[1:])
    varies = _mostly([len(set(own)) > 1 for own in tags if len(own) > 1])
    is_loose = any("," in word[1:] for word in words[:3])
    return (
        len(sentences) > 2
        and len(rows) < 100 * len(sentences)
        and varies
        and not (has_decimals or is_loose)
    )


def _sentences(sample: str) -> list[list[str]]:
    lines = (line for line in sample.split("\n") if not _NOTE.match(line))
    groups = groupby(lines, lambda line: bool(line.strip(" \t")))
    sentences = [list(rows) for is_filled, rows in groups if is_filled]
    for rows in sentences:
        while len(rows) > 1 and rows[0].startswith("#") and "\t" not in rows[0]:
            del rows[0]
    return sentences


def _loosely_split(line: str) -> list[str]:
    line = line.strip(" \t")
    return line.split("\t") if "\t" in line else _GAP.split(line)


def _mostly(facts: Sequence[bool]) -> bool:
    return 2 * sum(facts) > len(facts)
