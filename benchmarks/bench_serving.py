"""One text or record a call, beside fastText and a scikit-learn pipeline, and a pipe of rows."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fasttext
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rosenblatt
from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted

CALLS, SLOW_CALLS = 500, 20


def compare(title, call, ours, rows, peer, theirs, calls=CALLS):
    contenders = {
        ours: lambda: [*map(ours, rows[:CALLS])],
        peer: lambda: [*map(theirs, rows[:calls])],
    }
    ours(rows[0]), theirs(rows[0])
    times = race(contenders, rounds=15, seconds=0.6)
    own, other = times[ours] / CALLS, times[peer] / calls
    row(title, f"`{call}`", duration(own), peer, duration(other), f"{other / own:.1f}×")


def compare_learning(title, model, table):
    """Each row is met once, since new words cost more than known ones."""
    records = table.to_dict("records")

    def each(learn, rows):
        start = time.perf_counter()
        for record in rows:
            learn(record)
        return (time.perf_counter() - start) / len(rows)

    def one(record):
        model.learn_one(record, record["label"])

    each(one, records[:5])
    own = each(one, records[5 : 5 + CALLS])
    other = each(lambda record: model.partial_fit([record]), records[-SLOW_CALLS:])
    row(
        title, "`learn_one`", duration(own), "`partial_fit`", duration(other), f"{other / own:.0f}×"
    )


def texts(title, words, folder):
    train, test = (
        pd.read_csv(
            SHARED_DATA / f"text/r8-{part}-all-terms.txt", sep="\t", names=["label", "text"]
        )
        for part in ("train", "test")
    )
    for table in (train, test):
        table["text"] = table["text"].str.split().str[:words].str.join(" ")
    lines = Path(folder, "train.txt")
    lines.write_text("".join("__label__" + train["label"] + " " + train["text"] + "\n"))
    peer = fasttext.train_supervised(str(lines), wordNgrams=2, bucket=200_000, thread=1, verbose=0)
    model = rosenblatt.train(train, "label", text="text", epochs=5)
    rows = test["text"].tolist()
    compare(title, "predict_one", model.predict_one, rows, "fastText", peer.predict)
    compare(title, "predict_proba_one", model.predict_proba_one, rows, "fastText", peer.predict)
    compare_learning(title, model, test)
    compare(f"{title}, learning", "predict_one", model.predict_one, rows, "fastText", peer.predict)


def adult():
    names = [*(f"c{k}" for k in range(14)), "label"]
    return pd.read_csv(SHARED_DATA / "uci/adult-train.csv", names=names, skipinitialspace=True)


def records(title, estimator):
    table = adult()
    train, test = table[:4000], table[4000:5000]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include=int)),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    peer = make_pipeline(columns, Perceptron()).fit(train.drop(columns="label"), train["label"])
    model = rosenblatt.train(train, estimator=estimator)
    rows = test.drop(columns="label").to_dict("records")
    theirs = "scikit-learn", lambda record: peer.predict(pd.DataFrame([record])), SLOW_CALLS
    compare(title, "predict_one", model.predict_one, rows, *theirs)
    compare(title, "predict_proba_one", model.predict_proba_one, rows, *theirs)
    compare_learning(title, model, test)


def pipe(folder):
    table, model, data = adult(), Path(folder, "model"), Path(folder, "rows.csv")
    rosenblatt.train(table[:4000], estimator="perceptron").save(model)
    header, *lines = table.to_csv(index=False).splitlines(keepends=True)
    data.write_text(header + "".join(lines) * 30)
    command, ends = [sys.executable, "-m", "rosenblatt", "predict", model], subprocess.PIPE

    def piped():
        with subprocess.Popen(["cat", data], stdout=ends) as cat:
            subprocess.run([*command, "-"], stdin=cat.stdout, stdout=subprocess.DEVNULL, check=True)

    def named():
        subprocess.run([*command, data], stdout=subprocess.DEVNULL, check=True)

    times = race({piped: piped, named: named}, seconds=6)
    ratio = f"{times[named] / times[piped]:.1f}×"
    row(
        "A full pipe",
        "`predict -`",
        duration(times[piped]),
        "A file",
        duration(times[named]),
        ratio,
    )
    with subprocess.Popen([*command, "-"], stdin=ends, stdout=ends, text=True, bufsize=1) as live:
        live.stdin.write(header + lines[0])
        live.stdout.readline(), live.stdout.readline()
        times = race({live: lambda: (live.stdin.write(lines[1]), live.stdout.readline())}, 20)
    row("A line of a live pipe", "`predict -`", duration(times[live]), "", "", "")


if __name__ == "__main__":
    heading("Serving one row", "data", "call", "rosenblatt", "peer", "its time", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for title, words in {"Text of 12 words": 12, "Text of 100 words": None}.items():
            if wanted(title):
                texts(title, words, folder)
        for title, estimator in {"Record": "perceptron", "Record, units": "association"}.items():
            if wanted(title):
                records(title, estimator)
        if wanted("pipe"):
            pipe(folder)
