"""JSON Lines: one object on each line, whose keys are the columns."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.streams import NEWLINE, File, LineBlock, count
from rosenblatt.files.reading.table_reader import BatchTask, TableReader, check_width, trimmed
from rosenblatt.phrases import shown

Record = dict[str, object]


class _Number(str):
    """A number, as it was typed."""


class JsonLinesReader(TableReader):
    """The columns are the keys in the first lines. Every value is read as text, like a CSV cell."""

    description = "JSON Lines"

    def __init__(self, file: File, sample: bytes, options: ReadOptions):
        self._file, self._skip = file, options.skip_rows or 0
        self.name, self.notes, self.spelling = file.name, file.notes, Spelling(".", options.missing)
        records = list(self._records(LineBlock(sample, self._skip + 1)).values())
        self._keys = list(dict.fromkeys(key for record in records for key in record))
        self.header, self.width = self._keys, len(self._keys)
        check_width(self.width, self.name)
        top = records[: limits.SAMPLE_ROWS]
        self.sample = {
            at: [(_text(record.get(key)) or "").strip() for record in top]
            for at, key in enumerate(self._keys)
        }
        if len(records) == 1 and all(isinstance(v, dict | list) for v in records[0].values()):
            raise InputError(f"{self.name} is JSON, but not JSON Lines. Write one object a row.")

    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        return (partial(self._parse, block, exact) for block in self._file.blocks(self._skip))

    def _parse(self, block: LineBlock, exact: bool) -> TableBatch:
        frame = None if exact else self._regular_rows(block.text)
        if frame is None:
            records = self._records(block)
            self._note_new_keys(records)
            cells = [[_text(record.get(key)) for record in records.values()] for key in self._keys]
            frame = pl.DataFrame(cells, self._schema(), orient="col")
            lines = np.array(list(records), np.int64)
        else:
            lines = np.arange(frame.height) + block.first_line
        frame.columns = [str(at) for at in range(self.width)]
        return TableBatch(
            file=self.name, lines=lines, frame=trimmed(frame), progress=block.progress
        )

    def _schema(self) -> pl.Schema:
        return pl.Schema(dict.fromkeys(self._keys, pl.String()))

    def _regular_rows(self, text: bytes) -> pl.DataFrame | None:
        """The rows by Polars, unless a line is blank, isn't strict JSON, or may have a new key."""
        try:
            frame = pl.read_ndjson(text, schema=self._schema()) if text.startswith(b"{") else None
        except pl.exceptions.PolarsError:
            return None
        if frame is None or frame.height != count(text, NEWLINE):
            return None
        keys, values = text.count(b'":'), sum(column.count() for column in frame)
        is_known = keys == values or keys == values + text.count(b'": null') + text.count(b'":null')
        return frame if is_known else None

    def _records(self, block: LineBlock) -> dict[int, Record]:
        """By line."""
        decode = json.JSONDecoder(parse_float=_Number, parse_int=_Number).decode
        records = {}
        for number, line in enumerate(block.text.decode().split("\n"), block.first_line):
            if line.strip():
                try:
                    records[number] = decode(line)
                    reason = None if isinstance(records[number], dict) else shown(line)
                except (json.JSONDecodeError, RecursionError) as error:
                    reason = getattr(error, "msg", "it is nested too deeply")
                if reason:
                    raise InputError(f"{self.name}, line {number} isn't a JSON object: {reason}.")
        return records

    def _note_new_keys(self, records: dict[int, Record]) -> None:
        known = set(self._keys)
        if line := next((line for line in records if not known.issuperset(records[line])), None):
            self.notes.setdefault(
                "keys",
                f"{self.name}: the key {shown(min(records[line].keys() - known))}, on line {line}, "
                "was left out, as the first lines lack it. Give it there, as null if need be.",
            )


def _text(value: object, depth: int = 0) -> str | None:
    """A value as Polars writes it, but with numbers as they were typed."""
    if isinstance(value, str):
        text = value.encode(errors="replace").decode()  # JSON can spell half of a character.
        return f'"{text}"' if depth and not isinstance(value, _Number) else text
    if isinstance(value, list) and depth < 20:
        return f"[{', '.join(_text(item, depth + 1) or 'null' for item in value)}]"
    if isinstance(value, dict) and depth < 20:
        pairs = (f"{_text(k, 1)}: {_text(v, depth + 1) or 'null'}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    return str(value).lower() if isinstance(value, bool | float) and value == value else None
