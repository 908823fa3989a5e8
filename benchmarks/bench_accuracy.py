"""Five-fold accuracy on the UCI tables, with categories one-hot and every column standardised."""

import warnings

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import SHARED_DATA, heading, row
from rosenblatt import Perceptron


def read(path):
    options = {"sep": ";"} if "winequality" in path.name else {"header": None}
    table = pd.read_csv(path, skipinitialspace=True, na_values="?", **options)
    y = table.pop(table.columns[0 if "agaricus" in path.name else -1])
    return pd.get_dummies(table).to_numpy(float), y.to_numpy()


def accuracy(model, X, y):
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), model)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_score(pipeline, X, y, cv=folds).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    models = {
        "rosenblatt": Perceptron(),
        "`LogisticRegression`": linear_model.LogisticRegression(max_iter=1000),
        "scikit-learn's `Perceptron`": linear_model.Perceptron(),
    }
    heading("Accuracy with default settings", "table", *models)
    results = []
    for path in sorted((SHARED_DATA / "uci").glob("*")):
        results.append([accuracy(model, *read(path)) for model in models.values()])
        row(path.name, *(f"{value:.1%}" for value in results[-1]))
    if results:
        row("**mean**", *(f"**{value:.2%}**" for value in np.mean(results, axis=0)))
