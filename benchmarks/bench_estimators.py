"""The four estimators and SVC on public data, and the kernel perceptron against SVC at scale."""

import numpy as np
from sklearn.datasets import load_svmlight_files, make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted
from rosenblatt import KernelPerceptron, Perceptron, PocketPerceptron, VotedPerceptron

OURS = (Perceptron, PocketPerceptron, VotedPerceptron, KernelPerceptron)


def five_folds(name):
    table = np.loadtxt(SHARED_DATA / "uci" / name, str, delimiter=",")
    X, y = table[:, :-1].astype(float), np.unique(table[:, -1], return_inverse=True)[1]
    for train, test in StratifiedKFold(shuffle=True, random_state=0).split(X, y):
        scaled = StandardScaler().fit(X[train]).transform(X)
        yield scaled[train], y[train], scaled[test], y[test]


def pendigits():
    for_training, for_testing = (
        np.loadtxt(SHARED_DATA / f"uci/pendigits.{part}", delimiter=",") for part in ("tra", "tes")
    )
    yield tuple(part for t in (for_training, for_testing) for part in (t[:, :-1] / 100, t[:, -1]))


def a9a():
    parts = load_svmlight_files([SHARED_DATA / "libsvm" / name for name in ("a9a", "a9a.t")])
    for X in parts[::2]:  # SVC takes no other indices.
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    yield parts


def r8():
    files = (SHARED_DATA / f"text/r8-{part}-all-terms.txt" for part in ("train", "test"))
    (y, texts), (new_y, new_texts) = (
        zip(*(line.split("\t") for line in file.read_text().splitlines()), strict=True)
        for file in files
    )
    words = TfidfVectorizer()
    yield words.fit_transform(texts), np.array(y), words.transform(new_texts), np.array(new_y)


def clusters():
    X, y = make_classification(60_000, n_informative=10, n_clusters_per_class=4, random_state=0)
    yield X[:50_000], y[:50_000], X[50_000:], y[50_000:]


def compare(kinds, splits):
    """Each estimator's accuracy at its defaults, and its time for one fit and prediction."""
    splits, accuracy = list(splits), {}

    def contender(kind):
        def run():
            accuracy[kind] = np.mean([kind().fit(X, y).score(*test) for X, y, *test in splits])

        X, y, *_ = splits[0]
        kind().fit(X[:: len(y) // 100], y[:: len(y) // 100]).predict(X[:1])  # Loads the kernels.
        return run

    times = race({kind: contender(kind) for kind in kinds}, rounds=5, seconds=1)
    return {kind: (accuracy[kind], times[kind] / len(splits)) for kind in kinds}


def cell(accuracy, seconds):
    return f"{accuracy:.1%}, {duration(seconds)}"


def main():
    workloads = {"synthetic clusters, 50,000 × 20": clusters()}
    if SHARED_DATA.is_dir():
        public = {
            "sonar, 208 × 60": five_folds("sonar.csv"),
            "banknote, 1,372 × 4": five_folds("banknote_authentication.csv"),
            "spambase, 4,601 × 57": five_folds("spambase.data"),
            "pendigits, 7,494 × 16, 10 classes": pendigits(),
            "a9a, 32,561 × 123, sparse": a9a(),
            "R8, 5,485 texts, 8 classes, sparse": r8(),
        }
        workloads = public | workloads
    names = [f"`{kind.__name__}`" for kind in (*OURS, SVC)]
    heading("Accuracy, and time to fit and predict", "Data", *names, "`SVC` ÷ kernel")
    for title, splits in workloads.items():
        if wanted(title):
            results = compare((*OURS, SVC), splits)
            ratio = results[SVC][1] / results[KernelPerceptron][1]
            row(title, *(cell(*result) for result in results.values()), f"{ratio:.1f}×")


if __name__ == "__main__":
    main()
