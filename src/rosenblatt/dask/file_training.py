"""`rosenblatt train --scheduler`: the procedure of a local run, over rows on a cluster."""

import os
import shlex
import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from rosenblatt.dask import mixed_epochs
from rosenblatt.dask.arranging import TINY_BYTES, Arrangement
from rosenblatt.dask.checkpoints import RunState, checkpoint_path, fingerprint
from rosenblatt.dask.cluster import Cluster, Remote, connected, itself
from rosenblatt.dask.cluster_rows import ClusterRows
from rosenblatt.dask.remote_reading import Plan, TrainingInput, read_files, renumbered
from rosenblatt.dask.shards import sample_of
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.pipeline import procedure
from rosenblatt.pipeline.dataset import MemoryRows
from rosenblatt.pipeline.job import Job
from rosenblatt.pipeline.measure import Measure
from rosenblatt.pipeline.model import Label, Model
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.training import finished_model, new_job
from rosenblatt.pipeline.training_report import training_report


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
    run = RunState.begin(Settings.chosen(**choices), resume)
    if not run.settings.learner.streams:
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
            request = TrainingInput(label, reading, run.settings, earlier)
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
    cluster: Cluster,
    files: Sequence[str],
    request: TrainingInput,
    run: RunState,
    checkpoint: Path | None,
) -> Model:
    plan, findings, parts = read_files(cluster, files, request)
    job = new_job(findings.first_pass, plan, run.settings, request.earlier)
    named = job  # Only naming the n-grams needs the samples of text, so they stay here.
    job = replace(job, first_pass=copy(job.first_pass))
    job.first_pass.samples = []
    whole, starts = cluster.submit(itself, job.first_pass), accumulate(findings.sizes, initial=0)
    blocks = cluster.map(renumbered, list(zip(parts, [whole] * len(parts), starts, strict=False)))
    del parts
    if job.first_pass.nbytes <= TINY_BYTES and not (run.settings.epochs or run.done):
        fit = cluster.fetch(cluster.submit(fit_gathered, job, *blocks))
        with mixed_epochs.epoch_progress("Training", None, logged=True) as show:
            show(fit.trained.outcome.mistakes)
    else:
        main_run = _CheckpointedRun(cluster, job, plan, run, checkpoint)
        fit = procedure.fit(job, ClusterRows(cluster, blocks, main_run))
    return finished_model(named, fit, plan, request.earlier)


def fit_gathered(job: Job, *blocks: Block) -> procedure.Fit:
    return procedure.fit(job, MemoryRows(Block.joined(blocks)))


@dataclass(frozen=True)
class _CheckpointedRun:
    cluster: Cluster
    job: Job
    plan: Plan
    run: RunState
    checkpoint: Path | None

    def __call__(
        self, features: Features, data: Arrangement, start: LinearLearner, schedule: Schedule
    ) -> tuple[LinearLearner, Outcome]:
        run, identity = self.run, fingerprint(features, self.job.classes, data.profile)
        run.check_data(identity)

        def on_epoch(done: Sequence[mixed_epochs.Epoch], state: Remote) -> None:
            mistakes = [epoch.mistakes for epoch in done]
            if self.checkpoint:
                model = self._unfinished(features, self.cluster.fetch(state), mistakes, data)
                run.save(model, done, identity, self.checkpoint)
            show(mistakes)

        with mixed_epochs.epoch_progress("Training", run.settings.epochs, logged=True) as show:
            arguments = data, run.learner or start, schedule
            return mixed_epochs.train(self.cluster, *arguments, on_epoch=on_epoch, done=run.done)

    def _unfinished(
        self, features: Features, learner: LinearLearner, mistakes: list[int], data: Arrangement
    ) -> Model:
        job, cluster, layout = self.job, self.cluster, self.plan.layout
        sample, measure = cluster.submit(sample_of, data.shards[0], 2_000), Measure(job.classes)
        rows = cluster.fetch(sample)
        measure.add(learner.predictor(), rows.rows, rows.targets)
        outcome = Outcome(mistakes, "interrupted", was_improving=False)
        trained = procedure.Trained(features, learner, outcome, job.new_statistics())
        report = training_report(
            job, procedure.Fit(trained, measure), layout, self.plan.description
        )
        return Model(features, job.classes, learner, None, layout, report)
