"""`separability`, proof included, against the faster of linprog's two HiGHS methods.

The peer solves the usual feasibility problem, y(w·x + b) ≥ 1, and its status is taken on trust.
For several classes it gets Kesler's rows, sparse, with the first class's weights at zero.
Its matrix is built before the clock starts. It is stopped after a fixed time.
"""

import multiprocessing
import time
from functools import partial
from itertools import permutations

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted
from rosenblatt import conflicts, separability, separating_columns

PEER_SECONDS, JOINT_PEER_SECONDS = 20, 8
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


def by_best_score(rows, columns, flipped):
    """Ten classes, each row labelled by its greatest score, and some relabelled at random."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    y = (X @ random.standard_normal((columns, 10))).argmax(axis=1)
    return X, np.where(random.random(rows) < flipped, random.integers(10, size=rows), y)


def digits():
    from sklearn.datasets import load_digits

    return load_digits(return_X_y=True)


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
    yield "digits, 1,797 × 64, 10 classes", digits
    for columns in 20, 50:
        for name, flipped in ("clean", 0), ("1% relabelled", 0.01):
            title = f"20,000 × {columns}, 10 classes, {name}"
            yield title, lambda shape=(20_000, columns, flipped): by_best_score(*shape)


def constraints(X, y):
    """A, such that the classes are separable if Aw ≤ -1 for some w."""
    ones = np.ones((len(y), 1))
    rows = sparse.hstack([X, ones], format="csr") if sparse.issparse(X) else np.hstack([X, ones])
    if y.dtype == bool:
        return sparse.diags_array(np.where(y, -1.0, 1.0)) @ rows
    rows, classes = sparse.csr_array(rows), range(y.max() + 1)
    blocks = np.eye(len(classes))[:, 1:]
    return sparse.vstack(
        [
            sparse.kron([blocks[b] - blocks[a]], rows[y == a], format="csr")
            for a, b in permutations(classes, 2)
        ]
    )


def solve(data, method, pipe):
    A = constraints(*data)
    pipe.send("ready")
    start = time.perf_counter()
    result = linprog(
        np.zeros(A.shape[1]), A, -np.ones(A.shape[0]), bounds=(None, None), method=method
    )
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


def causes():
    heading("Rows and columns", "Question", "Time", "Answer")
    X, _ = gaussian(5_000, 40, 0)
    y = X[:, 3] + 2 * X[:, 20] > 0
    apart, flipped = X[:, :10] + np.outer(y, np.eye(10)[0]) * 9, y ^ (np.arange(5_000) % 500 == 0)
    questions = {
        "conflicts, 5,000 × 10, ten labels flipped": lambda: conflicts(apart, flipped),
        "conflicts, 5,000 × 20, 5% flipped": lambda: conflicts(*gaussian(5_000, 20, 0.05)),
        "separating_columns, 5,000 × 40, two decide": lambda: separating_columns(X, y),
    }
    for title, ask in questions.items():
        if wanted(title):
            row(title, duration(race({"ours": ask})["ours"]), repr(ask()))


def verdicts():
    heading("Separability", "Data", "Separable", "rosenblatt", "`verify`", "linprog", "Ratio")
    for title, make in workloads():
        if not wanted(title):
            continue
        data = make()
        ours = race({"ours": partial(separability, *data)})["ours"]
        verdict, start = separability(*data), time.perf_counter()
        assert verdict.verify(*data)
        separable, checking = verdict.separable, time.perf_counter() - start
        best, note = PEER_SECONDS if data[1].dtype == bool else JOINT_PEER_SECONDS, None
        for method in "highs-ipm", "highs-ds":
            outcome = peer(data, method, best)
            if outcome and outcome[0] < best:
                best = outcome[0]
                note = method + {separable: "", None: ", no answer"}.get(outcome[1], ", wrong")
        theirs = f"{duration(best)} ({note})" if note else f"stopped at {best} s"
        ratio = f"{'' if note else 'over '}{best / ours:.1f}×"
        row(title, "yes" if separable else "no", duration(ours), duration(checking), theirs, ratio)


def main():
    verdicts()
    causes()


if __name__ == "__main__":
    main()
