"""Column statistics and scaling for rows read from files. NaN stands for a missing number."""

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel

_TILE = 64
# Far beyond any useful value, and small enough that its square is a finite float32.
LARGEST = 1e15


@lean_kernel
def narrow_columns(
    columns: np.ndarray, origins: np.ndarray, factors: np.ndarray, rows: np.ndarray
) -> None:
    """Set rows[i, j] to (columns[j, i] - origins[j]) * factors[j], a tile at a time."""
    for first in range(0, len(rows), _TILE):
        tile = rows[first : first + _TILE]
        for j in range(len(columns)):
            column, origin, factor = columns[j, first : first + _TILE], origins[j], factors[j]
            for i in range(len(tile)):
                value = (column[i] - origin) * factor
                tile[i, j] = LARGEST if value > LARGEST else -LARGEST if value < -LARGEST else value


@lean_kernel
def add_moments(rows: np.ndarray, moments: np.ndarray, ends: np.ndarray) -> None:
    """Add each column's count, sum and sum of squares to `moments`, and widen its two `ends`."""
    counts, sums, squares, lows, highs = moments[0], moments[1], moments[2], ends[0], ends[1]
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(row)):
            present = row[j] == row[j]
            value = np.float64(row[j]) if present else 0.0
            counts[j] += 1.0 if present else 0.0
            sums[j] += value
            squares[j] += value * value
        for j in range(len(row)):
            lows[j] = row[j] if row[j] < lows[j] else lows[j]
            highs[j] = row[j] if row[j] > highs[j] else highs[j]


@lean_kernel
def add_entries(ids: np.ndarray, values: np.ndarray, counts: np.ndarray, peaks: np.ndarray) -> None:
    """Count each id's entries and, unless `peaks` is empty, track its largest magnitude."""
    for k in range(len(ids)):
        at = np.uint32(ids[k])
        counts[at] += 1
        if len(peaks):
            peaks[at] = max(peaks[at], abs(values[k]))


@lean_kernel
def standardise(rows: np.ndarray, terms: np.ndarray, bends: bool) -> None:
    """Fence, bend, centre and scale the rows in place. A missing number becomes the mean, or 0.

    `terms` holds each column's mean, scale, low and high fence, pivot and gain.
    """
    means, scales, lows, highs = terms[0], terms[1], terms[2], terms[3]
    pivots, gains, one = terms[4], terms[5], np.float32(1)
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(row)):
            row[j] = lows[j] if row[j] < lows[j] else highs[j] if row[j] > highs[j] else row[j]
        for j in range(len(row) if bends else 0):
            # A sixteenth root is nearly a logarithm, but quick, and the same on every CPU.
            away = (row[j] - pivots[j]) * gains[j]
            root = np.sqrt(np.sqrt(np.sqrt(np.sqrt(one + abs(away))))) - one
            row[j] = row[j] if gains[j] == 0 else -root if away < 0 else root
        for j in range(len(row)):
            row[j] = (row[j] - means[j]) * scales[j] if row[j] == row[j] else np.float32(0)


@lean_kernel
def assemble(
    numbers: np.ndarray,
    indptr: np.ndarray,
    ids: np.ndarray,
    values: np.ndarray,
    lookup: np.ndarray,
    text_end: int,
    text_bits: int,
    text_length: float,
    out_indptr: np.ndarray,
    out_columns: np.ndarray,
    out_values: np.ndarray,
) -> np.int64:
    """Write CSR rows: the numbers, then each known id's value, scaled, in that id's column.

    `lookup[id]` holds a column and a scale, which is 0 for an unknown id. Ids below `text_end`
    come in one run for each text column, and each run is brought to `text_length`.
    """
    count = np.uint64(0)
    one = np.uint64(1)
    out_indptr[0] = 0
    for i in range(len(numbers)):
        for j in range(numbers.shape[1]):
            out_columns[count] = j
            out_values[count] = numbers[i, j]
            count += one
        k, end = np.uint64(indptr[i]), np.uint64(indptr[i + 1])
        while k < end:
            is_text = ids[k] < text_end
            run_limit = ((ids[k] >> text_bits) + 1) << text_bits if is_text else 1 << 31
            run_start = count
            while k < end and ids[k] < run_limit:
                if ids[k] < len(lookup):
                    known = lookup[np.uint32(ids[k])]
                    out_columns[count] = known.column
                    out_values[count] = values[k] * known.scale
                    count += np.uint64(known.scale != 0)
                k += one
            if is_text and count > run_start:
                squares = 0.0
                for entry in range(run_start, count):
                    squares += out_values[entry] * out_values[entry]
                factor = np.float32(text_length / np.sqrt(squares))
                for entry in range(run_start, count):
                    out_values[entry] *= factor
        out_indptr[i + 1] = count
    return np.int64(count)


@lean_kernel
def hash_rows(
    numbers: np.ndarray,
    indptr: np.ndarray,
    ids: np.ndarray,
    values: np.ndarray,
    text_end: int,
    category_hashes: np.ndarray,
    hashes: np.ndarray,
) -> None:
    """Hash each row's n-grams or, if it has none, all of it. Floats are given as their bits."""
    for i in range(len(hashes)):
        words = rest = np.uint64(0)
        for j in range(numbers.shape[1]):
            rest += _scrambled(np.uint64(j), np.uint64(numbers[i, j]))
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            if ids[k] < text_end:
                words += _scrambled(np.uint64(ids[k]), np.uint64(values[k]))
            else:
                id_ = category_hashes[ids[k] - text_end] if len(category_hashes) else ids[k]
                rest += _scrambled(np.uint64(id_), ~np.uint64(values[k]) & np.uint64(2**32 - 1))
        hashes[i] = (words if words else rest) >> np.uint64(32)


@inlined
def _scrambled(place: np.uint64, value: np.uint64) -> np.uint64:
    mixed = ((place + np.uint64(1)) << np.uint64(32) | value) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
