"""Finding the latest rows of a table that is sorted by a date."""

from functools import partial

import numpy as np

from rosenblatt.features.statistics import Statistics, is_sampled
from rosenblatt.pipeline.dataset import Choice, Dataset
from rosenblatt.pipeline.job import Job

_FEWEST_ROWS, _SAMPLE_ROWS = 200, 2_000
_IN_ORDER = 0.97  # The correlation of ranks. Logs are seldom in perfect order.


def earlier_and_latest(job: Job, data: Dataset, share: float) -> tuple[Choice, Choice] | None:
    """All but the latest `share` of the rows, and those. None unless a date orders the rows."""
    numbers = job.first_pass.encoder.numbers
    dates = [at for at, column in enumerate(numbers) if column.role == "date"]
    if not dates or job.rows < _FEWEST_ROWS or job.start:
        return None
    rows = data.few(partial(is_sampled, _SAMPLE_ROWS / job.rows))
    sample = rows.total(partial(Statistics, len(numbers)), Statistics.add).sample
    for days in sample.numbers.T[dates]:
        known = days[days == days]
        if len(known) < len(days) / 2 or len(np.unique(known)) < 3:
            continue
        ordered, serials = np.sort(known), sample.tags["serial"][days == days]
        ranks = ordered.searchsorted(known) + ordered.searchsorted(known, "right")
        if abs(trend := np.corrcoef(ranks, serials)[0, 1]) >= _IN_ORDER:
            cut = job.first_pass.rows * (1 - share if trend > 0 else share)
            return partial(_is_after, cut, trend < 0), partial(_is_after, cut, trend > 0)
    return None


def _is_after(cut: float, wanted: bool, tags: np.ndarray) -> np.ndarray:
    return (tags["serial"] >= cut) == wanted
