"""Reading alone: one pass over a file through `open_data`, beside the usual loaders.

Files are MEGABYTES (default 100) each, and are kept in the folder DATA if it is set.
With "memory" as an argument, the peak memory of a whole process is measured instead.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import load_svmlight_file

from benchmarks.harness import duration, heading, race, row, wanted
from rosenblatt.files.reading import open_data

MEGABYTES = int(os.environ.get("MEGABYTES", 100))
ROWS = 20_000


def libsvm(value, features=100_000, per_row=40):
    def make(rng):
        gaps = rng.integers(1, 2 * features // per_row, (ROWS, per_row))
        rows = (
            " ".join([rng.choice(["+1", "-1"]), *(f"{i}:{value(rng.normal())}" for i in indices)])
            for indices in gaps.cumsum(axis=1).tolist()
        )
        return "\n".join(rows) + "\n"

    return make


def numbers(width, missing=0.0, **style):
    def make(rng):
        X = rng.normal(size=(2_000_000 // width, width)).round(5)
        X[rng.random(X.shape) < missing] = np.nan
        frame = pl.DataFrame(X, nan_to_null=True).with_columns(y=rng.integers(2, size=len(X)))
        return frame.write_csv(include_header=False, null_value="?", **style)

    return make


def mixed(rng):
    columns = {f"n{at}": rng.integers(10_000, size=ROWS) for at in range(6)}
    kinds = [f"kind-{at}" for at in range(12)]
    columns |= {f"c{at}": rng.choice(kinds[: at + 2], ROWS) for at in range(9)}
    return pl.DataFrame(columns).write_csv(include_header=False)


def text(separator, ending, **style):
    def make(rng):
        words = np.array([f"w{at:x}" for at in range(30_000)])
        documents = [" ".join(w) + ending for w in rng.choice(words, (ROWS, 80)).tolist()]
        frame = pl.DataFrame({"text": documents, "label": rng.choice(["ham", "spam"], ROWS)})
        return frame.write_csv(include_header=False, separator=separator, **style)

    return make


def json_lines(rng):
    words = np.array([f"w{at:x}" for at in range(30_000)])
    texts = [" ".join(row) for row in rng.choice(words, (ROWS, 30)).tolist()]
    columns = {"text": texts, "stars": rng.random(ROWS), "label": rng.integers(2, size=ROWS)}
    return pl.DataFrame(columns).write_ndjson()


def embeddings(rng):
    cells = [str(row) for row in rng.normal(size=(2000, 384)).round(6).tolist()]
    return "".join(f'"{cell}",{at % 2}\n' for at, cell in enumerate(cells))


def pandas_csv(**options):
    return "pandas", lambda path: len(pd.read_csv(path, header=None, **options))


SCIKIT_LEARN = "scikit-learn", lambda path: load_svmlight_file(path)[0].shape[0]
WORKLOADS = {
    "LIBSVM, 6 digits": ("six.svm", libsvm("{:.6g}".format), SCIKIT_LEARN),
    "LIBSVM, 17 digits": ("long.svm", libsvm(repr), SCIKIT_LEARN),
    "LIBSVM, binary": ("binary.svm", libsvm(lambda _: 1, 120, 14), SCIKIT_LEARN),
    "CSV, 50 numbers": ("numbers.csv", numbers(50), pandas_csv()),
    "CSV, 50 numbers, gzip": ("numbers.csv.gz", numbers(50), pandas_csv()),
    "CSV, 5,000 numbers": ("wide.csv", numbers(5000), pandas_csv()),
    "CSV, 1% written ?": ("missing.csv", numbers(50, 0.01), pandas_csv(na_values="?")),
    "Semicolons, decimal commas": (
        "commas.csv",
        numbers(50, separator=";", decimal_comma=True),
        pandas_csv(sep=";", decimal=","),
    ),
    "Spaces": ("spaces.dat", numbers(50, separator=" "), pandas_csv(sep=r"\s+")),
    "CSV, numbers and categories": ("mixed.csv", mixed, pandas_csv()),
    "CSV, quoted text": ("text.csv", text(",", ', "so"\nthere'), pandas_csv()),
    "Tabs, text with bare quotes": (
        "text.tsv",
        text("\t", ' 5" long', quote_style="never"),
        pandas_csv(sep="\t", quoting=3),
    ),
    "JSON Lines": (
        "rows.jsonl",
        json_lines,
        ("pandas", lambda path: len(pd.read_json(path, lines=True))),
    ),
    "CSV, lists of 384 numbers": ("lists.csv", embeddings, pandas_csv(converters={0: json.loads})),
}


def write(path, make, megabytes):
    if not path.exists():
        piece = make(np.random.default_rng(0)).encode()
        copies = -(-megabytes * 10**6 // len(piece))
        piece = gzip.compress(piece, 6) if path.suffix == ".gz" else piece
        with path.open("wb") as file:
            file.writelines([piece] * copies)
    return path


def read(path):
    with open_data(path) as source:
        return source.scan(lambda batches: sum(map(len, batches)))


def speed(folder):
    heading(f"Reading {MEGABYTES} MB of text", "File", "rosenblatt", "Peer", "Time", "Ratio")
    for title, (name, make, (peer, load)) in WORKLOADS.items():
        if wanted(title):
            path = write(folder / name, make, MEGABYTES)
            rows = set()
            best = race(
                {
                    "ours": lambda path=path, rows=rows: rows.add(read(path)),
                    "peer": lambda path=path, rows=rows, load=load: rows.add(load(path)),
                },
                seconds=1.0,
            )
            assert len(rows) == 1, f"The readers disagree on the number of rows: {rows}"
            ratio = f"{best['peer'] / best['ours']:.1f}×"
            row(title, duration(best["ours"]), peer, duration(best["peer"]), ratio)


PEAK = """
import sys
from rosenblatt.files.reading import open_data
with open_data(sys.argv[1]) as source:
    source.scan(lambda batches: sum(map(len, batches)))
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def memory(folder):
    sizes = MEGABYTES, 10 * MEGABYTES
    heading("Peak memory while reading", "File", *(f"{size:,} MB" for size in sizes))
    for title, piped in [
        ("LIBSVM, 6 digits", False),
        ("CSV, 50 numbers", False),
        ("CSV, 50 numbers, gzip", True),
        ("CSV, quoted text", False),
    ]:
        name, make, _ = WORKLOADS[title]
        peaks = []
        for size in sizes:
            path = write(folder / (name if size == MEGABYTES else f"ten-{name}"), make, size)
            with path.open("rb") as file:
                command = [sys.executable, "-c", PEAK, "-" if piped else path]
                peaks.append(f"{int(subprocess.check_output(command, stdin=file)) // 1000} MB")
        row(title + ", standard input" * piped, *peaks)


def main():
    folder = Path(os.environ.get("DATA") or tempfile.mkdtemp())
    try:
        (memory if "memory" in sys.argv else speed)(folder)
    finally:
        if not os.environ.get("DATA"):
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
