"""Telling a file's format and separator from its first lines."""

import re
from collections import Counter
from typing import NamedTuple

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.quoting import SampleRow, split_rows
from rosenblatt.files.reading.streams import File

NO_SEPARATOR = "\0"  # Text never holds one, so each line is a single cell.

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or pipe it in with zstdcat",
    b"\x93NUMPY": "a NumPy file. Load it in Python, or save it as CSV",
    b"ARROW1": "an Arrow file. Save it as Parquet or CSV",
    b"%PDF-": "a PDF. Save the table as CSV",
}
_OTHER_TEXT = {
    "JSON": rb'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*\[)',
    "HTML or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "a Git LFS pointer": rb"version https://git-lfs",
    "ARFF": rb"(?i)(?:%.*+\n|\s)*+@relation\s",
}
_PAIR = re.compile(rb"(qid|[+-]?[0-9]+):[^:;]*")
_NUMBER = re.compile(r"[+-]?(?:[0-9]*+[.,])?[0-9]++\.?([eE][+-]?[0-9]+)?")


def binary_format(file: File) -> str | None:
    with file.open() as (content, _):
        start = content.read(8)
    for signature, advice in _UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"{file.name} is {advice}.")
    return None if start[:4] == b"PAR1" and start[4:5] >= b" " else _SIGNATURES.get(start[:4])


def text_format(sample: bytes, name: str, expected: str) -> str:
    """ "libsvm" or "csv". Lines with a label and nothing else could be either: `expected`."""
    for kind, pattern in _OTHER_TEXT.items():
        if re.match(pattern, sample):
            raise InputError(f"{name} is {kind}, not delimited text, LIBSVM, Parquet or xlsx.")
    pairs = others = 0
    for line in sample.split(b"\n", limits.SAMPLE_ROWS)[: limits.SAMPLE_ROWS]:
        tokens = line.partition(b"#")[0].split(None, 20)[:20]
        if tokens and b":" not in tokens[0]:
            label = tokens.pop(0)
            others += not re.fullmatch(rb"[+-]?[\w.]+|[0-9,]+", label) or (
                b"," in label and not tokens
            )
        matches = sum(bool(_PAIR.fullmatch(token)) for token in tokens)
        pairs, others = pairs + matches, others + len(tokens) - matches
    if not pairs and not others:
        return expected
    return "libsvm" if pairs > others or (pairs and expected == "libsvm") else "csv"


class CutSample(NamedTuple):
    """A sample cut into cells at one separator."""

    separator: str
    rows: list[SampleRow]
    width: int  # The commonest number of cells.
    fitting: int  # How many rows have it.

    def number_share(self) -> float:
        cells = [cell for row in self.rows[-20:] for cell in row.cells[:50]]
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / len(cells)


def split_sample(sample: bytes, options: ReadOptions) -> CutSample:
    """The sample's rows, cut at the separator that explains them best."""
    if options.separator:
        return split_at(sample, options.separator, options)
    if hint := re.match(rb'"?sep=([,;|\t:])"?\n', sample):  # Excel's way to say it.
        return split_at(sample, hint[1].decode(), options)
    marks = [mark for mark in "\t;,|" if mark.encode() in sample]
    marks += " " * (b" " in sample)
    splits = [split for mark in marks if (split := split_at(sample, mark, options)).width > 1]
    if not splits:
        return split_at(sample, NO_SEPARATOR, options)
    best = max(split.fitting / len(split.rows) for split in splits)
    good = [split for split in splits if split.fitting / len(split.rows) >= 0.6 * best]
    spaces = good.pop() if good[-1].separator == " " else None
    if not good:
        return spaces or splits[0]
    chosen = max(
        good,
        key=lambda split: (
            split.fitting / len(split.rows),
            split.separator == "\t",
            split.number_share(),
        ),
    )
    # Spaces also fall inside cells, so they win only by revealing a table of numbers.
    if spaces and spaces.fitting >= chosen.fitting - 1 and _reveals_numbers(spaces, chosen):
        return spaces
    return chosen


def _reveals_numbers(spaces: CutSample, other: CutSample) -> bool:
    cells = other.rows[len(other.rows) * 2 // 3].cells
    joined = any(sum(bool(_NUMBER.fullmatch(part)) for part in cell.split()) > 1 for cell in cells)
    cells = spaces.rows[len(spaces.rows) * 2 // 3].cells
    words = [cell for cell in cells if not _NUMBER.fullmatch(cell)]
    if any(other.separator in word for word in words):
        return False
    plainly = (joined and len(words) <= 1) or (
        spaces.fitting > other.fitting and other.separator == ","
    )
    return plainly and spaces.number_share() > other.number_share()


def split_at(sample: bytes, separator: str, options: ReadOptions) -> CutSample:
    first_line = (options.skip_rows or 0) + 1
    # Tab-separated text often has bare quotes, which could pair up across rows.
    modes = [False, True] if separator == "\t" and options.quotes is None else [True]
    if options.quotes is False or b'"' not in sample:
        modes = [False]
    splits = []
    for quoted in modes:
        rows = split_rows(sample, separator, quoted, first_line)
        data = [row for row in rows if not row.cells[0].startswith("#")] or rows
        widths = Counter(len(row.cells) for row in reversed(data))
        width, fitting = max(
            widths.items(), key=lambda item: (item[1], item[0] > 1), default=(0, 0)
        )
        splits.append(CutSample(separator, rows, width, fitting))
    return max(splits, key=lambda split: split.fitting / max(len(split.rows), 1))
