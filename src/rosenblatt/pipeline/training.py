"""Training a model from files or a frame."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import fields, replace
from numbers import Integral
from typing import Any

from rosenblatt.engine.epochs import Report
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.files.features.rows import Rows
from rosenblatt.files.reading import ReadOptions, Source, open_data
from rosenblatt.files.row_store import RowStore
from rosenblatt.phrases import shown
from rosenblatt.pipeline.fitting import Fit, Job, fit_held_rows
from rosenblatt.pipeline.inputs import Label, LearnedInputs, pass_on_notes
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.report import training_report
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.streaming import fit_stored_rows
from rosenblatt.pipeline.survey import Survey, plan_encoder
from rosenblatt.pipeline.weights import with_ngram_names
from rosenblatt.progress import progress_bar

IN_MEMORY_BYTES = 24 << 20
"""Parsed rows beyond this size go to temporary files."""
_KEPT_ON_RESUMING = (
    *("estimator", "kernel", "gamma", "degree", "margin"),
    *("numeric", "categorical", "text", "ignore", "day_first", "ngrams"),
)


def train(
    data: Any,
    label: Label = None,
    *,
    resume: Model | str | os.PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    **choices: Any,
) -> Model:
    """Train an averaged perceptron with a margin on a labelled table or LIBSVM file.

    Parameters
    ----------
    data
        A path, a list of paths, a pandas or Polars frame, or a dictionary of columns.
    label
        The label column's name, or its position from 1. The default is the last.
    resume
        A model, or its file, to continue from. It is left as it was.
    reading
        A `ReadOptions`, to override what is inferred about the files. Its fields, such as
        `separator` and `missing`, can also be given as keywords.
    **choices
        The options of `rosenblatt train`: `estimator`, `kernel`, `gamma`, `degree`, `epochs`,
        `margin`, `seed`, `holdout`, `numeric`, `categorical`, `text`, `ignore`, `day_first`,
        `ngrams`, `max_features` and `exact_labels`.

    Examples
    --------
    >>> sizes = {"size": [1, 2, 8, 9], "kind": ["small", "small", "large", "large"]}
    >>> train(sizes).predict({"size": [0, 10]}).tolist()
    ['small', 'large']
    """
    if not isinstance(label, str | Integral | None):
        raise InputError(
            "`label` names a column of the data. Put the labels in a column, or use "
            "rosenblatt.Perceptron().fit(X, y) for a matrix and its labels."
        )
    given = {f.name: choices.pop(f.name) for f in fields(ReadOptions) if f.name in choices}
    reading, settings = replace(reading or ReadOptions(), **given), Settings(**choices)
    earlier = resume if resume is None or isinstance(resume, Model) else Model.read(resume)
    with ExitStack() as cleanup:
        source = cleanup.enter_context(open_for_training(data, label, reading, settings, earlier))
        with progress_bar("Reading", 1) as report:
            survey, rows = source.scan(
                lambda batches: _read(source, batches, settings, earlier, cleanup, report)
            )
        if earlier is None:
            pass_on_notes(source)
        classes = find_classes(
            survey, source, settings, earlier, not earlier and source.label_is_text
        )
        with progress_bar("Training", settings.epochs) as report:
            job = Job(survey, classes, settings, earlier.start() if earlier else None, report)
            fit = fit_held_rows(job, rows) if isinstance(rows, Rows) else fit_stored_rows(job, rows)
    return finished_model(job, fit, source, earlier)


def open_for_training(
    data: Any, label: Label, reading: ReadOptions | None, settings: Settings, earlier: Model | None
) -> Any:
    """A context manager that gives the `Source`."""
    if earlier is None:
        as_text = (*settings.categorical, *settings.text)
        choices: Any = {
            "as_text": as_text,
            "as_number": settings.numeric,
            "ignore": settings.ignore,
        }
        return open_data(data, reading, label, **choices)
    for name in _KEPT_ON_RESUMING:
        if getattr(settings, name) != getattr(Settings, name):
            option = name.replace("_", "-")
            raise InputError(f"A resumed model keeps its features and its rule: drop --{option}.")
    return earlier.learned_inputs.open(data, reading, label, need_label=True)


def _read(
    source: Source,
    batches: Iterator[Any],
    settings: Settings,
    earlier: Model | None,
    cleanup: ExitStack,
    report: Report,
) -> tuple[Survey, Rows | RowStore]:
    if earlier is None:
        encoder, batches = plan_encoder(source, batches, settings)
    else:
        encoder = deepcopy(earlier.start().features.encoder)
    survey, held, size, store = Survey(encoder), [], 0, None
    for batch in batches:
        held.append(survey.add(batch))
        size += held[-1].nbytes
        if size > IN_MEMORY_BYTES and settings.streams:
            store = cleanup.enter_context(RowStore()) if store is None else store
            while held:
                store.append(held.pop(0))
        report(batch.progress, f"{survey.statistics.rows:,} rows")
    return survey, Rows.joined(held) if store is None else store


def find_classes(
    survey: Survey, source: Source, settings: Settings, earlier: Model | None, as_text: bool = False
) -> Classes:
    known = earlier.classes if earlier else None
    classes = survey.classes(source, exact=settings.exact_labels, earlier=known, as_text=as_text)
    if not (classes.multilabel or (classes.targets(survey.tally.codes) >= 0).any()):
        raise InputError(f"No row of {source.name} has a label.")
    if len(classes) < 2:
        raise InputError(
            f"Every row of {source.name} has the label {shown(classes.names[0])}, but a classifier "
            "needs two classes or more. Is --label the right column?"
        )
    classes.warn_of_unlabelled(survey.tally)
    return classes


def finished_model(job: Job, fit: Fit, source: Source, earlier: Model | None) -> Model:
    if (encoder := job.survey.encoder).is_full:
        largest = max(encoder.spellings, key=lambda name: len(encoder.spellings[name]))
        warnings.warn(
            f"Only the first {len(encoder.categories):,} categories are used, most of them from "
            f"column {shown(largest)}. --ignore leaves it out, and --text hashes all its values.",
            stacklevel=1,
        )
    layout = earlier.learned_inputs.layout if earlier else source.layout
    features = replace(fit.features)  # Without the lookup table, which saving has no use for.
    features = with_ngram_names(features, fit.learner.predictor(), job.survey)
    sharpness = fit.sharpness
    # A resumed model may have met the held-out rows before, and would seem too sure of them.
    if earlier and earlier.sharpness is not None and job.classes is earlier.classes:
        sharpness = earlier.sharpness
    report = training_report(job, fit, layout, source.description)
    return Model(LearnedInputs(layout, features), job.classes, fit.learner, sharpness, report)
