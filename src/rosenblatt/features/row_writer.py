"""One record through a model's features in a few microseconds, into arrays that are reused."""

from itertools import accumulate
from typing import Any

import numpy as np

from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.one_row import RECIPE, RowRoom, classify_text, write_row
from rosenblatt.compiled.row_operations import Dense, Sparse
from rosenblatt.compiled.unit_firing import Readings, fire, new_tile
from rosenblatt.compiled.unit_rows import Associated
from rosenblatt.engine.predictors import NO_SCORES, LinearPredictor
from rosenblatt.features.block import Entries
from rosenblatt.features.cells import Record
from rosenblatt.features.chain import Features
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.vocabulary import Vocabulary

_write_row, _fire, _classify_text = shortcut(write_row), shortcut(fire), shortcut(classify_text)
_NO_SCORES = NO_SCORES[np.dtype(np.float32)]
_TEXT_BYTES = 1 << 12


class RowWriter:
    """`write` leaves in `rows` what `features.matrix` would give. For one thread at a time."""

    def __init__(self, features: Features) -> None:
        encoder, scaling = features.encoder, features.step(Scaling)
        vocabulary, self.features = features.step(Vocabulary), features
        shape = scaling.width, len(encoder.texts), encoder.ngrams, encoder.text_bits, scaling.bends
        self.recipe = np.array([(*shape, vocabulary.text_length)], RECIPE)
        narrowing = np.array([encoder.origins, encoder.factors])
        self._terms = self.recipe, narrowing, np.array(scaling.terms, order="C")
        self.lookup = vocabulary.lookup
        self.is_dense = not (vocabulary.width or features.association)
        self._make_room(_TEXT_BYTES)

    def follow(self, features: Features) -> None:
        """Take on features that have gained columns, and had entries already."""
        self.features, self.lookup = features, features.step(Vocabulary).lookup

    def _make_room(self, text_bytes: int) -> None:
        encoder, association = self.features.encoder, self.features.association
        self._text_bytes = text_bytes
        self.longest = len(encoder.columns) + text_bytes * (encoder.ngrams + 1) * bool(
            encoder.texts
        )
        numbers = np.empty((2, len(encoder.numbers)), np.float32)
        ids, values = (np.empty((2, self.longest), kind) for kind in (np.int32, np.float32))
        self._room = RowRoom(numbers, ids, values, np.zeros((2, 2), np.int32))
        linear = values[1], ids[1], self._room.starts[1]
        self._firing: tuple[Any, ...] = ()
        self.rows: Dense | Sparse | Associated = Sparse(*linear)
        if association:
            fired = np.empty((1, len(association.layer.columns)), np.uint8)
            self.rows = Associated(*linear, fired, np.array([association.layer.strength], "f4"))
            wiring, width, *tests = association.layer.circuit
            readings, words = Readings(numbers[:1], *linear), fired.view(np.uint32)
            self._firing = readings, wiring, *tests, 0, 1, words, *new_tile(width)
        elif self.is_dense:
            self.rows = Dense(numbers[1:])

    def write(self, record: Record) -> None:
        numbers, categories, texts = record
        ends, text = accumulate(map(len, texts[:-1])), b"".join(texts)
        cells = [*numbers, *ends, *self.features.encoder.category_ids(categories)]
        if len(text) > self._text_bytes:
            self._make_room(2 * len(text))
        _write_row(None, text, np.array(cells, np.float64), *self._terms, self.lookup, self._room)
        if self._firing:
            _fire(None, *self._firing)

    @property
    def entries(self) -> Entries:
        """The row as the encoder gave it."""
        _, ids, values, starts = self._room
        return Entries(starts[0], ids[0, : starts[0, 1]], values[0, : starts[0, 1]])

    @property
    def lacks_columns(self) -> bool:
        """Whether the steps left out any of the entries."""
        numbers, _, _, starts = self._room
        return starts.item(3) < starts.item(1) + numbers.shape[1]


class TextClassifier:
    """Writes and scores a row that is one text, in a single call of a kernel."""

    def __init__(self, writer: RowWriter, predictor: LinearPredictor) -> None:
        self._terms = writer.recipe, writer.lookup, predictor.coef, predictor.intercept
        self._key = predictor.coef.flags.c_contiguous
        self.scores = np.empty((1, len(predictor.intercept)), np.float32)

    def classify(self, text: bytes, scores: np.ndarray = _NO_SCORES) -> int:
        """The class number, unless it is to fill `scores`. Negative if a score isn't finite."""
        return _classify_text(self._key, text, *self._terms, scores)
