"""Reading tables, LIBSVM files and data frames, in batches or whole."""

from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.batches import Batch, SparseBatch, TableBatch
from rosenblatt.files.reading.labelled import LabelledData, read_labelled
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.source import Source, open_data

__all__ = [
    "Batch",
    "LabelledData",
    "Layout",
    "ReadOptions",
    "Source",
    "SparseBatch",
    "TableBatch",
    "open_data",
    "read_labelled",
]
