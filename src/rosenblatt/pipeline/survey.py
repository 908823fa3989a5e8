"""The one pass that parses the training data, and all that is learned from it."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.features.encoder import Encoder, libsvm_entries, without_words
from rosenblatt.files.features.label_check import check_looks_like_classes, check_new_labels
from rosenblatt.files.features.labels import Classes, LabelTally
from rosenblatt.files.features.ngrams import TextSample
from rosenblatt.files.features.rows import Rows
from rosenblatt.files.features.statistics import Statistics
from rosenblatt.files.reading import Source
from rosenblatt.files.roles import Role, libsvm_columns, table_columns
from rosenblatt.pipeline.settings import Settings

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 500_000
_SAMPLE_BYTES = 16 << 20


class Survey:
    """Surveys of different files can be made apart, from copies of one encoder, and merged."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.statistics = Statistics(encoder)
        self.tally = LabelTally(encoder.missing)
        self.samples = {name: TextSample() for name in encoder.texts}

    def add(self, batch: Any) -> Rows:
        rows = Rows(*self.encoder.encode(batch, learn=True), self.tally.add(batch))
        self.statistics.add(rows)
        for name, sample in self.samples.items():
            sample.add(batch.frame[name])
        return rows

    def classes(
        self, source: Source, *, exact: bool, earlier: Classes | None, as_text: bool = False
    ) -> Classes:
        """The classes that the rows' labels name, together with any `earlier` ones."""
        if earlier and not exact:
            check_new_labels(earlier, self.tally, source.layout.label)
        libsvm = self.encoder.libsvm
        return Classes.found_in(
            self.tally, libsvm=libsvm, exact=exact, earlier=earlier, as_text=as_text
        )

    def merge(self, other: "Survey") -> None:
        category_ids = self.encoder.absorb(other.encoder)
        self.statistics.merge(other.statistics, self.encoder.text_end, category_ids)
        self.tally.merge(other.tally)
        for name, sample in self.samples.items():
            sample.add(other.samples[name].texts)


def plan_encoder(
    source: Source, batches: Iterator[Any], settings: Settings
) -> tuple[Encoder, Iterator[Any]]:
    """Decide on the columns from the first rows. Returns the batches too, with those put back."""
    missing = source.layout.missing
    if source.layout.sparse:
        start = [next(batches)]
        columns = libsvm_columns(libsvm_entries(start[0]))
        sample, labels = pl.DataFrame(), start[0].labels
        is_sets = labels.str.contains(",", literal=True).any()
    else:
        if not source.layout.features:
            raise InputError(f"{source.name} has no columns left to learn from.")
        start = _first_batches(batches)
        sample = without_words(pl.concat([batch.frame for batch in start]), missing)
        labels, is_sets = pl.concat([batch.labels for batch in start]), False
    if not (is_sets or settings.exact_labels):
        check_looks_like_classes(labels, source.layout.label, sample)
    if not source.layout.sparse:
        columns = table_columns(sample, _forced_roles(source, settings), settings.day_first)
    encoder = Encoder(columns, libsvm=source.layout.sparse, ngrams=settings.ngrams, missing=missing)
    return encoder, chain((start.pop(0) for _ in range(len(start))), batches)


def _first_batches(batches: Iterator[Any]) -> list[Any]:
    start, rows, size = [], 0, 0
    for batch in batches:
        start.append(batch)
        rows, size = rows + len(batch), size + batch.frame.estimated_size()
        many_cells = rows >= 1000 and rows * batch.frame.width >= _SAMPLE_CELLS
        if rows >= _SAMPLE_ROWS or many_cells or size >= _SAMPLE_BYTES:
            break
    return start


def _forced_roles(source: Source, settings: Settings) -> dict[str, Role]:
    chosen: dict[Role, Any] = {
        "number": settings.numeric,
        "category": settings.categorical,
        "text": settings.text,
    }
    roles: dict[str, Role] = {}
    for role, columns in chosen.items():
        for name in map(source.column, columns):
            if roles.setdefault(name, role) != role:
                raise InputError(f"The column {name!r} can't be both {roles[name]} and {role}.")
    return roles
