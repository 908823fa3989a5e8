"""The one pass that parses the training data."""

from typing import Self

import numpy as np

from rosenblatt.features.block import TAGS, Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.ngrams import TextSample
from rosenblatt.files.label_check import check_new_labels
from rosenblatt.files.label_tally import LabelTally
from rosenblatt.files.plain_cells import block_of, cells_of
from rosenblatt.files.reading import Batch, Layout, TableBatch
from rosenblatt.labels.classes import Classes
from rosenblatt.labels.written import classes_among


class FirstPass:
    """Passes over different files can be made apart, with copies of one encoder, and merged."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.rows = self.nbytes = 0
        self.tally = LabelTally(encoder.missing)
        self.samples = [TextSample() for _ in encoder.texts]

    def add(self, batch: Batch) -> Block:
        if isinstance(batch, TableBatch):
            cells = cells_of(batch, self.encoder)
            block = self.encoder.encode(cells, learn=True)
            for sample, texts in zip(self.samples, cells.texts, strict=True):
                sample.add(texts)
        else:
            block = block_of(batch, self.encoder)
        tags = np.empty(block.rows, TAGS)
        tags["label"], tags["group"] = self.tally.add(batch), self.encoder.groups(block)
        tags["serial"] = np.arange(self.rows, self.rows + block.rows)
        tags["weight"] = 1 if batch.weights is None else batch.weights
        block = block._replace(tags=tags)
        self.rows, self.nbytes = self.rows + block.rows, self.nbytes + block.nbytes
        return block

    def merge(self, other: Self) -> None:
        self.encoder.absorb(other.encoder)
        self.rows, self.nbytes = self.rows + other.rows, self.nbytes + other.nbytes
        self.tally.merge(other.tally)
        for sample, more in zip(self.samples, other.samples, strict=True):
            sample.add(more.texts)

    def classes(
        self, layout: Layout, *, exact: bool, earlier: Classes | None, as_text: bool = False
    ) -> Classes:
        """The classes that the label column names, together with any `earlier` ones."""
        counts, sets = self.tally.by_spelling(), layout.sparse or bool(layout.layer)
        if earlier and not exact:
            check_new_labels(earlier, counts, layout.label)
        return classes_among(counts, allow_sets=sets, exact=exact, earlier=earlier, as_text=as_text)
