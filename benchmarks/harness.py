"""Timing contenders side by side, and printing the result as a Markdown table."""

import sys
import time
from pathlib import Path

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def race(contenders, rounds=3, seconds=2.0):
    """Each callable's best time. They take turns, and one that has used `seconds` sits out."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            if sum(times[name]) < seconds:
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    return {name: min(taken) for name, taken in times.items()}


def wanted(title):
    """Whether a workload matches the words given on the command line, if there are any."""
    return not sys.argv[1:] or any(word in title for word in sys.argv[1:])


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
