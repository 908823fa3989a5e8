"""The margin for text and other wide rows, chosen on held-out ones.

Such rows can be learned by heart. A fixed margin does that best, which pays where the labels are
clean. Where they are noisy, a drawn one ranks better, and a wider one holds the weights back.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rosenblatt.features.statistics import Statistics
from rosenblatt.pipeline.job import WIDE_COLUMNS, Job
from rosenblatt.pipeline.measure import Measure

_DRAWN_MEANS = 10.0, 30.0
_NOISY = 0.5  # Of the log loss of guessing.
_MOST_CLASSES = 20
_FEWEST_ROWS = 200  # Fewer can't tell the margins apart.


def with_best_margin(
    job: Job, statistics: Callable[[], Statistics], trial: Callable[[Job], list[Measure]]
) -> tuple[Job, list[Measure]]:
    """The job to train, and its `trial`. Clean labels and narrow rows cost only that one."""
    settings = job.settings
    is_given = settings.epochs or settings.relative_margin is not None or job.start
    if is_given or settings.estimator != "perceptron" or job.classes.multilabel:
        return job, trial(job)
    parts = trial(job := replace(job, wide_draws=0.0))
    if (best := Measure.merged(parts)).rows < _FEWEST_ROWS or len(job.classes) > _MOST_CLASSES:
        return job, parts
    shares = best.card.support[best.card.support > 0] / best.card.weight
    is_noisy = best.log_loss > _NOISY * -(shares @ np.log(shares))
    if not is_noisy or np.count_nonzero(statistics().counts) <= WIDE_COLUMNS:
        return job, parts
    for mean in _DRAWN_MEANS:
        others = trial(other := replace(job, wide_draws=mean))
        if (measure := Measure.merged(others)).log_loss >= best.log_loss:
            break
        job, parts, best = other, others, measure
    return job, parts
