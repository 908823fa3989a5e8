"""One or several files, or a frame, as batches that can be read again and again."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypedDict, TypeVar, Unpack

from rosenblatt.errors import InputError
from rosenblatt.files.paths import partition_values
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import totals
from rosenblatt.files.reading.batches import DataBatch, TableBatch, run_ahead
from rosenblatt.files.reading.file_formats import Reader, open_reader
from rosenblatt.files.reading.frames import MemoryReader
from rosenblatt.files.reading.inference import infer_layout
from rosenblatt.files.reading.layout import (
    ColumnKey,
    LabelKeys,
    Layout,
    column_names,
    find_column,
    label_keys,
)
from rosenblatt.files.reading.libsvm import LibsvmReader
from rosenblatt.files.reading.matching import locate, match_columns, relabelled
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.one_hot_labels import OneHotWatch
from rosenblatt.files.reading.selection import Selection
from rosenblatt.files.reading.stray_words import StrayWords
from rosenblatt.files.reading.streams import File, find_files
from rosenblatt.files.reading.table_reader import NoRows, TableReader, WordsAmongNumbers
from rosenblatt.forking import require_polars
from rosenblatt.phrases import listed, shown

T = TypeVar("T")


class _Choices(TypedDict, total=False):
    like: Layout | None
    need_label: bool
    columns: Sequence[str] | None
    as_text: Sequence[ColumnKey]
    as_number: Sequence[ColumnKey]
    ignore: Sequence[ColumnKey]
    as_typed: bool


@contextmanager
def open_data(
    data: object,
    options: ReadOptions | None = None,
    label: LabelKeys = None,
    **choices: Unpack[_Choices],
) -> Iterator["Source"]:
    """Open a path, a list of paths, a frame or a `Source`'s files. See it for `choices`."""
    with ExitStack() as cleanup:
        yield Source(data, options or ReadOptions(), cleanup, label, **choices)


class Source:
    """Labelled rows, read in batches.

    `like` is the layout of the training data, when this is data to test or predict on; then only
    the features in `columns` are needed, and the label only if `need_label`: without it, even
    an empty row is kept, to get its prediction. Otherwise `as_text`, `as_number` and `ignore`
    override what is inferred. With `as_typed`, numbers stay text, and may be fractions.
    """

    def __init__(
        self,
        data: object,
        options: ReadOptions,
        cleanup: ExitStack,
        label: LabelKeys = None,
        *,
        like: Layout | None = None,
        need_label: bool = True,
        columns: Sequence[str] | None = None,
        as_text: Sequence[ColumnKey] = (),
        as_number: Sequence[ColumnKey] = (),
        ignore: Sequence[ColumnKey] = (),
        as_typed: bool = False,
    ):
        require_polars()
        labels = label_keys(label)
        if like is not None:
            options = replace(options, missing=(*like.missing, *options.missing))
        self._options, self._cleanup, self._like = options, cleanup, like
        self._need_label, self._columns, self._as_typed = need_label, columns, as_typed
        self._chosen = [*as_text, *as_number]
        self._copied: Sequence[ColumnKey] = ()
        self._weight: ColumnKey | None = None
        paths = [data] if isinstance(data, str | os.PathLike) else data
        self._files: list[File] = []
        if isinstance(paths, list | tuple) and all(isinstance(p, str | os.PathLike) for p in paths):
            self._files = find_files(paths, cleanup)
        if isinstance(data, File):
            self._files = [data]
        if isinstance(data, Source):  # Standard input can't be read twice, so share its copy.
            self._files = [replace(file, notes={}) for file in data._files]
        listing = bool(self._files)
        self.paths = [file.path for file in self._files]
        # Jobs that write in parts often leave an empty one.
        self._files = [file for file in self._files if file.path.stat().st_size] or self._files
        self._sizes = [file.path.stat().st_size for file in self._files]
        self._first: Reader = (
            self._open(self._files[0], like) if listing else MemoryReader(data, options)
        )
        is_undecided = listing and like is None and options.header is None
        if is_undecided and labels and _starts_with(self._first, labels[0]):
            self._first = self._open(self._files[0], like, header=True)
        self.size = sum(self._sizes)
        more = len(self._files) - 1
        self.name = self._first.name + (f" and {more} more file{'s' * (more > 1)}" * (more > 0))
        self.description = self._first.description
        self._unsettled: set[str] = set()  # Columns whose kind is only a guess so far.
        self.has_label = True
        if isinstance(self._first, LibsvmReader):
            if like is None and ([*map(str, labels)] not in ([], ["1"]) or any((as_text, ignore))):
                raise InputError(
                    f"{self.name} is in LIBSVM format, where the label comes first on each line "
                    "and there are no columns to choose."
                )
            self.layout = like or Layout(sparse=True, first_index=int(options.first_index != 0))
        elif like is None:
            self.layout, self._unsettled = infer_layout(
                self._first,
                labels,
                as_text,
                as_number,
                ignore,
                need_label=need_label,
                exact=as_typed,
            )
            self._note_unread_folders()
        else:
            used = like.features if columns is None else columns
            if like.vectors and _is_flat(self._first, like, used):
                like = like.flattened()
            self.layout = relabelled(like, self._first, labels, used)
        self._check_kind(self._first)
        if isinstance(self._first, TableReader):
            self.has_label = bool(self._select(self._first).labels)

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the files were read, so far."""
        topics = [file.notes for file in self._files]
        if isinstance(self._first, MemoryReader):
            topics.append(self._first.notes)
        return [note for notes in topics for note in list(notes.values())]

    @property
    def label_is_text(self) -> bool:
        """Whether the labels are strings whatever they look like: in a frame, or columns' names."""
        if not isinstance(self._first, MemoryReader) or self.layout.layer:
            return bool(self.layout.layer)
        return self._select(self._first).positions.get(self.layout.label) in self._first.strings

    def column(self, wanted: ColumnKey) -> str:
        """The name of the column with this name, or at this position from 1."""
        return find_column(wanted, self.layout.names, self._first.name)

    def copy_columns(self, columns: Sequence[ColumnKey]) -> None:
        """Have each batch carry these columns too, whether or not training had them."""
        self._copied = columns
        if columns:
            self._select(self._table("to keep"))

    @property
    def unlabelled_columns(self) -> list[str]:
        """All of one table's but the label. Several files are only sure to share the features."""
        if not isinstance(table := self._first, TableReader):
            return []
        chosen = self._select(table)
        if len(self._files) > 1:
            return self.layout.columns_of(chosen.features)
        labels = {chosen.positions[name] for name in chosen.labels}
        names = column_names(table.header, table.width)
        return [name for at, name in enumerate(names) if at not in labels]

    def weigh_by(self, column: ColumnKey | None) -> None:
        """Have each batch carry its rows' weights, from this column if one is named."""
        self._weight = column
        if column is not None:
            chosen = self._select(self._table("of weights"))
            if chosen.weight and chosen.weight[1] in map(chosen.positions.get, chosen.labels):
                raise InputError(
                    f"The column {shown(chosen.weight[0])} is the label, not a weight."
                )

    def _table(self, purpose: str) -> TableReader:
        if not isinstance(self._first, TableReader):
            raise InputError(f"{self.name} is in LIBSVM format, which has no column {purpose}.")
        return self._first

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
        is_training = self._like is None and self._need_label
        chosen = map(self.column, self._chosen) if is_training else self.layout.features
        one_hot = OneHotWatch(self.layout, chosen)
        empty, previous = True, None
        for batch in self._run(self._tasks()):
            if isinstance(batch, TableBatch):
                strays.add(batch, self._spelling)
                one_hot.add(batch)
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
        one_hot.refuse(self.name)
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

    def _open(self, file: File, like: Layout | None, header: bool = False) -> Reader:
        options = replace(self._options, header=True) if header else self._options
        file.encoding = file.encoding or options.encoding
        if like and like.encoding and not like.encoding.startswith("utf"):
            file.likely_encoding = str(ReadOptions(encoding=like.encoding).encoding)
        if like and self._columns is not None and not like.sparse:
            used = set(self._columns)
            numeric = tuple(name for name in like.numeric if name in used)
            like = replace(like, features=tuple(self._columns), numeric=numeric)
        every_row = self._like is not None and not self._need_label
        reader = open_reader(file, options, like, every_row, self._cleanup)
        if isinstance(reader, TableReader):
            reader.spelling = replace(
                reader.spelling, fractions=self._as_typed and bool(reader.separator)
            )
        return reader

    def _note_unread_folders(self) -> None:
        pairs = {pair for file in self._files for pair in partition_values(file.name).items()}
        keys = Counter(key for key, _ in pairs if key not in self.layout.names)
        if unread := sorted(key for key, values in keys.items() if values > 1):
            self._files[0].notes["folders"] = (
                f"{self.name}: the folders' names hold {listed(unread)}, which only a table in "
                "Parquet gets as a column."
            )

    def _check_kind(self, part: Reader) -> None:
        if isinstance(part, LibsvmReader) != self.layout.sparse:
            expected = "in LIBSVM format" if self.layout.sparse else "a table"
            raise InputError(
                f"{part.name} is {part.description}, but the training data is {expected}."
            )

    def _select(self, table: TableReader) -> Selection:
        layout = self.layout
        features = list(layout.features if self._columns is None else self._columns)
        columns = layout.columns_of(features)
        positions = match_columns(layout, columns + [*layout.labels] * self._need_label, table)
        units = dict(zip(layout.numeric, layout.units, strict=True))
        vectors = {
            name: places for name, places in layout.vector_features().items() if name in columns
        }
        return Selection(
            positions,
            features,
            layout,
            {name: units[name] for name in columns if name in units},
            vectors,
            self._as_typed,
            dict(locate(key, positions, table) for key in self._copied),
            None if self._weight is None else locate(self._weight, positions, table),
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


def _starts_with(table: Reader, label: ColumnKey) -> bool:
    """Whether the label's name is in what was taken for a first row of data."""
    if not isinstance(table, TableReader) or table.header is not None or str(label).isdecimal():
        return False
    return any(cells[0] == label and label not in cells[1:] for cells in table.sample.values())


def _is_flat(table: TableReader, like: Layout, used: Sequence[str]) -> bool:
    """Whether a table gives the training data's vectors a column for each place."""
    is_named = not set(like.vectors).isdisjoint(table.header or ())
    has_lists = any(map(table.vector_length, range(table.width)))
    return table.width >= len(used) and not (is_named or has_lists)


def _stop(results: Generator[object, None, None]) -> None:
    with suppress(ValueError):  # Another thread is reading from it.
        results.close()
