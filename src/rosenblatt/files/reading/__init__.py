"""Reading tables, LIBSVM files and data frames, in batches."""

from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.batches import Batch, DataBatch, SparseBatch, TableBatch
from rosenblatt.files.reading.layout import LabelKeys, Layout
from rosenblatt.files.reading.source import Source, open_data
from rosenblatt.files.reading.table_reader import NoRows, WordsAmongNumbers

__all__ = [
    "Batch",
    "DataBatch",
    "LabelKeys",
    "Layout",
    "NoRows",
    "ReadOptions",
    "Source",
    "SparseBatch",
    "TableBatch",
    "WordsAmongNumbers",
    "open_data",
]
