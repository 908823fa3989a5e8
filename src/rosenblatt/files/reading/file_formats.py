"""Telling a file's format from its first bytes, and opening the reader for it."""

import re
import zipfile
from contextlib import ExitStack

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.arff import ArffReader
from rosenblatt.files.reading.compression import ZIP, archive_format
from rosenblatt.files.reading.delimited_text import DelimitedReader
from rosenblatt.files.reading.frames import refusing
from rosenblatt.files.reading.json_lines import JsonLinesReader
from rosenblatt.files.reading.labelled_lines import LabelledLinesReader, find_line_style
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.libsvm import LibsvmReader
from rosenblatt.files.reading.numpy_files import NumpyReader
from rosenblatt.files.reading.parquet import ParquetReader
from rosenblatt.files.reading.sniffing import split_sample
from rosenblatt.files.reading.streams import File
from rosenblatt.files.reading.table_reader import TableReader
from rosenblatt.files.reading.workbooks import SheetReader

Reader = TableReader | LibsvmReader

_AS_LIBSVM = "Write it as CSV, or as LIBSVM: a label, then index:value with whole indices"
_REFUSED_BINARY = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or pipe it in with zstdcat",
    b"ARROW1": "an Arrow file. Save it as Parquet or CSV",
    b"%PDF-": "a PDF. Save the table as CSV",
    b"\x89HDF": "an HDF5 file. Save the table as Parquet or CSV",
    **dict.fromkeys(
        (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"),
        "a MATLAB file. Save it as CSV with writematrix, or load it with scipy.io.loadmat",
    ),
}
_REFUSED_TEXT = {
    rb'\s*(\[\s*\{\s*"[^"\n]*"\s*:|\{\s*\n\s*"[^"\n]*"\s*:)': (
        "JSON, but not JSON Lines. Write one object a line, as `jq -c '.[]'` does"
    ),
    rb"\s*\[\s*\[": "JSON, or a list of lists. Save it as CSV, with a line for each row",
    rb"(?i)\s*<(!doctype|html|\?xml)": "HTML or XML. Save the table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
}
_VALUE = rb"[+-]?[0-9.]++(?:[eE][+-]?[0-9]++)?"
_REFUSED_LINES = {
    rb"(?:[-+0-9.:,]++ ++)++(?:'?[^\s|]++ *+)?\|(?:[^\s|]++ ++[^\s|].*| .*[^\s0-9]:%s\s*"
    rb"| ++(?:[^\s|:]++:%s\s*+)++)" % (_VALUE, _VALUE): f"in Vowpal Wabbit's format. {_AS_LIBSVM}",
    rb"%s(?:\s++[0-9]++:[0-9]++:%s){2,}\s*" % (_VALUE, _VALUE): f"in libffm's format. {_AS_LIBSVM}",
    rb"[^\s:,;]++(?: ++[^\s0-9:,;][^\s:,;]*+:%s)++\s*" % _VALUE: (
        f"like LIBSVM or Vowpal Wabbit's format, but with name:value pairs. {_AS_LIBSVM}"
    ),
}
_TEXT_SIGNATURES = {
    "jsonl": rb'(?:(?:#|//|```).*+|\s)*+\{\s*"(?:[^"\\\n]|\\.)*+"\s*:',
    "arff": rb"(?i)(?:%.*+\n|\s)*+@relation\s",
}
_PAIR = re.compile(rb"(qid|[+-]?[0-9]+):[^:;]*")


def open_reader(
    file: File, options: ReadOptions, like: Layout | None, every_row: bool, cleanup: ExitStack
) -> Reader:
    """With `every_row`, a row that is empty is kept, so that it gets a prediction too."""
    kind = options.format or _binary_format(file, cleanup)
    if kind == "parquet":
        return ParquetReader(file, file.unpacked(cleanup), options, like)
    if kind == "numpy":
        return NumpyReader(file, file.unpacked(cleanup), options, cleanup)
    if kind == "xlsx":
        return SheetReader(file, file.unpacked(cleanup), options, like, every_row)
    sample = file.sample(options.skip_rows or 0)
    if kind is None and options.separator is None:
        kind = _text_format(sample, file.name, like)
    if kind == "libsvm":
        return LibsvmReader(file, options.skip_rows or 0)
    if kind == "jsonl":
        return JsonLinesReader(file, sample, options)
    if kind == "arff":
        return ArffReader(file, options)
    cut = split_sample(sample, options)
    if style := find_line_style(sample, cut, options, like, every_row):
        return LabelledLinesReader(file, style, options, every_row)
    return DelimitedReader(file, sample, cut, options, like, every_row)


def _binary_format(file: File, cleanup: ExitStack) -> str | None:
    with file.open() as (content, _):
        start = content.read(512)
    for signature, advice in _REFUSED_BINARY.items():
        if start.startswith(signature):
            raise InputError(f"{file.name} is {advice}.")
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise InputError(f"{file.name} is a tar archive. Unpack it, and name the files to read.")
    if file.name.endswith(".mat") and b"\0" in start:  # Version 4 has no signature.
        raise InputError(f"{file.name} is {_REFUSED_BINARY[b'MATLAB 5.0 MAT']}.")
    if start.startswith(ZIP):
        with refusing(file.name, "a zip archive"), zipfile.ZipFile(file.unpacked(cleanup)) as inner:
            return archive_format(inner)
    if start.startswith(b"\x93NUMPY"):
        return "numpy"
    return "parquet" if start[:4] == b"PAR1" and start[4:5] < b" " else None


def _text_format(sample: bytes, name: str, like: Layout | None) -> str:
    for pattern, advice in _REFUSED_TEXT.items():
        if re.match(pattern, sample):
            raise InputError(f"{name} is {advice}.")
    for kind, pattern in _TEXT_SIGNATURES.items():
        if re.match(pattern, sample):
            return kind
    lines = sample.split(b"\n", limits.SAMPLE_ROWS)[: limits.SAMPLE_ROWS]
    lines = [line for line in lines if line.strip()]
    for pattern, advice in _REFUSED_LINES.items():
        if 2 * sum(bool(re.fullmatch(pattern, line)) for line in lines[:20]) > len(lines[:20]):
            raise InputError(f"{name} is {advice}.")
    is_expected = like.sparse if like else name.endswith((".svm", ".libsvm"))
    return "libsvm" if _is_libsvm(lines, is_expected) else "csv"


def _is_libsvm(lines: list[bytes], is_expected: bool) -> bool:
    """Lines with a label and nothing else could be a table too."""
    pairs = others = 0
    for line in lines:
        tokens = line.partition(b"#")[0].split(None, 20)[:20]
        if tokens and b":" not in tokens[0]:
            label = tokens.pop(0)
            others += not re.fullmatch(rb"[+-]?[\w.]+|[0-9,]+", label) or (
                b"," in label and not tokens
            )
        matches = sum(bool(_PAIR.fullmatch(token)) for token in tokens)
        pairs, others = pairs + matches, others + len(tokens) - matches
    return pairs > others or (is_expected and (pairs > 0 or not others))
