"""`rosenblatt.train`: from files or a frame, through the procedure, to a model."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import fields, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol

from rosenblatt.engine.epochs import Report
from rosenblatt.engine.registry import AUTO
from rosenblatt.engine.rehearsal import REHEARSAL
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.files.reading import (
    DataBatch,
    LabelKeys,
    Layout,
    ReadOptions,
    Source,
    TableBatch,
    open_data,
)
from rosenblatt.files.roles import forced_roles
from rosenblatt.files.row_store import RowStore
from rosenblatt.phrases import shown
from rosenblatt.pipeline import corpus_route, procedure
from rosenblatt.pipeline.column_plan import SpreadSample, plan_encoder, replanned
from rosenblatt.pipeline.dataset import Dataset, MemoryRows
from rosenblatt.pipeline.first_pass import FirstPass
from rosenblatt.pipeline.job import Job, Start
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.new_rows import pass_on_notes
from rosenblatt.pipeline.other_data import ColumnWatch
from rosenblatt.pipeline.resuming import progress
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.stored_rows import StoredRows
from rosenblatt.pipeline.strongest import with_ngram_names
from rosenblatt.pipeline.training_report import training_report
from rosenblatt.progress import progress_bar

if TYPE_CHECKING:
    from rosenblatt.sequences.sequence_model import SequenceModel
    from rosenblatt.sequences.word_list import Lexicon

_KEPT_ON_RESUMING = (
    *("estimator", "kernel", "gamma", "degree", "margin", "balanced"),
    *("numeric", "categorical", "text", "ignore", "day_first", "ngrams"),
)


class Origin(Protocol):
    """What training needs to know of its files once they have been read."""

    name: str
    description: str
    layout: Layout


def train(
    data: Any,
    label: LabelKeys = None,
    *,
    resume: "Model | SequenceModel | str | os.PathLike[str] | None" = None,
    reading: ReadOptions | None = None,
    task: str | None = None,
    lexicon: "Lexicon | None" = None,
    **choices: Any,
) -> "Model | SequenceModel":
    """Train an averaged perceptron with a margin on a labelled table or LIBSVM file.

    Parameters
    ----------
    data
        A path, a list of paths, a pandas or Polars frame, or a dictionary of columns.
    label
        The label column's name, or its position from 1. The default is the last. A list of
        columns, each with two values, trains a layer with a unit for each.
    resume
        A model, or its file, to continue from. It is left as it was.
    reading
        A `ReadOptions`, to override what is inferred about the files. Its fields, such as
        `separator` and `missing`, can also be given as keywords.
    task, lexicon
        For sentences: "tag", which CoNLL files need not say, or "segment", with a list of words.
    **choices
        The options of `rosenblatt train`: `estimator`, `kernel`, `gamma`, `degree`, `epochs`,
        `margin`, `balanced`, `weight`, `seed`, `holdout`, `numeric`, `categorical`, `text`,
        `ignore`, `day_first`, `ngrams`, `max_features` and `exact_labels`.

    Examples
    --------
    >>> sizes = {"size": [1, 2, 8, 9], "kind": ["small", "small", "large", "large"]}
    >>> train(sizes).predict({"size": [0, 10]}).tolist()
    ['small', 'large']
    """
    keys = label if isinstance(label, list | tuple) else [label]
    # A list of labels, passed in place of a column's name, repeats itself.
    if not all(isinstance(key, str | Integral | None) for key in keys) or len({*keys}) < len(keys):
        raise InputError(
            "`label` names a column of the data. Put the labels in a column, or use "
            "rosenblatt.Perceptron().fit(X, y) for a matrix and its labels."
        )
    given = {f.name: choices.pop(f.name) for f in fields(ReadOptions) if f.name in choices}
    reading, settings = replace(reading or ReadOptions(), **given), Settings.chosen(**choices)
    earlier = (
        corpus_route.read_any_model(resume) if isinstance(resume, str | os.PathLike) else resume
    )
    if not isinstance(earlier, Model | None) or corpus_route.is_for_sentences(
        data, label, reading, task, lexicon
    ):
        return corpus_route.train_on_sentences(
            data, label, reading, settings, task, lexicon, earlier
        )
    with ExitStack() as cleanup:
        source = cleanup.enter_context(open_for_training(data, label, reading, settings, earlier))
        with progress_bar("Reading", 1) as report:
            first_pass, rows = _read(source, settings, earlier, cleanup, report)
        if earlier is None:
            pass_on_notes(source.notes)
        job = new_job(first_pass, source, settings, earlier, not earlier and source.label_is_text)
        with progress_bar("Training", settings.epochs) as report:
            fit = procedure.fit(replace(job, report=report), rows)
    return finished_model(job, fit, source, earlier)


@contextmanager
def open_for_training(
    data: Any,
    label: LabelKeys,
    reading: ReadOptions | None,
    settings: Settings,
    earlier: Model | None,
) -> Iterator[Source]:
    if earlier is None:
        ignored = [*settings.ignore, *([] if settings.weight is None else [settings.weight])]
        choices: dict[str, Any] = {"as_number": settings.numeric, "ignore": ignored}
        as_text = (*settings.categorical, *settings.text)
        with open_data(data, reading, label, as_text=as_text, **choices) as source:
            source.weigh_by(settings.weight)
            yield source
        return
    given, defaults = settings.options(), Settings().options()
    own = "estimator", earlier.report.get("estimator")
    for name in _KEPT_ON_RESUMING:
        if given[name] != defaults[name] and (name, given[name]) != own:
            option = name.replace("_", "-")
            raise InputError(f"A resumed model keeps its features and its rule: drop --{option}.")
    _start_of(earlier)  # A model that can't go on is refused before any file is read.
    with earlier.open(data, reading, label, need_label=True) as rows:
        assert isinstance(rows.source, Source)
        rows.source.weigh_by(settings.weight)
        yield rows.source


def _start_of(model: Model) -> Start:
    return Start(model.growing_features, model.classes, model.growing_learner, model.rows_learned)


def _read(
    source: Source, settings: Settings, earlier: Model | None, cleanup: ExitStack, report: Report
) -> tuple[FirstPass, Dataset]:
    def parse(
        encoder: Encoder | None, batches: Iterator[DataBatch]
    ) -> tuple[FirstPass, Dataset, SpreadSample]:
        is_guess, spread, held, store = encoder is None, SpreadSample(), [], None
        if encoder is None:
            encoder, batches = plan_encoder(source, batches, settings)
        first_pass = FirstPass(deepcopy(encoder) if earlier else encoder)
        watch = ColumnWatch(earlier.growing_features, earlier.report) if earlier else None
        for batch in watch.over(batches) if watch else batches:
            is_all = not first_pass.rows and batch.progress >= 1
            if is_guess and isinstance(batch, TableBatch) and not is_all:
                spread.add(batch.frame)
            if not (first_pass.rows or earlier):
                _expect_units(settings, encoder, batch)
            held.append(first_pass.add(batch))
            if first_pass.nbytes > procedure.SMALL_BYTES and settings.learner.streams:
                store = files.enter_context(RowStore()) if store is None else store
                while held:
                    store.append(held.pop(0))
            report(batch.progress, f"{first_pass.rows:,} rows")
        pass_on_notes(watch.notes(source.name) if watch else ())
        rows = MemoryRows(Block.joined(held)) if store is None else StoredRows(store)
        return first_pass, rows, spread

    files = cleanup.enter_context(ExitStack())
    known = earlier.growing_features.encoder if earlier else None
    first_pass, rows, spread = source.scan(partial(parse, known))
    if better := replanned(first_pass.encoder, spread, forced_roles(source, settings), settings):
        files.close()
        first_pass, rows, _ = source.scan(partial(parse, better))
    return first_pass, rows


def _expect_units(settings: Settings, encoder: Encoder, first: DataBatch) -> None:
    may_have = settings.has_units or settings.estimator == AUTO
    if may_have and (encoder.numbers or encoder.categoricals) and first.labels is not None:
        REHEARSAL.expect_units(first.labels.drop_nulls().n_unique())


def new_job(
    first_pass: FirstPass,
    origin: Origin,
    settings: Settings,
    earlier: Model | None,
    labels_are_text: bool = False,
) -> Job:
    classes = first_pass.classes(
        origin.layout,
        exact=settings.exact_labels,
        earlier=earlier.classes if earlier else None,
        as_text=labels_are_text,
    )
    if earlier:
        has_units = earlier.growing_features.association is not None
        settings = replace(settings, estimator="association" if has_units else "perceptron")
    job = Job(first_pass, classes, settings, _start_of(earlier) if earlier else None)
    if not job.rows:
        raise InputError(f"No row of {origin.name} has a label.")
    if not job.weighting.shares.any() and settings.weight is not None:
        raise InputError(f"Every row of {origin.name} that has a label has the weight 0.")
    if len(classes) < 2:
        raise InputError(
            f"Every row of {origin.name} has the label {shown(classes.names[0])}, but a classifier "
            "needs two classes or more. Is --label the right column?"
        )
    if classes.multilabel and (settings.has_units or not settings.learner.streams):
        raise InputError(
            f"The {settings.estimator} estimator takes one label a row, but these rows have "
            "several. Leave --estimator out."
        )
    first_pass.tally.warn_of_unlabelled(classes)
    return job


def finished_model(job: Job, fit: procedure.Fit, origin: Origin, earlier: Model | None) -> Model:
    if (encoder := job.first_pass.encoder).is_full:
        largest = max(encoder.spellings, key=lambda name: len(encoder.spellings[name]))
        warnings.warn(
            f"Only the first {len(encoder.categories):,} categories are used, most of them from "
            f"column {shown(largest)}. --ignore leaves it out, and --text hashes all its values.",
            stacklevel=1,
        )
    layout, learner = (earlier and earlier.layout) or origin.layout, fit.trained.learner
    features = with_ngram_names(fit.trained.features, learner, job.first_pass.samples)
    sharpness = fit.sharpness
    # A resumed model may have met the held-out rows before, and would seem too sure of them.
    if earlier and earlier.sharpness is not None and job.classes is earlier.classes:
        sharpness = earlier.sharpness
    report = training_report(job, fit, layout, origin.description)
    report |= progress(job, job.start, fit.trained) if job.start else {}
    report["balanced"] |= bool(earlier and earlier.report.get("balanced"))
    return Model(features, job.classes, learner, sharpness, layout, report)
