"""Every way to train, at fixed epochs, and the files and answers that a format version records.

When the format version changes, run `python tests/released/record.py` once. The folders of earlier
versions stay as they are: version 1 was written by commit 5aece91.
"""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import rosenblatt

FOLDER = Path(__file__).parent
FIXED = {"max_iter": 4, "tol": None}


def cells(rows, columns, salt=0):
    """Tenths from -5 to 5, by arithmetic alone, so that no library's generator is relied on."""
    k = np.arange(rows * columns, dtype=np.uint64) + np.uint64(salt * 7919 + 1)
    k *= np.uint64(0x9E3779B97F4A7C15)
    k = (k ^ k >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return ((k >> np.uint64(40)) % np.uint64(101)).reshape(rows, columns) / 10 - 5


def points(rows=120, columns=5, classes=3):
    X = cells(rows, columns)
    return X, (X[:, :classes] + cells(rows, classes, 1) / 3).argmax(axis=1)


def table(rows=120):
    X, y = points(rows)
    words = np.array(["red", "green", "blue", "grey", "pink", "teal"])
    picks = words[((X + 5) / 1.7).astype(int)]
    return {
        "a": X[:, 0].tolist(),
        "b": (X[:, 1] * 100 + 900).round().tolist(),
        "colour": picks[:, 2].tolist(),
        "note": [" ".join(row) for row in picks],
        "kind": np.array(["x", "y", "z"])[y].tolist(),
    }


def libsvm_lines(width, several=False):
    X, y = points(120, width)
    X[np.abs(X) < (4.5 if width > 10 else 0)] = 0
    labels = [f"{label},{3 + k % 2}" if several else label for k, label in enumerate(y)]
    return "".join(
        f"{label} " + " ".join(f"{j + 1}:{row[j]:.1f}" for j in np.flatnonzero(row)) + "\n"
        for label, row in zip(labels, X, strict=True)
    )


def fitted(estimator, classes=3, form=np.asarray):
    X, y = points(classes=classes)
    return estimator.fit(form(X), y), X.tolist()


def layer():
    X = cells(120, 5)
    return rosenblatt.Perceptron(**FIXED).fit(X, np.where(X[:, :2] > 1, 1, -1)), X.tolist()


def streamed():
    (X, y), model = points(), rosenblatt.Perceptron(average=True)
    for start in range(0, 120, 30):
        model.partial_fit(X[start : start + 30], y[start : start + 30])
    return model, X.tolist()


def on_dask():
    import dask.array as da

    import rosenblatt.dask

    X, y = points()
    blocks = da.from_array(X, chunks=(30, 5))
    return rosenblatt.dask.fit(rosenblatt.Perceptron(**FIXED), blocks, y, branches=2), X.tolist()


def trained(**choices):
    return rosenblatt.train(table(), **{"epochs": 4, "estimator": "perceptron"} | choices), table()


def from_libsvm(folder, *shape):
    (path := folder / "rows.svm").write_text(lines := libsvm_lines(*shape))
    return rosenblatt.train(path, epochs=4, estimator="perceptron"), lines


def on_disk():
    X, y = points(70_000, 100)
    frame = pl.DataFrame(X).with_columns(y=y)
    model = rosenblatt.train(frame, epochs=2, holdout=False, estimator="perceptron")
    return model, frame.head(3).to_dict(as_series=False)


PATHS = {
    "dense": lambda _: fitted(rosenblatt.Perceptron(**FIXED), 2),
    "sparse": lambda _: fitted(rosenblatt.Perceptron(**FIXED), form=sparse.csr_array),
    "penalised": lambda _: fitted(rosenblatt.Perceptron(penalty="elasticnet", **FIXED)),
    "layer": lambda _: layer(),
    "stream": lambda _: streamed(),
    "dask": lambda _: on_dask(),
    "pocket": lambda _: fitted(rosenblatt.PocketPerceptron(**FIXED)),
    "voted": lambda _: fitted(rosenblatt.VotedPerceptron(**FIXED)),
    "kernel": lambda _: fitted(rosenblatt.KernelPerceptron(kernel="poly", **FIXED)),
    "train": lambda _: trained(),
    "train-pocket": lambda _: trained(estimator="pocket"),
    "train-voted": lambda _: trained(estimator="voted"),
    "train-kernel": lambda _: trained(estimator="kernel", kernel="poly"),
    "train-disk": lambda _: on_disk(),
    "libsvm": lambda folder: from_libsvm(folder, 60),
    "libsvm-dense": lambda folder: from_libsvm(folder, 5),
    "multilabel": lambda folder: from_libsvm(folder, 60, True),
}


def sentences():
    """Words of one to three letters, in several scripts."""
    letters = np.array(list("abcDÉ7-я中文"))[((cells(240, 3) + 5) / 1.01).astype(int)]
    words = ["".join(row[: 1 + k % 3]) for k, row in enumerate(letters)]
    return [words[start : start + 6] for start in range(0, 240, 6)]


def tagger(form=str):
    X = [[form(word) for word in words] for words in sentences()]
    y = [["B-X" if word[0] in "DÉ中" else "O" for word in words] for words in sentences()]
    return rosenblatt.Tagger(max_iter=4).fit(X[10:], y[10:]).partial_fit(X[9:10], y[9:10]), X


def segmenter(folder):
    (path := folder / "words.txt").write_text("\n".join(map(" ".join, sentences()[10:])), "utf-8")
    model = rosenblatt.train(path, task="segment", epochs=4, lexicon=sentences()[0])
    return model.add_words(sentences()[1]), list(map("".join, sentences()))


def followed():
    X, y = points()
    return rosenblatt.Perceptron(standardize=True).partial_fit(X, y).partial_fit(X, y), X.tolist()


def resumed():
    """With a long tail, a wild cell and drawn margins, and then trained further both ways."""
    rows = table() | {"a": np.exp(2 * cells(120, 1)[:, 0]).round(3).tolist()}
    rows["b"][3] = 9999999999
    first = rosenblatt.train(rows, estimator="perceptron", balanced=True)
    return rosenblatt.train(rows, resume=first).partial_fit(rows), rows


NEWER_PATHS = {
    "standardized-stream": lambda _: followed(),
    "train-resumed": lambda _: resumed(),
    "association": lambda _: fitted(rosenblatt.AssociationPerceptron(n_groups=16)),
    "train-association": lambda _: trained(estimator="association"),
    "tagger": lambda _: tagger(),
    "tagger-dictionaries": lambda _: tagger(lambda word: {"first": word[0], "size": len(word)}),
    "train-segmenter": segmenter,
}
"""Those that version 1 lacks."""


def cluster_command(folder, address, epochs):
    frame = pl.DataFrame(table())
    for number in range(2):
        frame.slice(60 * number, 60).write_csv(folder / f"part-{number}.csv")
    return [
        *("train", folder / "part-*.csv", "--scheduler", address, "-o", folder / "model"),
        *("--estimator", "perceptron", "--no-holdout", "--margin", 2, "--epochs", epochs),
    ]


def from_cluster(folder, address, epochs):
    """Many epochs are interrupted, and give the checkpoint."""
    words = map(str, cluster_command(folder, address, epochs))
    command = [sys.executable, "-m", "rosenblatt", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        if epochs > 100:
            next(line for line in process.stderr if "epoch 2" in line)
            process.send_signal(signal.SIGINT)
        process.stderr.read()
    return rosenblatt.load(folder / ("model.checkpoint" if epochs > 100 else "model")), table()


def readable(rows, folder):
    """Recorded rows as a model takes them: LIBSVM lines need a file."""
    if not isinstance(rows, str):
        return rows
    (path := folder / "asked.svm").write_text(rows)
    return path


def as_lists(labels):
    return labels if isinstance(labels, list) else labels.tolist()


def record(name, model, rows, target, scratch):
    if isinstance(rows, dict):
        rows = {column: values[:12] for column, values in rows.items()}
    else:
        rows = rows[:12] if isinstance(rows, list) else "".join(rows.splitlines(True)[:12])
    model.save(target / f"{name}.model")
    asked = readable(rows, scratch)
    answers = {"rows": rows, "labels": as_lists(model.predict(asked))}
    if hasattr(model, "decision_function"):
        answers["scores"] = model.decision_function(asked).tolist()
    if getattr(model, "sharpness", None) is not None:
        answers["probabilities"] = model.predict_proba(asked).tolist()
    (target / f"{name}.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    import distributed

    from rosenblatt.files.model_file import FORMAT_VERSION

    (target := FOLDER / f"version-{FORMAT_VERSION}").mkdir(exist_ok=True)
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        for name, path in (PATHS | NEWER_PATHS).items():
            record(name, *path(scratch), target, scratch)
        with distributed.LocalCluster(
            n_workers=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
        ) as cluster:
            for name, epochs in (("train-cluster", 4), ("checkpoint", 5000)):
                made = from_cluster(scratch, cluster.scheduler_address, epochs)
                record(name, *made, target, scratch)
