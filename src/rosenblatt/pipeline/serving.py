"""Answering for one row, and learning from one, with nothing between the caller and the kernels."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np

from rosenblatt.engine.lone_row import LoneRow
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError
from rosenblatt.features.arrivals import with_arrivals
from rosenblatt.features.block import Block
from rosenblatt.features.cells import Texts
from rosenblatt.features.chain import Features
from rosenblatt.features.encoder import UNSEEN, Encoder
from rosenblatt.features.row_writer import RowWriter, TextClassifier
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.files.records import RecordReader, records_in
from rosenblatt.labels.classes import NO_LABEL, Targets
from rosenblatt.labels.spelling import spelling_of
from rosenblatt.labels.written import classes_among
from rosenblatt.pipeline.continuing import learn
from rosenblatt.pipeline.matrix_model import MatrixModel
from rosenblatt.pipeline.settings import Settings

_ROWS_A_BLOCK = 1 << 12


class Server:
    """Serves a model as it was when this was made, and as this teaches it. Hold the model's lock.

    Whatever is unusual goes the way of a batch of one row.
    """

    def __init__(self, model: MatrixModel) -> None:
        features = model.growing_features
        assert model.layout is not None
        self._reader = RecordReader(model.layout, features.encoder)
        self.labels = model.classes.labels.tolist()
        self._is_layer = model.learner.layer
        self._most = Settings().most_features(len(self.labels))
        self._writer = None if features.encoder.libsvm else RowWriter(features)
        self._stream = None if "predictor" in vars(model) else model.stream
        self._predictor = None if self._stream else _plain_predictor(model)
        self._row: LoneRow | None = None
        self._texts = None
        if self._writer and self._predictor and self._reader.is_lone_text and not self._is_layer:
            self._texts = TextClassifier(self._writer, self._predictor)

    def label(self, model: MatrixModel, row: Any) -> Any:
        if type(row) is str and self._texts:
            code = self._texts.classify(self._reader.text(row))
            if code >= 0:
                return self.labels[code]
        if self._is_layer:
            return dict(zip(self.labels, (self.scores(model, row)[0] > 0).tolist(), strict=True))
        if lone := self._scored(row, False):
            return self.labels[lone.answer.item()]
        return self.labels[model.answer(self.matrix(model, row)[0])[0]]

    def scores(self, model: MatrixModel, row: Any) -> np.ndarray:
        """As for a batch of this one row. The next call may overwrite them."""
        if type(row) is str and (texts := self._texts):
            code = texts.classify(self._reader.text(row), texts.scores)
            if code >= 0:
                return texts.scores
        if lone := self._scored(row, True):
            return lone.scores
        return model.answer(self.matrix(model, row)[0], True)

    def matrix(self, model: MatrixModel, row: Any) -> tuple[Matrix, list[Texts]]:
        """The row as the engine takes it, and its texts."""
        features = model.growing_features
        block, texts = _encoded(self._reader, features.encoder, row)
        return features.matrix(block), texts

    def _written(self, writer: RowWriter, row: Any, w: np.ndarray) -> LoneRow:
        writer.write(self._reader.read(row))
        if not self._row or self._row.rows is not writer.rows:
            self._row = LoneRow(writer.rows, writer.longest, w, self._is_layer)
        return self._row

    def _scored(self, row: Any, as_scores: bool) -> LoneRow | None:
        if self._writer and (stream := self._stream):
            lone = self._written(self._writer, row, stream.learner.state.w)
            return lone if lone.score(*stream.publish_row(lone)[0], as_scores) else None
        if self._writer and (predictor := self._predictor):
            lone = self._written(self._writer, row, predictor.coef)
            return lone if lone.score(predictor.coef, predictor.intercept, as_scores) else None
        return None

    def learn(self, model: MatrixModel, row: Any, label: Any) -> None:
        classes = model.classes
        is_set = classes.multilabel and not isinstance(label, str)
        spelling = ",".join(map(spelling_of, _labels_in(label))) if is_set else spelling_of(label)
        if (code := classes.find(spelling)) == NO_LABEL and not classes.multilabel:
            raise InputError(f"learn_one needs a label, but got {label!r}.")
        if code >= 0 and not classes.multilabel and self._learn_quickly(model, row, code):
            return
        model.stop_serving()
        known = model.growing_features
        encoder = deepcopy(known.encoder)
        block, _ = _encoded(self._reader, encoder, row, learn=True)
        features = with_arrivals(known, encoder, block.entries, self._most)
        classes = classes_among({spelling: 1}, allow_sets=classes.multilabel, earlier=classes)
        learn(
            model, features, features.matrix(block), Targets(classes, classes.targets([spelling]))
        )

    def _learn_quickly(self, model: MatrixModel, row: Any, code: int) -> bool:
        """Returns False, having learned nothing, if the row needs more than a few new words."""
        stream, writer = self._stream, self._writer
        if not (stream and writer and stream.learner.watch is not None) or "predictor" in vars(
            model
        ):
            return False
        lone, features = self._written(writer, row, stream.learner.state.w), writer.features
        if writer.lacks_columns:
            if writer.is_dense or self._has_new_category(features, row):
                return False
            entries = writer.entries
            entries = (
                entries.where(entries.ids != UNSEEN) if features.encoder.categoricals else entries
            )
            grown = with_arrivals(features, features.encoder, entries, self._most)
            if grown is not features:
                if not stream.learner.has_room_for(grown.width):
                    return False
                stream.learner.widen(grown.width)
                model.features = grown
                writer.follow(grown)
                writer.write(self._reader.read(row))
        return stream.feed_row(lone, code)

    def _has_new_category(self, features: Features, row: Any) -> bool:
        encoder, sparing = features.encoder, features.step(Vocabulary).sparing
        ids = (
            encoder.category_ids(self._reader.read(row).categories) if encoder.categoricals else ()
        )
        pairs = zip(encoder.categoricals, ids, strict=True)
        return any(id_ == UNSEEN and name not in sparing for name, id_ in pairs)


def record_matrices(
    model: MatrixModel, data: Any, missing: Iterable[str]
) -> Iterator[Matrix] | None:
    """The engine's rows for a table in memory, read without Polars. None for any other data."""
    features = model.features
    if not (model.layout and isinstance(features, Features)) or model.layout.sparse:
        return None
    if (rows := records_in(data)) is None:
        return None
    reader = RecordReader(model.layout, features.encoder, [*missing])
    blocks = (_encoded(reader, features.encoder, row)[0] for row in rows)
    parts = iter(lambda: list(islice(blocks, _ROWS_A_BLOCK)), [])
    return (features.matrix(Block.joined(part)) for part in parts)


def _encoded(
    reader: RecordReader, encoder: Encoder, row: Any, learn: bool = False
) -> tuple[Block, list[Texts]]:
    if encoder.libsvm:
        return encoder.encode_sparse(reader.read_indexed(row)), []
    cells = reader.read(row).as_cells()
    return encoder.encode(cells, learn=learn), [*cells.texts]


def _plain_predictor(model: MatrixModel) -> LinearPredictor | None:
    """The model's, if the kernels can take its arrays as they are."""
    if not isinstance(predictor := model.predictor, LinearPredictor):
        return None
    w, bias, features = predictor.coef, predictor.intercept, model.growing_features
    is_dense = not (features.association or features.step(Vocabulary).width)
    is_laid_out = w.flags.c_contiguous if is_dense else w.flags.f_contiguous
    return predictor if is_laid_out and w.dtype == bias.dtype == np.float32 else None


def _labels_in(labels: Any) -> list[Any]:
    """From a list of those that are on, or a dictionary of Booleans such as `predict_one` gives."""
    if not isinstance(labels, Iterable):
        return [labels]
    return [label for label in labels if not isinstance(labels, dict) or labels[label]]
