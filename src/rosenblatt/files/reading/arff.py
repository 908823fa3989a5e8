"""Weka's ARFF: declarations of the columns, and then rows that are nearly CSV."""

import re
from collections.abc import Iterator
from contextlib import closing

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.delimited_text import DelimitedRows
from rosenblatt.files.reading.headers import Top
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.streams import File
from rosenblatt.files.reading.table_reader import check_width
from rosenblatt.phrases import shown

_QUOTED = rb"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_WORD = rb"""%s|[^\s,{}'"][^\s,{}]*+""" % _QUOTED
_ATTRIBUTE = re.compile(rb"(?i)\s*@attribute\s+(%s)\s*(\{\s*(%s)?|[a-z]+)" % (_WORD, _WORD))
_NOT_CSV = re.compile(rb"(?<![^,\s{])(?:%s|\?(?![^,\s}])|%%.*)" % _QUOTED)
_SPARSE_ROW = re.compile(rb"^[ \t]*\{(.*)\}[ \t]*$", re.MULTILINE)
_SPARSE_CELL = re.compile(rb'([0-9]{1,9})[ \t]+((?:"[^"]*+")++|[^,]*+)')


class ArffReader(DelimitedRows):
    def __init__(self, file: File, options: ReadOptions):
        super().__init__(file, ",", None, Spelling(".", options.missing), every_row=False)
        names, self._defaults, words = list[str](), list[bytes](), set[int]()
        for number, line in self._declarations(options.skip_rows or 0):
            self.skip = number
            if attribute := _ATTRIBUTE.match(line):
                name, kind, first_value = attribute.groups()
                if kind.lower() == b"relational":
                    raise InputError(f"{self.name}, line {number}: nested rows can't be read.")
                if kind.lower() not in (b"numeric", b"real", b"integer"):
                    words.add(len(names))
                # A sparse row leaves out zeros, and the first value of each set of categories.
                self._defaults.append(_as_csv(first_value or b"0" * (len(names) not in words)))
                names.append(_unquoted(name).decode())
                check_width(len(names), self.name)
            elif line.strip().lower().startswith(b"@attribute"):
                text = shown(line.decode(), 60)
                raise InputError(f"{self.name}, line {number}: {text} needs a name and a type.")
        if not names:
            raise InputError(f"{self.name} declares no @attribute before its @data.")
        self.adopt(Top(names, len(names), [], []))
        self.description, self.categorical = "ARFF", frozenset(words)
        if (first := file.sample(self.skip).strip()) and not re.search(rb"[,{]", first):
            self.separator = " "

    def _declarations(self, skip: int) -> Iterator[tuple[int, bytes]]:
        """The numbered lines, up to and with `@data`."""
        with closing(self.file.blocks(skip, limits.SAMPLE_BYTES)) as blocks:
            for block in blocks:
                for number, line in enumerate(block.text.split(b"\n")[:-1], block.first_line):
                    yield number, line
                    if line.strip().lower().startswith(b"@data"):
                        return
        raise InputError(f"{self.name} is ARFF, but has no @data line.")

    def block_bytes(self) -> int:
        return limits.BLOCK_BYTES // (1 + self.width // 100)  # A sparse row grows to full width.

    def rewritten(self, text: bytes) -> bytes:
        text = _as_csv(text)
        return _SPARSE_ROW.sub(self._dense, text) if b"{" in text else text

    def _dense(self, row: re.Match[bytes]) -> bytes:
        cells = list(self._defaults)
        for index, value in _SPARSE_CELL.findall(row[1]):
            if int(index) >= len(cells):
                return row[0] + b"," * len(cells) + b"?"  # To be refused, with its line.
            cells[int(index)] = value
        return b",".join(cells)


def _as_csv(text: bytes) -> bytes:
    """With CSV's quotes, and without comments or the `?` of a missing value."""

    def rewrite(match: re.Match[bytes]) -> bytes:
        if match[0].startswith(b"%"):
            return b""
        return b'""' if match[0] == b"?" else b'"%s"' % _unquoted(match[0]).replace(b'"', b'""')

    return _NOT_CSV.sub(rewrite, text) if any(mark in text for mark in b"'\"?%") else text


def _unquoted(word: bytes) -> bytes:
    if word[0] not in b"'\"":
        return word
    return re.sub(rb"\\([nrt])|\\(.)", lambda escape: escape[2] or b" ", word[1:-1])
