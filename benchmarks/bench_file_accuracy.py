"""The accuracy of `train` with its defaults, beside hand-built scikit-learn pipelines."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_files
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import rosenblatt
from benchmarks.harness import SHARED_DATA, heading, row, wanted

HEADER = {"header": 0}
# Each file, the position of its label from 0, and how pandas must be told to read it.
TABLES = {
    "uci/sonar.csv": (-1, {}),
    "uci/banknote_authentication.csv": (-1, {}),
    "uci/iris.csv": (-1, {}),
    "uci/wine.csv": (-1, {}),
    "uci/breast-cancer-wisconsin.csv": (-1, {"na_values": "?"}),
    "uci/adult-train.csv": (-1, {}),
    "uci/agaricus-lepiota.data": (0, {}),
    "uci/spambase.data": (-1, {}),
    "uci/pendigits.tra": (-1, {}),
    "uci/winequality-red.csv": (-1, {**HEADER, "sep": ";"}),
    "tables/penguins.csv": (0, HEADER),
}


def read_table(name):
    label, options = TABLES[name]
    frame = pd.read_csv(SHARED_DATA / name, **{"header": None, "skipinitialspace": True, **options})
    frame.columns = [f"x{position}" for position in range(frame.shape[1])]
    return frame, frame.columns[label]


def logistic_regression():
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def cross_validate(frame, label, fit):
    """Mean accuracy and log loss over five folds, which are the same for every `fit`."""
    results = []
    for kept, held in StratifiedKFold(5, shuffle=True, random_state=0).split(frame, frame[label]):
        model, X, y = fit(frame.iloc[kept]), frame.iloc[held].drop(columns=label), frame[label]
        loss = log_loss(y.iloc[held], model.predict_proba(X), labels=model.classes_)
        results.append(((model.predict(X) == y.iloc[held]).mean(), loss))
    return np.mean(results, axis=0)


def compare_on_table(name):
    frame, label = read_table(name)
    ours = cross_validate(frame, label, lambda rows: rosenblatt.train(rows, label))
    theirs = cross_validate(
        frame, label, lambda rows: logistic_regression().fit(rows.drop(columns=label), rows[label])
    )
    return ours[0], theirs[0], ours[1], theirs[1]


def tables():
    columns = "rosenblatt", "LogisticRegression", "Log loss: rosenblatt", "LogisticRegression"
    heading("Tables: five-fold cross-validation", "File", *columns)
    results = {name: compare_on_table(name) for name in TABLES}
    results["**Mean**"] = np.mean(list(results.values()), axis=0)
    for name, (ours, theirs, our_loss, their_loss) in results.items():
        row(name, f"{ours:.2%}", f"{theirs:.2%}", f"{our_loss:.3f}", f"{their_loss:.3f}")


def sparse():
    heading("Text and LIBSVM: the test file", "Data", "rosenblatt", "LinearSVC")
    paths = [SHARED_DATA / f"text/r8-{part}-all-terms.txt" for part in ("train", "test")]
    known, new = (pd.read_csv(path, sep="\t", names=["topic", "text"]) for path in paths)
    peer = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(known.text, known.topic)
    ours = rosenblatt.train(paths[0], label=1).evaluate(paths[1]).accuracy
    row("R8, with TF-IDF", f"{ours:.2%}", f"{peer.score(new.text, new.topic):.2%}")

    paths = [SHARED_DATA / "libsvm" / name for name in ("a9a", "a9a.t")]
    X, y, X_test, y_test = load_svmlight_files(paths)
    for matrix in (X, X_test):
        matrix.indices, matrix.indptr = matrix.indices.astype("i4"), matrix.indptr.astype("i4")
    ours = rosenblatt.train(paths[0]).evaluate(paths[1]).accuracy
    row("a9a", f"{ours:.2%}", f"{LinearSVC().fit(X, y).score(X_test, y_test):.2%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if not SHARED_DATA.is_dir():
        print(f"Skipped: this needs the public data sets in {SHARED_DATA}.")
    for title, run in {"tables": tables, "text and LIBSVM": sparse}.items():
        if SHARED_DATA.is_dir() and wanted(title):
            run()
