"""Whole processes on large files: `rosenblatt train` beside the usual ways to do the same job.

The files are made in the folder that BENCH_FILES names, and kept there, or else in a temporary
one. BENCH_MEGABYTES sets their size (default 1000). Words on the command line choose workloads.
The runs on ten times the size need about 35 GB of disk, so they are made only when asked for, by
`tenfold`, or by `tenfold-rows`, `tenfold-numbers` or `tenfold-text` for one of them.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import duration, heading, row, wanted

MEGABYTES = int(os.environ.get("BENCH_MEGABYTES", "1000"))
ROSENBLATT = [sys.executable, "-m", "rosenblatt"]
ROWS_A_STEP = 20_000

FIT = """
from sklearn.linear_model import Perceptron
Perceptron(max_iter=5, tol=None, n_jobs=2).fit(X, y)
"""
SKLEARN_LIBSVM = """
from sklearn.datasets import load_svmlight_file
X, y = load_svmlight_file(sys.argv[1])
X.indices, X.indptr = X.indices.astype("i4"), X.indptr.astype("i4")
"""
PANDAS_CSV = """
import pandas
from sklearn.preprocessing import StandardScaler
X = pandas.read_csv(sys.argv[1])
y = X.pop("label")
X = StandardScaler().fit_transform(X)
"""
TFIDF = """
import pandas
from sklearn.feature_extraction.text import TfidfVectorizer
table = pandas.read_csv(sys.argv[1], sep="\\t")
X, y = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(table.text), table.label
"""
VOWPAL_WABBIT = """
from vowpalwabbit import Workspace
Workspace(arg_list=["-d", sys.argv[1], "--loss_function", "hinge", "-b", "20", "--quiet"]).finish()
"""


def zipf(random, vocabulary, shape):
    """Ranks from 0, each about as likely as its inverse."""
    return ((vocabulary / 10 + 1) ** random.random(shape) * 10 - 10).astype(np.int32)


def noisy_signs(random, scores):
    scores = scores - np.median(scores)
    return np.where(scores + 0.3 * scores.std() * random.standard_normal(len(scores)) > 0, 1, -1)


def joined(cells, width):
    return cells.reshape((-1, width)).arr.join(" ")


def libsvm_rows(random):
    """60 of about a million features a row, with four-digit values."""
    indices = np.sort(zipf(random, 1_000_000, (ROWS_A_STEP, 60)), axis=1) + np.arange(1, 61)
    values = random.integers(1, 10_000, indices.shape) / 10_000
    labels = noisy_signs(random, (np.sin(indices) * values).sum(axis=1))
    pairs = pl.Series(indices.ravel()).cast(str) + ":" + pl.Series(values.ravel()).cast(str)
    return pl.DataFrame({"label": labels, "features": joined(pairs, 60)})


def numeric_rows(random):
    """100 columns of numbers with four decimals."""
    X = random.standard_normal((ROWS_A_STEP, 100))
    labels = noisy_signs(random, X @ np.sin(np.arange(100)))
    return pl.DataFrame((X * 10 + 5).round(4)).with_columns(label=labels)


def text_rows(random):
    """80 words a row out of 50,000, in four topics. Half the words follow from the one before."""
    letters = np.random.default_rng(0).integers(97, 123, (50_000, 10), np.uint8)
    lengths = np.minimum(2 + np.log(np.arange(50_000) + 2).astype(int), 10)
    words = pl.Series([bytes(w[:n]).decode() for w, n in zip(letters, lengths, strict=True)])
    topics = random.integers(0, 4, (ROWS_A_STEP, 1))
    ranks = zipf(random, 2_000, (ROWS_A_STEP, 80))
    ranks[:, 1::2] = (ranks[:, ::2] * 7 + zipf(random, 30, (ROWS_A_STEP, 40))) % 2_000
    topical = 2_000 + zipf(random, 11_000, ranks.shape) * 4 + topics
    ranks = np.where(random.random(ranks.shape) < 0.03, topical, ranks)
    labels = pl.Series(["arts", "money", "science", "sport"])[topics.ravel()]
    return pl.DataFrame({"text": joined(words[ranks.ravel()], 80), "label": labels})


FILES = {
    "rows.svm": (libsvm_rows, " "),
    "rows.vw": (libsvm_rows, " "),
    "numbers.csv": (numeric_rows, ","),
    "text.tsv": (text_rows, "\t"),
}


def made(folder, name, megabytes=MEGABYTES):
    path = folder / f"{megabytes}-{name}"
    if path.exists():
        return path
    (make, separator), random = FILES[name], np.random.default_rng(1)
    draft, size = path.with_suffix(".part"), 0
    with draft.open("wb") as file:
        while size < megabytes * 1e6:
            rows, header = make(random), size == 0 and separator != " "
            text = rows.write_csv(separator=separator, include_header=header, quote_style="never")
            size += len(text)
            if name == "rows.vw":  # The same rows, in Vowpal Wabbit's own format.
                rows = rows.select("label", pl.lit("|"), "features")
                text = rows.write_csv(separator=" ", include_header=False, quote_style="never")
            file.write(text.encode())
    return draft.rename(path)


# A child's peak memory starts at its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(*command):
    """A process's seconds, its peak memory in GB, and what it printed."""
    output = subprocess.check_output([sys.executable, "-c", LAUNCHER, *command])
    *printed, seconds, peak = output.rsplit(maxsplit=2)
    return float(seconds), int(peak) / (1e9 if sys.platform == "darwin" else 1e6), b"".join(printed)


def ours(path, epochs):
    options = "--epochs", str(epochs), "-o", path.with_name("model"), "--json"
    return run(*ROSENBLATT, "train", path, *options)


def best_of_turns(*contenders, rounds=4, seconds=15):
    """Each one's quickest run. They take turns, and one that has used `seconds` sits out."""
    results = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, runs in zip(contenders, results, strict=True):
            if sum(run[0] for run in runs) < seconds:
                runs.append(contender())
    return [min(runs) for runs in results]


def python(script, *arguments):
    return run(sys.executable, "-W", "ignore", "-c", f"import sys\n{script}", *arguments)


def speed(folder):
    workloads = [
        ("LIBSVM, five epochs", "rows.svm", 5, "scikit-learn", SKLEARN_LIBSVM + FIT, "rows.svm"),
        ("LIBSVM, one pass", "rows.svm", 1, "Vowpal Wabbit", VOWPAL_WABBIT, "rows.vw"),
        ("Numeric CSV, five epochs", "numbers.csv", 5, "pandas", PANDAS_CSV + FIT, "numbers.csv"),
        ("Text, five epochs", "text.tsv", 5, "TfidfVectorizer", TFIDF + FIT, "text.tsv"),
    ]
    workloads = [workload for workload in workloads if wanted(workload[0])]
    if workloads:
        columns = "rosenblatt", "Memory", "Held-out accuracy", "Peer", "Time", "Memory", "Speed-up"
        heading(f"Training from a file of {MEGABYTES:,} MB", "Work", *columns)
    for title, name, epochs, peer, script, peer_file in workloads:
        (seconds, peak, printed), (peer_seconds, peer_peak, _) = best_of_turns(
            partial(ours, made(folder, name), epochs),
            partial(python, script, made(folder, peer_file)),
        )
        figures = duration(seconds), f"{peak:.2f} GB", f"{json.loads(printed)['accuracy']:.1%}"
        theirs = peer, duration(peer_seconds), f"{peer_peak:.2f} GB"
        row(title, *figures, *theirs, f"{peer_seconds / seconds:.1f}×")


def tenfold(folder):
    asked = [word for word in sys.argv[1:] if word.startswith("tenfold")]
    files = "rows.svm", "numbers.csv", "text.tsv"
    names = [name for name in files if any(word in f"tenfold-{name}" for word in asked)]
    if names:
        heading(
            "Ten times the size, one epoch", "File", "Time", "Memory", "Time, 10×", "Memory, 10×"
        )
    for name in names:
        small, large = made(folder, name), folder / f"tenfold-{name}"
        with large.open("wb") as file:
            for copy in range(10):
                with small.open("rb") as rows:
                    if copy and name != "rows.svm":
                        rows.readline()
                    shutil.copyfileobj(rows, file)
        results = [ours(path, 1) for path in (small, large)]
        large.unlink()
        row(name, *(cell for s, peak, _ in results for cell in (duration(s), f"{peak:.2f} GB")))


def start_up():
    iris = Path(__file__).parents[1] / "examples" / "iris.csv"
    heading("Start-up", "rosenblatt train iris.csv", "import sklearn.linear_model")
    contenders = (
        partial(run, *ROSENBLATT, "train", iris),
        partial(python, "import sklearn.linear_model"),
    )
    row(*(duration(seconds) for seconds, _, _ in best_of_turns(*contenders)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(os.environ.get("BENCH_FILES", scratch))
        if wanted("start-up"):
            start_up()
        speed(files)
        tenfold(files)
