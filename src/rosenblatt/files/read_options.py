"""What a user can say about a file, in place of what the readers would infer."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from rosenblatt.errors import InputError

FORMATS = ("csv", "libsvm", "parquet", "xlsx", "jsonl", "arff", "numpy", "lines")
FULL_WIDTH_COMMA = "，"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. A field left as None is inferred from the content."""

    format: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    quotes: bool | None = None
    sheet: str | int | None = None
    missing: tuple[str, ...] = ()
    first_index: int | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.first_index not in (None, 0, 1):
            raise InputError(f"--first-index must be 0 or 1, not {self.first_index!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError("--skip-rows can't be negative.")
        if self.separator is not None:
            mark = {**SEPARATORS, "\\t": "\t"}.get(self.separator, self.separator)
            is_mark = len(mark) == 1 and (mark.isascii() or mark == FULL_WIDTH_COMMA)
            if not is_mark or mark.isalnum() or mark in '"\r\n\0':
                raise InputError(
                    f"--separator must be one punctuation mark or one of {', '.join(SEPARATORS)}, "
                    f"not {self.separator!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"There is no text encoding called {self.encoding!r}.") from None
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        words = [self.missing] if isinstance(self.missing, str) else self.missing or ()
        object.__setattr__(self, "missing", tuple(str(word).strip() for word in words))


@dataclass(frozen=True)
class ColumnChoices:
    """What columns hold, each given by its name or its position from 1. The rest is inferred."""

    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    ignore: Sequence[str] = ()
    day_first: bool | None = None
    exact_labels: bool = False
