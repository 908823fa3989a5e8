"""One row at a time, beside scikit-learn and River."""

import numpy as np
from river import linear_model as river_models
from sklearn import linear_model

from benchmarks import workloads
from benchmarks.harness import duration, heading, race, row
from rosenblatt import Perceptron

CALLS = 500


def compare(title, X, y, classes, with_river, calls=CALLS):
    batches = [(X[k : k + 1], y[k : k + 1]) for k in range(calls)]
    ours, theirs = Perceptron(), linear_model.Perceptron()
    for model in (ours, theirs):
        model.partial_fit(X[-200:], y[-200:], classes=np.arange(classes))
        for batch in batches[:2]:
            model.partial_fit(*batch).predict(batch[0])
    learning = {m: lambda m=m: [m.partial_fit(*batch) for batch in batches] for m in (ours, theirs)}
    answering = {m: lambda m=m: [m.predict(x) for x, _ in batches] for m in (ours, theirs)}
    if with_river:
        river = river_models.Perceptron()
        pairs = [(dict(enumerate(x[0].tolist())), bool(label[0])) for x, label in batches]
        learning["river"] = lambda: [river.learn_one(*pair) for pair in pairs]
        answering["river"] = lambda: [river.predict_one(x) for x, _ in pairs]
    for call, contenders in {"partial_fit": learning, "predict": answering}.items():
        times = race(contenders, rounds=7, seconds=0.7)
        peers = [
            f"{duration(times[peer] / calls)} ({times[peer] / times[ours]:.1f}×)"
            for peer in (theirs, "river")
            if peer in times
        ]
        row(title, f"`{call}`", duration(times[ours] / calls), *[*peers, ""][:2])


if __name__ == "__main__":
    heading("One row a call", "data", "call", "rosenblatt", "scikit-learn", "River")
    compare("dense, 50 features", *workloads.dense(1000, 50), 2, with_river=True)
    compare("sparse, 4 × 2^20 weights", *workloads.text_like(1000, 2**20, 4), 4, False, calls=50)
