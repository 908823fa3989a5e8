"""How `train` ranks rows and how good its probabilities are, beside logistic regression."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import rosenblatt
from benchmarks.bench_file_accuracy import logistic_regression
from benchmarks.harness import SHARED_DATA, heading, row, wanted

FRESH_ROWS = 100_000
CHOICES = {}, {"estimator": "perceptron"}, {"estimator": "perceptron", "balanced": True}
# Training rows, the share of positive ones, and the standard deviation of the true log odds.
GENERATED = [
    (40_000, 0.11, 0.8),
    (10_000, 0.05, 0.6),
    (5_000, 0.03, 1.0),
    (50_000, 0.006, 1.0),
    (600_000, 0.006, 1.0),
    (5_000, 0.5, 0.5),
    (5_000, 0.3, 3.0),
]
TABLES = {
    "uci/mammography.csv": None,
    "uci/adult-train.csv": None,
    "uci/phoneme.csv": None,
    "uci/spambase.data": None,
    "uci/magic04.data": 0,
    "streams/elec.csv": 0,
}


def campaign(rows, share, strength, seed=0):
    """Correlated and skewed numbers and uneven categories, of which the log odds are a sum."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 8)) + random.normal(size=(rows, 1))
    numbers[:, :2] = np.exp(numbers[:, :2] / 3)
    frame, odds = pd.DataFrame(numbers).add_prefix("x"), numbers @ random.normal(size=8)
    for size in (3, 6, 12, 30):
        codes = random.choice(size, rows, p=random.dirichlet(np.ones(size)))
        frame[f"kind{size}"] = np.char.add("k", codes.astype(str))
        odds += 1.5 * random.normal(size=size)[codes]
    noisy = odds / odds.std() * strength + random.logistic(size=rows)
    return frame.assign(y=(noisy > np.quantile(noisy, 1 - share)).astype(int))


def figures(model, test):
    chances = model.predict_proba(test.drop(columns="y"))[:, 1]
    recall = balanced_accuracy_score(test.y, chances > 0.5)
    return roc_auc_score(test.y, chances), log_loss(test.y, chances), recall


def compare(title, splits):
    results = []
    for known, new in splits:
        models = [rosenblatt.train(known, **choices) for choices in CHOICES]
        for weights in (None, "balanced"):
            peer = logistic_regression().set_params(logisticregression__class_weight=weights)
            models.append(peer.fit(known.drop(columns="y"), known.y))
        results.append([figures(model, new) for model in models])
    ours, linear, balanced, theirs, their_balanced = np.mean(results, axis=0)
    row(
        title,
        f"{ours[0]:.2%} / {linear[0]:.2%} / {theirs[0]:.2%}",
        f"{ours[1] / theirs[1] - 1:+.1%} / {linear[1] / theirs[1] - 1:+.1%} / {theirs[1]:.4f}",
        f"{balanced[2]:.2%} / {their_balanced[2]:.2%}",
    )


def generated():
    for rows, share, strength in GENERATED:
        frame = campaign(rows + FRESH_ROWS, share, strength)
        title = f"{rows:,} generated rows, {share:.1%} positive, strength {strength}"
        compare(title, [(frame[:rows], frame[rows:])])


def public():
    for name, header in TABLES.items() if SHARED_DATA.is_dir() else ():
        frame = pd.read_csv(SHARED_DATA / name, header=header, skipinitialspace=True)
        frame.columns = [*(f"x{at}" for at in range(frame.shape[1] - 1)), "y"]
        frame["y"] = pd.factorize(frame.y, sort=True)[0]
        folds = StratifiedKFold(3, shuffle=True, random_state=0).split(frame, frame.y)
        compare(name, [(frame.iloc[kept], frame.iloc[held]) for kept, held in folds])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    columns = "AUC", "Log loss", "Balanced accuracy with --balanced: linear / LogisticRegression"
    heading("On fresh rows: default / linear / LogisticRegression", "Data", *columns)
    for title, run in {"generated": generated, "public": public}.items():
        if wanted(title):
            run()
