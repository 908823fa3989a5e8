"""Five-fold accuracy and default speed on the UCI tables, one-hot and standardised."""

import statistics
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import SHARED_DATA, duration, heading, race, row
from rosenblatt import Perceptron


def read(path):
    options = {"sep": ";"} if "winequality-red" in path.name else {"header": None}
    options = {} if "magic" in path.name else options
    table = pd.read_csv(path, skipinitialspace=True, na_values="?", **options)
    y = table.pop(table.columns[0 if "agaricus" in path.name else -1])
    return pd.get_dummies(table).to_numpy(float), y.to_numpy()


def accuracy(model, X, y):
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), model)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(pipeline, X, y, cv=folds).mean()


def default_fit(X, y):
    """Our epochs, our time with nothing set, and scikit-learn's as a multiple of it."""
    X = np.ascontiguousarray(make_pipeline(SimpleImputer(), StandardScaler()).fit_transform(X))
    models = Perceptron(), linear_model.Perceptron()
    times = race({model: partial(model.fit, X, y) for model in models}, rounds=5)
    ours, theirs = times.values()
    return models[0].n_iter_, ours, theirs / ours


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    models = {
        "rosenblatt": Perceptron(),
        "`LogisticRegression`": linear_model.LogisticRegression(max_iter=1000),
        "scikit-learn's `Perceptron`": linear_model.Perceptron(),
    }
    heading("Default settings", "table", *models, "epochs", "`fit`", "speed over scikit-learn's")
    results, ratios = [], []
    for path in sorted((SHARED_DATA / "uci").glob("*")):
        X, y = read(path)
        results.append([accuracy(model, X, y) for model in models.values()])
        epochs, seconds, ratio = default_fit(X, y)
        ratios.append(ratio)
        accuracies = (f"{value:.1%}" for value in results[-1])
        row(path.name, *accuracies, epochs, duration(seconds), f"{ratio:.1f}×")
    if results:
        means = (f"**{value:.2%}**" for value in np.mean(results, axis=0))
        row("**mean**", *means, "", "", f"**{statistics.geometric_mean(ratios):.1f}×**")
