"""`partial_fit` for a model that was trained from files: one pass over more rows of a table."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from rosenblatt.engine.matrices import Matrix
from rosenblatt.features.arrivals import with_arrivals
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.labels.classes import Targets
from rosenblatt.pipeline.first_pass import FirstPass
from rosenblatt.pipeline.job import Job
from rosenblatt.pipeline.matrix_model import MatrixModel
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.pipeline.resuming import has_room
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.strongest import with_ngram_names

_STEP, _STEP_AMONG_COLUMNS = 20.0, 2.0  # The longest, for an eager stream.


def learn_rows(
    model: MatrixModel, known: Features, rows: NewRows, y: Any, exact_labels: bool
) -> None:
    first_pass = FirstPass(deepcopy(known.encoder))
    block = Block.joined([first_pass.add(batch) for batch in rows.batches(y)])
    layout = rows.source.layout
    classes = first_pass.classes(layout, exact=exact_labels, earlier=model.classes)
    first_pass.tally.warn_of_unlabelled(classes)
    job = Job(first_pass, classes, Settings())
    if not job.rows:
        return
    block = block.where(job.has_label(block.tags))
    most = job.settings.most_features(len(classes))
    features = with_arrivals(known, first_pass.encoder, block.entries, most)
    X, codes = job.examples(features, block)
    learn(model, features, X, Targets(classes, codes))
    model.features = with_ngram_names(features, model.learner, first_pass.samples)


def learn(model: MatrixModel, features: Features, X: Matrix, targets: Targets) -> None:
    """One pass over X. The features and the classes may have grown from the model's."""
    learner = model.growing_learner
    rule, is_eager = learner.rule, learner.is_eager
    if learner.watch is None:
        known, rule = model.growing_features, replace(rule, average="auto")
        if is_eager := has_room(known, model.rows_learned):
            # A step in the bias would move every row's score, as one in a table's columns does.
            is_shared = known.encoder.numbers or known.encoder.categoricals
            step = _STEP_AMONG_COLUMNS if is_shared else _STEP
            rule = replace(rule, eta=step, fit_intercept=False, draws_margin=False)
    model.learn(
        *(X, targets, targets.classes.positions_of(model.classes)),
        features=features,
        rule=rule,
        past_rows=model.rows_learned,
        is_eager=is_eager,
    )
