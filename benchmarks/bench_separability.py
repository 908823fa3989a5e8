"""`separability`, proof included, against the faster of linprog's two HiGHS methods.

The peer solves the usual feasibility problem, y(w·x + b) ≥ 1, and its status is taken on trust.
Its matrix is built before the clock starts. It is stopped after PEER_SECONDS.
"""

import multiprocessing
import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted
from rosenblatt import separability

PEER_SECONDS = 20
SHAPES = [
    (20_000, 50),
    (20_000, 100),
    (100_000, 50),
    (100_000, 100),
    (5_000, 300),
    (1_000_000, 100),
    (10_000, 768),
]


def gaussian(rows, columns, flipped):
    """Full-precision doubles, split by a random hyperplane with no gap, some labels flipped."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    y = X @ random.standard_normal(columns) + 0.5 > 0
    return X, y ^ (random.random(rows) < flipped)


def sonar():
    cells = np.loadtxt(SHARED_DATA / "uci" / "sonar.csv", delimiter=",", dtype=str)
    return cells[:, :-1].astype(float), cells[:, -1] == "M"


def r8():
    from sklearn.feature_extraction.text import CountVectorizer

    lines = (SHARED_DATA / "text" / "r8-train-all-terms.txt").read_text().splitlines()
    topics, texts = zip(*(line.split("\t") for line in lines), strict=True)
    return CountVectorizer().fit_transform(texts), np.array(topics) == "earn"


def workloads():
    if SHARED_DATA.is_dir():
        yield "sonar, 208 × 60", sonar
        yield "R8 word counts, earn against the rest", r8
    for rows, columns in SHAPES:
        for name, flipped in ("clean", 0), ("1% flipped", 0.01):
            title = f"{rows:,} × {columns}, {name}"
            yield title, lambda shape=(rows, columns, flipped): gaussian(*shape)


def solve(data, method, pipe):
    X, y = data
    signs, ones = np.where(y, -1.0, 1.0), np.ones((len(y), 1))
    if sparse.issparse(X):
        A = sparse.diags_array(signs) @ sparse.hstack([X, ones])
    else:
        A = signs[:, None] * np.hstack([X, ones])
    pipe.send("ready")
    start = time.perf_counter()
    result = linprog(np.zeros(A.shape[1]), A, -ones[:, 0], bounds=(None, None), method=method)
    pipe.send((time.perf_counter() - start, {0: True, 2: False}.get(result.status)))


def peer(data, method, seconds):
    """The time and the answer, or None if it ran out of time."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=solve, args=(data, method, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        return ours.recv() if ours.poll(seconds) else None
    finally:
        process.kill()
        process.join()


def main():
    heading("Separability", "Data", "Separable", "rosenblatt", "linprog", "Ratio")
    for title, make in workloads():
        if not wanted(title):
            continue
        data, verdicts = make(), []
        ours = race({"ours": lambda: verdicts.append(separability(*data))})["ours"]  # noqa: B023
        separable = verdicts[-1].separable
        assert verdicts[-1].verify(*data)
        best, note = PEER_SECONDS, None
        for method in "highs-ds", "highs-ipm":
            outcome = peer(data, method, best)
            if outcome and outcome[0] < best:
                best = outcome[0]
                note = method + {separable: "", None: ", no answer"}.get(outcome[1], ", wrong")
        theirs = f"{duration(best)} ({note})" if note else f"stopped at {PEER_SECONDS} s"
        ratio = f"{'' if note else 'over '}{best / ours:.1f}×"
        row(title, "yes" if separable else "no", duration(ours), theirs, ratio)


if __name__ == "__main__":
    main()
