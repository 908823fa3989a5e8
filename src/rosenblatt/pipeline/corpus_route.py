"""Where sentences part from tables: in `train`, and in opening a model file."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rosenblatt.engine.registry import SEQUENCE_KIND, TASKS
from rosenblatt.errors import InputError
from rosenblatt.files.model_file import read_model, reporting_damage
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.pipeline.model import Label, Model
from rosenblatt.pipeline.settings import Settings
from rosenblatt.sequences.recognition import as_paths, names_a_corpus

if TYPE_CHECKING:  # A table's job needn't wait for the import.
    from rosenblatt.sequences.sequence_model import SequenceModel
    from rosenblatt.sequences.word_list import Lexicon

_SHARED_OPTIONS = ("epochs", "margin", "seed", "holdout")


def read_any_model(path: str | os.PathLike[str]) -> "Model | SequenceModel":
    """Any model file, an estimator's included, without importing scikit-learn."""
    header, arrays = read_model(path)
    with reporting_damage(path):
        return restore_any_model(header, arrays)


def restore_any_model(header: dict[str, Any], arrays: dict[str, Any]) -> "Model | SequenceModel":
    if header["kind"] not in (SEQUENCE_KIND, *TASKS.values()):
        return Model.restore(header, arrays)
    from rosenblatt.sequences.sequence_model import SequenceModel

    return SequenceModel.restore(header, arrays)


def is_for_sentences(
    data: Any, label: Label, reading: ReadOptions, task: str | None, lexicon: "Lexicon | None"
) -> bool:
    if task is not None or lexicon is not None:
        return True
    labels = _listed(label)
    return len(labels) == 1 and names_a_corpus(data, labels[0], reading)


def _listed(label: Label) -> list[str | int | None]:
    return (
        [label] if isinstance(label, str) or not isinstance(label, Sequence) else [*label] or [None]
    )


def train_on_sentences(
    data: Any,
    label: Label,
    reading: ReadOptions,
    settings: Settings,
    task: str | None,
    lexicon: "Lexicon | None",
    earlier: "Model | SequenceModel | None",
) -> "SequenceModel":
    from rosenblatt.sequences.corpus_training import CorpusChoices, train_on_corpus

    if isinstance(earlier, Model):
        raise InputError("The resumed model classifies a table's rows, and can't learn sentences.")
    if (paths := as_paths(data)) is None:
        raise InputError("Name a corpus's files, or give lists to Tagger or Segmenter.")
    if len(labels := _listed(label)) > 1:
        raise InputError("A tagger learns one column of tags: give --label once.")
    given, defaults = settings.options(), Settings().options()
    for name in given:
        if name not in _SHARED_OPTIONS and given[name] != defaults[name]:
            raise InputError(
                f"--{name.replace('_', '-')} is for tables, but these are sentences. If the file "
                "is a table after all, say --format csv."
            )
    choices = CorpusChoices(task, lexicon, **{name: given[name] for name in _SHARED_OPTIONS})
    return train_on_corpus(paths, labels[0], reading, choices, earlier)
