"""`rosenblatt train --scheduler`: the features and model of a local run, from a cluster."""

import os
import shlex
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rosenblatt.dask import mixed_epochs
from rosenblatt.dask.arranging import TINY_BYTES, Arrangement, arrange
from rosenblatt.dask.checkpoints import Run, checkpoint_path, fingerprint
from rosenblatt.dask.cluster import Cluster, Remote, connected
from rosenblatt.dask.remote_reading import Part, Plan, Request, all_rows, read_files, shard_of
from rosenblatt.dask.shards import Shard, Split, joined
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.pipeline.fitting import Fit, Job, fit_held_rows
from rosenblatt.pipeline.inputs import Label, LearnedInputs
from rosenblatt.pipeline.learners import new_learner
from rosenblatt.pipeline.measure import Measure
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.report import training_report
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.streaming import held_out_share
from rosenblatt.pipeline.training import IN_MEMORY_BYTES, find_classes, finished_model

_SAMPLE_ROWS = 2_000


def train_on_cluster(
    files: Sequence[str],
    label: Label = None,
    *,
    scheduler: str,
    output: Path | None = None,
    resume: str | os.PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    **choices: Any,
) -> Model:
    """Like `rosenblatt.train`. A checkpoint stands beside any `output` until that is saved."""
    run = Run.begin(Settings(**choices), resume)
    if run.settings.estimator != "perceptron":
        raise InputError(f"--estimator {run.settings.estimator} can't be trained on a cluster.")
    checkpoint = checkpoint_path(output) if output else None
    if checkpoint and checkpoint.exists() and not (run.path and checkpoint.samefile(run.path)):
        raise InputError(
            f"{checkpoint} holds an interrupted run. {_resume_advice(checkpoint)} To start "
            "again, delete it."
        )
    earlier = Model.read(run.earlier_path) if run.earlier_path else None
    try:
        with connected(scheduler) as cluster:
            request = Request(label, reading, run.settings, earlier)
            model = _train(cluster, files, request, run, checkpoint)
    except BaseException:
        if checkpoint and checkpoint.exists():
            print(f"The last finished epoch is kept. {_resume_advice(checkpoint)}", file=sys.stderr)
        raise
    if output and checkpoint:
        model.save(output)
        checkpoint.unlink(missing_ok=True)
    return model


def _resume_advice(checkpoint: Path) -> str:
    return f"To go on, repeat the command with --resume {shlex.quote(str(checkpoint))}."


def _train(
    cluster: Cluster, files: Sequence[str], request: Request, run: Run, checkpoint: Path | None
) -> Model:
    plan, findings, parts = read_files(cluster, files, request)
    source: Any = plan
    settings, earlier = run.settings, request.earlier
    classes = find_classes(findings.survey, source, settings, earlier)
    job = Job(findings.survey, classes, settings, earlier.start() if earlier else None)
    if findings.nbytes <= TINY_BYTES and not (settings.epochs or run.done):
        fit = cluster.fetch(cluster.submit(fit_alone, job, *parts))
        with mixed_epochs.epoch_progress("Training", None, logged=True) as show:
            show(fit.outcome.mistakes)
        return finished_model(job, fit, source, earlier)

    features = job.final_features(findings.survey.statistics)
    shared = cluster.submit(replace, features)
    shards = cluster.map(shard_of, [(part, shared, classes) for part in parts])
    del parts
    learner = job.resumed_learner(features)
    if learner is None:
        sampled = cluster.map(sample_of, [(shard, len(shards)) for shard in shards])
        learner = cluster.fetch(cluster.submit(suited_learner, settings, classes, *sampled))
    data = arrange(cluster, shards, learner, settings.seed)
    del shards
    training = _Training(cluster, job, plan, features, data, run, checkpoint)
    fit = training.fit(learner, is_small=findings.nbytes <= IN_MEMORY_BYTES)
    return finished_model(job, fit, source, earlier)


@dataclass(frozen=True)
class _Training:
    cluster: Cluster
    job: Job
    plan: Plan
    features: Features
    data: Arrangement
    run: Run
    checkpoint: Path | None

    def fit(self, start: LinearLearner, *, is_small: bool) -> Fit:
        """As on one machine, small data is trained on twice: all of it, and with rows held out."""
        cluster, settings, rows = self.cluster, self.job.settings, self.data.profile.rows
        share = held_out_share(rows)
        holds_out = settings.holdout and rows * share >= len(self.data.shards)
        split = self.data.holding_out(cluster, share, settings.seed) if holds_out else self.data
        learner, outcome = self._kept_epochs(self.data if is_small else split, start)
        measured = learner
        if holds_out and is_small:
            with mixed_epochs.epoch_progress("Measuring", settings.epochs, logged=False) as show:
                measured, _ = mixed_epochs.train(
                    *(cluster, split, start, settings.schedule(rows)),
                    on_epoch=lambda done, _: show([epoch.mistakes for epoch in done]),
                )
        measure = self._measure(mixed_epochs.sent(cluster, measured), split)
        if holds_out and not is_small:
            state = mixed_epochs.sent(cluster, learner)
            learner = cluster.fetch(
                mixed_epochs.start_epoch(cluster, split, state, settings.seed, part="held")[0]
            )
        if not measure.rows:  # Each class has a single row in each shard, and keeps it.
            measure = self._measure(mixed_epochs.sent(cluster, learner), self.data)
        unit = _size(learner) / _size(measured) if is_small else 1
        return Fit(self.features, learner, outcome, measure, measure.sharpness(unit))

    def _kept_epochs(
        self, data: Arrangement, start: LinearLearner
    ) -> tuple[LinearLearner, Outcome]:
        run, settings = self.run, self.job.settings
        identity = fingerprint(self.features, self.job.classes, data.profile)
        run.check_data(identity)

        def on_epoch(done: Sequence[mixed_epochs.Epoch], state: Remote) -> None:
            mistakes = [epoch.mistakes for epoch in done]
            if self.checkpoint:
                run.save(self._unfinished(state, mistakes), done, identity, self.checkpoint)
            show(mistakes)

        with mixed_epochs.epoch_progress("Training", settings.epochs, logged=True) as show:
            arguments = data, run.learner or start, settings.schedule(data.profile.rows)
            return mixed_epochs.train(self.cluster, *arguments, on_epoch=on_epoch, done=run.done)

    def _unfinished(self, state: Remote, mistakes: list[int]) -> Model:
        one_shard = replace(self.data, shards=self.data.shards[:1])
        outcome = Outcome(mistakes, "interrupted", was_improving=False)
        learner = self.cluster.fetch(state)
        fit = Fit(self.features, learner, outcome, self._measure(state, one_shard), None)
        report = training_report(self.job, fit, self.plan.layout, self.plan.description)
        inputs = LearnedInputs(self.plan.layout, self.features)
        return Model(inputs, self.job.classes, learner, None, report)

    def _measure(self, state: Remote, data: Arrangement) -> Measure:
        model, count = self.cluster.submit(LinearLearner.predictor, state), len(data.shards)
        pairs = zip(data.shards, data.splits or [None] * count, strict=True)
        calls = [(model, len(self.job.classes), count, *pair) for pair in pairs]
        return self.cluster.total(merged_measure, measure_of, calls)


def _size(learner: LinearLearner) -> float:
    """Stands for the size of a model's scores, between two fits to nearly the same rows."""
    return float(np.linalg.norm(learner.predictor().coef)) or 1.0


def fit_alone(job: Job, *parts: Part) -> Fit:
    return fit_held_rows(job, all_rows(job.survey, *parts))


def sample_of(shard: Shard, shards: int) -> Shard:
    return shard[np.arange(0, len(shard), len(shard) * shards // _SAMPLE_ROWS + 1)]


def suited_learner(settings: Settings, classes: Classes, *samples: Shard) -> LinearLearner:
    return new_learner(settings, classes, joined(*samples).rows)


def measure_of(
    model: LinearPredictor, classes: int, shards: int, shard: Shard, split: Split | None
) -> Measure:
    measure = Measure("training" if split is None else "held-out")
    rows = sample_of(shard, shards) if split is None else shard[split.held]
    measure.add(model, rows.rows, rows.targets, classes)
    return measure


def merged_measure(first: Measure, *others: Measure) -> Measure:
    total = deepcopy(first)
    for other in others:
        total.merge(other)
    return total
