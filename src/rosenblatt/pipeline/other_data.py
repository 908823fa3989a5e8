"""Noticing that a column of new rows isn't what the model was trained on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import polars as pl

from rosenblatt.features.block import Block, Entries, scattered
from rosenblatt.features.chain import Features
from rosenblatt.features.encoder import UNSEEN
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.files.plain_cells import categories_of, without_words
from rosenblatt.files.reading import Batch, TableBatch
from rosenblatt.phrases import listed, shown

B = TypeVar("B", bound=Batch)

_FEWEST_ROWS, _ROWS_A_BATCH, _MOST_BATCHES = 5, 200, 16
_MOST_NOTES = 5
_FAR, _SQUEEZED, _OFF_CENTRE = 2.5, 0.02, 0.3  # In training's standard deviations.
_BY_CHANCE = 1e-3


class ColumnWatch:
    """Judges all the rows together, since one batch of a sorted file can look strange."""

    def __init__(self, features: Features, report: dict[str, Any]) -> None:
        self._features, self._encoder, self._report = features, features.encoder, report
        self._rows, self._batches, self._step = 0, 0, 1
        self._empty: Counter[str] = Counter()
        self._samples: list[pl.DataFrame] = []

    def over(self, batches: Iterable[B]) -> Iterator[B]:
        for batch in batches:
            if isinstance(batch, TableBatch) and len(batch) + self._rows >= _FEWEST_ROWS:
                self._add(without_words(batch.frame, self._encoder.missing))
            yield batch

    def _add(self, frame: pl.DataFrame) -> None:
        self._rows += len(frame)
        self._empty.update({cells.name: n for cells in frame if (n := cells.null_count())})
        if self._batches % self._step == 0:
            self._samples.append(frame.filter(scattered(len(frame), _ROWS_A_BATCH)))
        if len(self._samples) > _MOST_BATCHES:
            self._samples, self._step = self._samples[::2], 2 * self._step
        self._batches += 1

    def notes(self, file: str) -> list[str]:
        if not self._samples:
            return []
        sample = pl.concat(self._samples)
        described = {column["name"]: column for column in self._report.get("columns", ())}
        found = [
            *self._empty_columns(described),
            *self._other_units(sample),
            *self._other_categories(sample, described),
        ]
        return [f"{file}, column {shown(name)}: {text}" for name, text in found[:_MOST_NOTES]]

    def _empty_columns(self, described: dict[str, Any]) -> Iterator[tuple[str, str]]:
        for name in (name for name, count in self._empty.items() if count == self._rows):
            column = described.get(name, {})
            share = column.get("missing", column.get("empty", 0)) / self._report.get("rows", 1)
            if share < 0.9 and share**self._rows < _BY_CHANCE:
                yield name, "every cell is empty, unlike in training, so the answers may be wrong."

    def _other_units(self, sample: pl.DataFrame) -> Iterator[tuple[str, str]]:
        """Such as thousands where training had units, or columns without a header out of order."""
        encoder, scaling = self._encoder, self._features.step(Scaling)
        places = [at for at, column in enumerate(encoder.numbers) if column.role == "number"]
        if not places:
            return
        given = np.full((len(sample), scaling.width), np.nan)
        given[:, places] = sample[[encoder.numbers[at].name for at in places]].to_numpy()
        with np.errstate(over="ignore"):
            narrow = ((given - encoder.origins) * encoder.factors).astype(np.float32)
        is_outside, is_present = scaling.are_outliers(narrow), given == given
        z = scaling.transform(Block(narrow, Entries.none(len(narrow)))).numbers
        present = is_present.sum(axis=0)
        is_aside = np.maximum((z > _OFF_CENTRE).sum(0), (z < -_OFF_CENTRE).sum(0)) > 0.8 * present
        for at in np.flatnonzero(is_aside & (present >= _FEWEST_ROWS)).tolist():
            values, scaled = given[is_present[:, at], at], z[is_present[:, at], at]
            low, middle, high = np.quantile(scaled, [0.1, 0.5, 0.9])
            # Rows that were picked for one value of a flag or a grade are far, but in its unit.
            is_squeezed = high - low < _SQUEEZED and len(set(np.quantile(values, [0.25, 0.75]))) > 1
            is_odd = abs(middle) > _FAR or is_squeezed
            if is_outside[:, at].sum() > present[at] / 2 or (is_odd and len(set(values)) > 3):
                column = encoder.numbers[at]
                yield (
                    column.name,
                    (
                        f"most values are far from those in training, near {np.median(values):.4g} "
                        f"where those were near {scaling.usual_value(at):.4g}, so the answers may "
                        "be wrong. Is the unit the same?"
                    ),
                )

    def _other_categories(
        self, sample: pl.DataFrame, described: dict[str, Any]
    ) -> Iterator[tuple[str, str]]:
        encoder, sparing = self._encoder, self._features.step(Vocabulary).sparing
        for name in encoder.categoricals:
            is_varied = (
                described.get(name, {}).get("categories", 0) > self._report.get("rows", 0) / 4
            )
            if is_varied or name in sparing or (cells := sample[name]).count() < _FEWEST_ROWS:
                continue
            new = list(filter(None, categories_of(cells).spellings))
            if all(encoder.category_id(name, text, learn=False) == UNSEEN for text in new):
                known = [value for column, value in encoder.categories if column == name and value]
                yield (
                    name,
                    (
                        f"training saw none of its values, {listed(new, 4)}, so the answers may be "
                        f"wrong. It had {listed(known, 4)}."
                    ),
                )
