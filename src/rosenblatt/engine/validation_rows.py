"""Setting rows aside to measure a model on."""

import numpy as np


def split_rows(codes: np.ndarray, fraction: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorted row numbers to train on and to hold out. Every class keeps a row for training."""
    counts = np.bincount(codes)
    # Rounding the running total gives rare classes their share between them.
    quotas = np.diff(np.ceil(counts.cumsum() * fraction - 1e-9), prepend=0).astype(int)
    quotas = np.minimum(quotas, np.maximum(counts - 1, 0))
    narrow = codes.astype(np.uint16) if len(counts) <= 1 << 16 else codes  # Sorts by radix.
    by_class = np.argsort(narrow, kind="stable")
    random = np.random.default_rng(seed)
    is_held = np.zeros(len(codes), bool)
    for start, count, quota in zip(counts.cumsum() - counts, counts, quotas, strict=True):
        is_held[by_class[start + random.choice(count, quota, replace=False, shuffle=False)]] = True
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)
