"""Association units against gradient boosting: accuracy on small tables, and speed on large."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline

from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted
from rosenblatt import AssociationPerceptron, Perceptron

THREADS = 2
SMALL_FILES = (
    *("sonar.csv", "wine.csv", "breast-cancer-wisconsin.csv", "banknote_authentication.csv"),
    *("spambase.data", "winequality-white.csv", "phoneme.csv", "pendigits.tra", "mammography.csv"),
)


def public(*names, header=None):
    options = {"header": header, "na_values": "?", "skipinitialspace": True}
    frame = pd.concat(pd.read_csv(SHARED_DATA / name, **options) for name in names)
    labels = frame.pop(frame.columns[-1]).astype(str).str.rstrip(".")
    return pd.get_dummies(frame).to_numpy(float), pd.factorize(labels)[0]


def small_tables():
    yield "digits", datasets.load_digits(return_X_y=True)
    yield "breast cancer", datasets.load_breast_cancer(return_X_y=True)
    if SHARED_DATA.is_dir():
        yield from ((name.split(".")[0], public(f"uci/{name}")) for name in SMALL_FILES)
        yield "magic", public("uci/magic04.data", header=0)


def clusters(rows, columns, classes):
    shape = {"n_informative": min(12, columns), "n_redundant": 0, "n_clusters_per_class": 3}
    return datasets.make_classification(
        rows, columns, n_classes=classes, flip_y=0.05, random_state=0, **shape
    )


def bands(rows):
    random = np.random.default_rng(0)
    X = random.random((rows, 15))
    y = ((X[:, 0] * 7).astype(int) + 2 * (X[:, 1] > 0.63) + (X[:, 2] > 0.9)) % 5
    return X, np.where(random.random(rows) < 0.05, random.integers(5, size=rows), y)


def friedman(rows):
    X, value = datasets.make_friedman1(rows, 10, noise=2, random_state=0)
    return X, value > 14


def large_tables():
    if SHARED_DATA.is_dir():
        yield "adult", lambda: public("uci/adult-train.csv", "uci/adult-test.csv")
        yield "electricity", lambda: public("streams/elec.csv", header=0)
    yield "Friedman", lambda: friedman(70_000)
    yield "two classes of clusters", lambda: clusters(250_000, 30, 2)
    yield "bands", lambda: bands(70_000)
    yield "ten classes of clusters", lambda: clusters(70_000, 20, 10)
    yield "a million clusters", lambda: clusters(1_250_000, 20, 2)


def described(title, X, y):
    classes = len(np.unique(y))
    return f"{title}, {len(X):,} × {X.shape[1]}" + f", {classes} classes" * (classes > 2)


def accuracy_on_small_tables():
    contenders = {
        "`AssociationPerceptron`": AssociationPerceptron(),
        "Boosting": HistGradientBoostingClassifier(l2_regularization=1, random_state=0),
        "Linear": make_pipeline(SimpleImputer(), Perceptron(standardize=True)),
    }
    heading("Accuracy on small tables", "Data", *contenders)
    found = []
    for title, (X, y) in small_tables():
        folds = list(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
        found.append([
            np.mean([model.fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds])
            for model in contenders.values()
        ])  # fmt: skip
        row(described(title, X, y), *(f"{share:.1%}" for share in found[-1]))
    row("Mean", *(f"{share:.1%}" for share in np.mean(found, axis=0)))


def against_lightgbm(title, X, y):
    X, new_X, y, new_y = train_test_split(X, y, test_size=0.2, random_state=0)
    ours = AssociationPerceptron(n_jobs=THREADS)
    theirs = LGBMClassifier(reg_lambda=1, n_jobs=THREADS, verbose=-1)
    ours.fit(X[:20_000], y[:20_000]).predict(new_X)  # Loads the kernels.
    fits = race({model: lambda model=model: model.fit(X, y) for model in (ours, theirs)}, 3, 1)
    answers = race({model: lambda model=model: model.predict(new_X) for model in fits}, 3, 0.3)
    row(
        described(title, X, y),
        *(f"{model.score(new_X, new_y):.1%}" for model in fits),
        *map(duration, fits.values()),
        *(f"{times[theirs] / times[ours]:.1f}×" for times in (fits, answers)),
    )


def main():
    if wanted("small tables"):
        accuracy_on_small_tables()
    columns = "Ours", "LightGBM", "Our `fit`", "LightGBM's", "`fit` ratio", "`predict` ratio"
    heading("Accuracy and speed on large tables", "Training rows", *columns)
    for title, load in large_tables():
        if wanted(title):
            against_lightgbm(title, *load())


if __name__ == "__main__":
    main()
