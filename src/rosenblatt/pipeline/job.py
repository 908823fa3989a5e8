"""What every fit to one data set shares: its labels, its settings and any model to start from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.epochs import Report
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.parameters import Rule, Schedule
from rosenblatt.engine.unit_choice import unit_groups, unit_rule
from rosenblatt.engine.unit_matrix import UnitMatrix
from rosenblatt.features.association_units import LabelledBlock
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.features.statistics import Statistics, sample_share
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.first_pass import FirstPass
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.weighting import Weighting

WIDE_COLUMNS = 500


class Start(NamedTuple):
    """The model that training continues from."""

    features: Features
    classes: Classes
    learner: LinearLearner
    rows: int


@dataclass(frozen=True)
class Job:
    first_pass: FirstPass
    classes: Classes
    settings: Settings
    start: Start | None = None
    report: Report | None = None
    wide_draws: float | None = None
    """The mean margin that held-out rows chose, in case the rows are wide: 0 for the fixed one."""

    @cached_property
    def _targets(self) -> np.ndarray:
        return self.classes.targets(self.first_pass.tally.codes)

    @cached_property
    def rows(self) -> int:
        """Those that have a label."""
        return int(self.first_pass.tally.counts[self.classes.has_label(self._targets)].sum())

    @cached_property
    def weighting(self) -> Weighting:
        return Weighting.of(self.first_pass.tally, self.classes, balanced=self.settings.balanced)

    def has_label(self, tags: np.ndarray) -> np.ndarray:
        return self.classes.has_label(self._targets)[tags["label"]]

    def targets(self, tags: np.ndarray) -> np.ndarray:
        return self._targets[tags["label"]]

    def examples(self, features: Features, block: Block) -> tuple[Matrix, np.ndarray]:
        """Labelled rows, as the engine takes them. The block is used up."""
        return features.matrix(block), self.targets(block.tags)

    def row_steps(self, tags: np.ndarray) -> np.ndarray | None:
        """What the engine multiplies each row's updates by, if the rows have weights."""
        return None if self.settings.weight is None else self.weighting.row_steps(tags["weight"])

    def new_statistics(self) -> Statistics:
        encoder, nbytes = self.first_pass.encoder, self.first_pass.nbytes
        share = sample_share(self.rows, nbytes * self.rows // self.first_pass.rows)
        return Statistics(len(encoder.numbers), share, with_peaks=encoder.libsvm)

    def features(self, statistics: Statistics, earlier: Features | None = None) -> Features:
        """Those of the rows behind `statistics`, after the `earlier` ones or the start's."""
        encoder, most = self.first_pass.encoder, self.settings.most_features(len(self.classes))
        if earlier := earlier or (self.start.features if self.start else None):
            return earlier.extended(encoder, statistics, most)
        linear = Features.fit(encoder, statistics, most)
        if not (self.settings.has_units and linear.width):
            return linear
        sample, classes = statistics.sample, len(self.classes)
        labelled = LabelledBlock(
            sample, self.targets(sample.tags), classes, self.row_steps(sample.tags)
        )
        groups = unit_groups(self.rows, classes)
        return linear.with_units(labelled, groups, self.settings.seed)

    def using(self, estimator: str) -> "Job":
        return replace(self, settings=replace(self.settings, estimator=estimator))

    def schedule(self, rows: int) -> Schedule:
        """For a fit to this many of the rows. Units are tried as they will be trained on all."""
        return self.settings.schedule(self.rows if self.settings.has_units else rows)

    def rule(self, sample: Matrix) -> Rule:
        """The update rule, with a margin that suits rows like these."""
        if isinstance(sample, UnitMatrix):
            epochs, margin = self.schedule(self.rows).max_iter, self.settings.relative_margin
            return unit_rule(sample.mean_square(), len(self.classes), epochs, margin)
        values = sample.data if is_sparse(sample) else sample.ravel()
        mean_square = float(np.square(values).sum(dtype=np.float64)) / sample.shape[0]
        is_wide = sample.shape[1] > max(WIDE_COLUMNS, 20 * len(values) / sample.shape[0])
        settings = self.settings
        if is_wide and self.wide_draws:
            settings = replace(settings, relative_margin=self.wide_draws)
        return replace(settings.rule(mean_square, is_wide), draws_margin=self._draws(is_wide))

    def _draws(self, is_wide: bool) -> bool:
        """A fixed margin is kept where it is asked for, and where it fits wide rows better."""
        settings, has_rare = self.settings, self.weighting.has_rare_class(self.classes)
        if settings.relative_margin is not None or not settings.learner.streams:
            return False
        if not is_wide:
            return has_rare or not settings.epochs
        if self.wide_draws is None:
            return has_rare and len(self.classes) == 2
        return self.wide_draws > 0

    def new_learner(self, sample: Matrix) -> LinearLearner:
        classes, layer = len(self.classes), self.classes.multilabel
        feature_major = not isinstance(sample, np.ndarray) and (classes > 2 or layer)
        rule = self.rule(sample)
        learner = LinearLearner(rule, classes, sample.shape[1], np.float32, layer, feature_major)
        learner.weigh_classes(self.weighting.class_steps(self.classes))
        return learner
