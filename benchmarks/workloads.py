"""Synthetic data with a linear truth and wrong labels, so that training never ends early."""

import numpy as np
from scipy import sparse


def noisy_labels(X, classes, random, noise=0.1):
    truth = random.standard_normal((X.shape[1], classes), np.float32)
    step = 20_000
    y = np.concatenate([(X[k : k + step] @ truth).argmax(1) for k in range(0, X.shape[0], step)])
    redrawn = random.random(len(y)) < noise
    y[redrawn] = random.integers(classes, size=redrawn.sum())
    return y


def dense(rows, features, classes=2, dtype=np.float64, noise=0.1, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, features), dtype)
    return X, noisy_labels(X, classes, random, noise)


def dense_megabytes(megabytes, features, classes=2, dtype=np.float64):
    rows = int(megabytes * 1e6 / features / np.dtype(dtype).itemsize) + 1
    return dense(rows, features, classes, dtype)


def text_like(rows, features, classes=2, dtype=np.float64, words=80, seed=0):
    """Documents of varied length, whose words follow Zipf's law and are hashed to columns."""
    random = np.random.default_rng(seed)
    starts = np.concatenate([[0], np.cumsum(random.integers(words // 4, words * 7 // 4, rows))])
    ranks = (features ** random.random(starts[-1])).astype(np.int64)
    columns = (ranks * 2654435761 % features).astype(np.int32)
    values = random.random(starts[-1], dtype) / np.dtype(dtype).type(words**0.5)
    X = sparse.csr_matrix((values, columns, starts.astype(np.int32)), (rows, features))
    X.sum_duplicates()
    return X, noisy_labels(X, classes, random)
