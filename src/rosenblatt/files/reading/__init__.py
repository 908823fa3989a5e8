"""Reading tables, LIBSVM files and data frames, in batches."""

from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.batches import Batch, SparseBatch, TableBatch
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.source import Source, open_data

__all__ = [
    "Batch",
    "Layout",
    "ReadOptions",
    "Source",
    "SparseBatch",
    "TableBatch",
    "open_data",
]
