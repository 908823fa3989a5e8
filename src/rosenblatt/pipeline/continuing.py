"""`partial_fit` for a model that was trained from files: one pass over more rows of a table."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.labels.classes import Targets
from rosenblatt.pipeline.first_pass import FirstPass
from rosenblatt.pipeline.job import Job
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.strongest import with_ngram_names

if TYPE_CHECKING:
    from rosenblatt.pipeline.model import Model


def learn_rows(model: "Model", known: Features, rows: NewRows, y: Any, exact_labels: bool) -> None:
    first_pass = FirstPass(deepcopy(known.encoder))
    block = Block.joined([first_pass.add(batch) for batch in rows.batches(y)])
    layout = rows.source.layout
    classes = first_pass.classes(layout, exact=exact_labels, earlier=model.classes)
    first_pass.tally.warn_of_unlabelled(classes)
    job = Job(first_pass, classes, Settings())
    if not job.rows:
        return
    block = block.where(job.has_label(block.tags))
    (statistics := job.new_statistics()).add(block)
    features = job.features(statistics, known)
    X, codes = job.examples(features, block)
    model.learn(X, Targets(classes, codes), classes.positions_of(model.classes), features=features)
    model.features = with_ngram_names(features, model.learner, first_pass.samples)
