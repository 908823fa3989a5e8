"""One or several files, or a frame, as batches that can be read again and again."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypedDict, TypeVar, Unpack

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import sniffing, totals
from rosenblatt.files.reading.batches import DataBatch, TableBatch, run_ahead
from rosenblatt.files.reading.delimited_text import DelimitedReader
from rosenblatt.files.reading.frames import memory_table, parquet_table
from rosenblatt.files.reading.layout import Layout, column_names, find_column, match_columns
from rosenblatt.files.reading.libsvm import LibsvmReader
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.stray_words import StrayWords
from rosenblatt.files.reading.streams import File, find_files
from rosenblatt.files.reading.table_reader import NoRows, Selection, TableReader, WordsAmongNumbers
from rosenblatt.phrases import shown

T = TypeVar("T")
ColumnKey = str | int


class _Choices(TypedDict, total=False):
    like: Layout | None
    need_label: bool
    columns: Sequence[str] | None
    as_text: Iterable[ColumnKey]
    as_number: Iterable[ColumnKey]
    ignore: Iterable[ColumnKey]
    as_typed: bool


@contextmanager
def open_data(
    data: object,
    options: ReadOptions | None = None,
    label: ColumnKey | None = None,
    **choices: Unpack[_Choices],
) -> Iterator["Source"]:
    """Open a path, a list of paths, a frame or a `Source`'s files. See it for `choices`."""
    with ExitStack() as cleanup:
        yield Source(data, options or ReadOptions(), cleanup, label, **choices)


class Source:
    """Labelled rows, read in batches.

    `like` is the layout of the training data, when this is data to test or predict on; then only
    the features in `columns` are needed, and the label only if `need_label`. Otherwise `as_text`,
    `as_number` and `ignore` override what is inferred. With `as_typed`, numbers stay text, and
    may be fractions.
    """

    def __init__(
        self,
        data: object,
        options: ReadOptions,
        cleanup: ExitStack,
        label: ColumnKey | None = None,
        *,
        like: Layout | None = None,
        need_label: bool = True,
        columns: Sequence[str] | None = None,
        as_text: Iterable[ColumnKey] = (),
        as_number: Iterable[ColumnKey] = (),
        ignore: Iterable[ColumnKey] = (),
        as_typed: bool = False,
    ):
        if like is not None:
            options = replace(options, missing=(*like.missing, *options.missing))
        self._options, self._cleanup, self._like = options, cleanup, like
        self._need_label, self._columns, self._as_typed = need_label, columns, as_typed
        paths = [data] if isinstance(data, str | os.PathLike) else data
        self._files: list[File] = []
        if isinstance(paths, list | tuple) and all(isinstance(p, str | os.PathLike) for p in paths):
            self._files = find_files(paths, cleanup)
        if isinstance(data, Source):  # Standard input can't be read twice, so share its copy.
            self._files = [replace(file, notes={}) for file in data._files]
        listing = bool(self._files)
        self.paths = [file.path for file in self._files]
        # Jobs that write in parts often leave an empty one.
        self._files = [file for file in self._files if file.path.stat().st_size] or self._files
        self._sizes = [file.path.stat().st_size for file in self._files]
        self._first = self._open(self._files[0], like) if listing else memory_table(data, options)
        if listing and like is None and _starts_with(self._first, label) and options.header is None:
            self._first = self._open(self._files[0], like, header=True)
        self.size = sum(self._sizes)
        more = len(self._files) - 1
        self.name = self._first.name + (f" and {more} more file{'s' * (more > 1)}" * (more > 0))
        self.description = self._first.description
        self._unsettled: set[str] = set()  # Columns whose kind is only a guess so far.
        self.has_label = True
        if isinstance(self._first, LibsvmReader):
            if like is None and (str(label) not in ("None", "1") or any((as_text, ignore))):
                raise InputError(
                    f"{self.name} is in LIBSVM format, where the label comes first on each line "
                    "and there are no columns to choose."
                )
            self.layout = like or Layout(sparse=True)
        elif like is None:
            self.layout = self._infer(self._first, label, as_text, as_number, ignore)
        else:
            self.layout = like if label is None else self._relabel(like, self._first, label)
        self._check_kind(self._first)
        if isinstance(self._first, TableReader):
            self.has_label = self._select(self._first).label is not None

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the files were read, so far."""
        return [note for file in self._files for note in list(file.notes.values())]

    @property
    def label_is_text(self) -> bool:
        """Whether a frame from Python holds its labels as strings, whatever they look like."""
        if self._files or not isinstance(self._first, TableReader):
            return False
        return self._select(self._first).positions.get(self.layout.label) in self._first.sample

    def column(self, wanted: ColumnKey) -> str:
        """The name of the column with this name, or at this position from 1."""
        return find_column(wanted, self.layout.names, self._first.name)

    def scan(self, consume: Callable[[Iterator[DataBatch]], T]) -> T:
        """Return `consume(batches)`, starting it again if a guess about a column proves wrong."""
        try:
            return consume(self.batches())
        except WordsAmongNumbers as error:
            if not set(error.columns) <= self._unsettled:
                raise
        self._settle()
        return consume(self.batches())

    def batches(self) -> Iterator[DataBatch]:
        """One pass over all the rows: SparseBatch for LIBSVM, and otherwise TableBatch."""
        doubtful = self._unsettled - set(self.layout.numeric)
        strays = StrayWords(name for name in self.layout.features if name in doubtful)
        empty, previous = True, None
        for batch in self._run(self._tasks()):
            if isinstance(batch, TableBatch):
                strays.add(batch, self._spelling)
                if previous and previous.file != batch.file:
                    self._refuse_totals(previous)
                previous = replace(batch, frame=batch.frame.clone())
            elif self._like is None and batch.indices.size and batch.indices.min() == 0:
                self.layout = replace(self.layout, first_index=0)
            empty = False
            yield batch
        if empty:
            header = " below its header" if getattr(self._first, "header", None) else ""
            raise NoRows(f"{self.name} has no rows{header}.")
        if previous:
            self._refuse_totals(previous)
        strays.refuse_strays()
        self._unsettled = set()
        if self._like is None and self._files:
            self.layout = replace(self.layout, encoding=self._files[0].encoding or "")

    @property
    def _spelling(self) -> Spelling:
        assert isinstance(self._first, TableReader)
        return self._first.spelling

    def _table_batches(self) -> Iterator[TableBatch]:
        return (batch for batch in self._run(self._tasks()) if isinstance(batch, TableBatch))

    def _refuse_totals(self, last: TableBatch) -> None:
        if totals.is_called_a_total(last):  # This is rare, so adding up may take another pass.
            totals.refuse_totals(last, self._table_batches())

    def _run(self, tasks: Iterator[Callable[[], T | None]]) -> Generator[T, None, None]:
        with closing(run_ahead(tasks)) as results:
            self._cleanup.callback(_stop, results)  # Threads stop before their files are removed.
            yield from filter(None, results)

    def _tasks(self) -> Iterator[Callable[[], DataBatch]]:
        def placed(task: Callable[[], DataBatch], before: int, size: int) -> DataBatch:
            batch = task()
            if self.size:
                batch.progress = (before + batch.progress * size) / self.size
            return batch

        before = 0
        for at, size in enumerate(self._sizes or [0]):
            part = self._open(self._files[at], self.layout) if at else self._first
            self._check_kind(part)
            tasks: Iterator[Callable[[], DataBatch]]
            if isinstance(part, TableReader):
                tasks = self._select(part).tasks(part)
            else:
                tasks = part.tasks(self._as_typed)
            yield from (partial(placed, task, before, size) for task in tasks)
            before += size

    def _open(
        self, file: File, like: Layout | None, header: bool = False
    ) -> TableReader | LibsvmReader:
        options = replace(self._options, header=True) if header else self._options
        file.encoding = file.encoding or options.encoding
        if like and like.encoding and not like.encoding.startswith("utf"):
            file.likely_encoding = str(ReadOptions(encoding=like.encoding).encoding)
        kind = options.format or sniffing.binary_format(file)
        if kind == "parquet":
            return parquet_table(file.name, file.unpacked(self._cleanup), options)
        if kind == "xlsx":
            from rosenblatt.files.reading.workbooks import SheetReader

            return SheetReader(file, file.unpacked(self._cleanup), options, like)
        sample = file.sample(options.skip_rows or 0)
        if kind is None and options.separator is None:
            sparse = like.sparse if like else file.name.endswith((".svm", ".libsvm"))
            kind = sniffing.text_format(sample, file.name, "libsvm" if sparse else "csv")
        if kind == "libsvm":
            return LibsvmReader(file, options.skip_rows or 0)
        table = DelimitedReader(file, sample, options, like)
        table.spelling = replace(table.spelling, fractions=self._as_typed)
        return table

    def _check_kind(self, part: TableReader | LibsvmReader) -> None:
        if isinstance(part, LibsvmReader) != self.layout.sparse:
            expected = "in LIBSVM format" if self.layout.sparse else "a table"
            raise InputError(
                f"{part.name} is {part.description}, but the training data is {expected}."
            )

    def _infer(
        self,
        table: TableReader,
        label: ColumnKey | None,
        as_text: Iterable[ColumnKey],
        as_number: Iterable[ColumnKey],
        ignore: Iterable[ColumnKey],
    ) -> Layout:
        names = column_names(table.header, table.width)
        if len(names) < 2:
            raise InputError(
                f"{table.name} has {'only one column' if names else 'no columns'}, and a label "
                "and a feature are needed. If it has more, name their --separator."
            )
        text, numbers, ignored = (
            {find_column(column, names, table.name) for column in chosen or ()}
            for chosen in (as_text, as_number, ignore)
        )
        if both := text & numbers:
            raise InputError(f"The column {shown(min(both))} can't be both numbers and text.")
        if label is None:
            label = next((name for name in reversed(names) if name not in ignored), names[-1])
        label = find_column(label, names, table.name)
        features = tuple(name for name in names if name != label and name not in ignored)
        guessed = {names[at]: unit for at, unit in table.guess_numeric().items()}
        numeric = [n for n in features if n in numbers or (n in guessed and n not in text)]
        self._unsettled = set(features) - text - numbers - {names[at] for at in table.categorical}
        return Layout(
            names=names,
            label=label,
            features=features,
            numeric=tuple(numeric),
            units=tuple(guessed.get(name, "") for name in numeric),
            missing=self._options.missing,
            header=table.header is not None,
            separator=table.separator,
            decimal=table.spelling.decimal or "",
        )

    def _relabel(self, like: Layout, table: TableReader, label: ColumnKey) -> Layout:
        """The training layout, for a file that keeps its label under another name or position."""
        names = column_names(table.header, table.width)
        if label == like.label:
            return like
        label = find_column(label, names, table.name)
        if like.header and table.header is not None:
            if label in (like.features if self._columns is None else self._columns):
                raise InputError(f"The column {shown(label)} is a feature, so not the label.")
            return replace(like, label=label, names=(*like.features, label))
        order = [name for name in like.names if name != like.label]
        order.insert(names.index(label), like.label)
        return replace(like, names=tuple(order))

    def _select(self, table: TableReader) -> Selection:
        layout = self.layout
        features = list(layout.features if self._columns is None else self._columns)
        wanted = [*features, layout.label] if self._need_label else features
        positions = match_columns(layout, wanted, table.header, table.width, table.name)
        units = dict(zip(layout.numeric, layout.units, strict=True))
        return Selection(
            positions,
            features,
            layout.label if layout.label in positions else None,
            {name: units[name] for name in features if name in units},
            self._as_typed,
        )

    def _settle(self) -> None:
        """Find every column of numbers that also holds words, and make it text or refuse it."""
        mixed: set[str] = set()

        def noting(task: Callable[[], DataBatch]) -> None:
            try:
                task()
            except WordsAmongNumbers as error:
                if not set(error.columns) <= self._unsettled:
                    raise
                mixed.update(error.columns)

        list(self._run(partial(noting, task) for task in self._tasks()))
        units = dict(zip(self.layout.numeric, self.layout.units, strict=True))
        strays = StrayWords(name for name in units if name in mixed)
        units = {name: unit for name, unit in units.items() if name not in mixed}
        self.layout = replace(self.layout, numeric=tuple(units), units=tuple(units.values()))
        for batch in self._table_batches():
            strays.add(batch, self._spelling)
        strays.refuse_strays()
        self._unsettled -= mixed


def _starts_with(table: TableReader | LibsvmReader, label: ColumnKey | None) -> bool:
    """Whether the label's name is in what was taken for a first row of data."""
    if not isinstance(table, TableReader) or table.header is not None or str(label).isdecimal():
        return False
    return any(cells[0] == label and label not in cells[1:] for cells in table.sample.values())


def _stop(results: Generator[object, None, None]) -> None:
    with suppress(ValueError):  # Another thread is reading from it.
        results.close()
