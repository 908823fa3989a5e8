"""NumPy's .npy and .npz files, mapped into memory and never unpickled."""

import math
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.frames import FrameReader, refusing, to_series
from rosenblatt.files.reading.headers import USUAL_NAMES
from rosenblatt.files.reading.streams import File, spool
from rosenblatt.files.reading.table_reader import check_width
from rosenblatt.phrases import listed

_ADVICE = "Save one table: np.savez(file, X=X, y=y), or np.save of a matrix whose last column is y."


class NumpyReader(FrameReader):
    """The columns of one matrix, and then each vector that has a value for each of its rows."""

    def __init__(self, file: File, path: Path, options: ReadOptions, cleanup: ExitStack):
        with refusing(file.name, "a NumPy file"):
            arrays = _arrays(path, file.name, cleanup)
        if {"format", "indptr"} <= arrays.keys() or {"format", "row"} <= arrays.keys():
            raise InputError(
                f"{file.name} is a SciPy sparse matrix. Save it with its labels in LIBSVM format, "
                "with sklearn.datasets.dump_svmlight_file."
            )
        widths = {name: math.prod(array.shape[1:]) for name, array in arrays.items() if array.ndim}
        matrices = [name for name, width in widths.items() if width > 1]
        if len(matrices) > 1 or not widths:
            raise InputError(f"{file.name} holds the arrays {listed(arrays)}. {_ADVICE}")
        check_width(sum(widths.values()), file.name)
        height = max(len(arrays[name]) for name in matrices or widths)
        vectors = [name for name in widths if widths[name] == 1 and len(arrays[name]) == height]
        vectors.sort(key=lambda name: name.lower().removesuffix("s") in USUAL_NAMES)
        # Slices of a row, such as an image's pixels, are columns in their stored order.
        self._columns = [
            arrays[name][(slice(None), *at)]
            for name in matrices + vectors
            for at in np.ndindex(arrays[name].shape[1:])
        ]
        width = len(self._columns)
        header = [f"column {at + 1}" for at in range(width - len(vectors))] + vectors
        super().__init__(
            file.name, "a NumPy file", header if any(vectors) else None, width, height, options
        )
        self.notes = file.notes

    def fetch(self, columns: list[str], start: int, count: int) -> pl.DataFrame:
        rows = slice(start, start + count)
        return pl.DataFrame(
            {at: to_series(np.array(self._columns[int(at)][rows])) for at in columns}
        )


def _arrays(path: Path, name: str, cleanup: ExitStack) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        paths = {"": path} if file.read(1) == b"\x93" else {}
    if not paths:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                with archive.open(member) as content:
                    paths[member.removesuffix(".npy")] = spool(content, cleanup)
    arrays: dict[str, np.ndarray] = {}
    for key, stored in paths.items():
        with stored.open("rb") as file:
            if b"'|O'" in file.read(4096).partition(b"\n")[0]:
                raise InputError(
                    f"{name} holds Python objects, and loading those could run any code. "
                    "Convert them with astype(float) or astype(str) before saving."
                )
        array = np.load(stored, mmap_mode="r", allow_pickle=False)
        fields = array.dtype.names
        arrays |= {field: array[field] for field in fields} if fields else {key: array}
    return arrays
