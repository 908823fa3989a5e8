"""Training a tagger or a segmenter from files: hold sentences out, measure, and learn them too."""

import zlib
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from rosenblatt.engine.parameters import Schedule, checked_choice, checked_count
from rosenblatt.engine.registry import TASKS
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.phrases import shown
from rosenblatt.progress import progress_bar
from rosenblatt.sequences.chain_model import EPOCHS, TRAINING_BATCH, ChainModel, ChainSettings
from rosenblatt.sequences.corpus import Paths, open_corpora
from rosenblatt.sequences.corpus_layout import Label
from rosenblatt.sequences.sentences import Examples
from rosenblatt.sequences.sequence_model import SequenceModel
from rosenblatt.sequences.tag_scores import TaggingScores
from rosenblatt.sequences.templates import TokenFeatures
from rosenblatt.sequences.word_list import Lexicon, read_lexicon

_FEWEST_HELD, _MOST_MEASURED = 5, 5_000
_MOST_HELD_TOKENS = 100_000
_REFITTED_BATCHES = 2


@dataclass(frozen=True)
class CorpusChoices:
    """The options of `train` that apply to sentences."""

    task: str | None = None
    lexicon: Lexicon | None = None
    epochs: int | None = None
    margin: float | None = None
    seed: int = 0
    holdout: bool = True


@dataclass
class _Holdout:
    """Up to a tenth of the sentences, picked by their text so that copies stay together."""

    seed: int
    held: list[Examples] = field(default_factory=list)
    _digests: set[int] = field(default_factory=set)
    _tokens: int = 0

    def rest(self, batches: Iterable[Examples]) -> Iterator[Examples]:
        for batch in batches:
            to_hold, to_learn = [], []
            for sentence in batch.sentences:
                digest = zlib.crc32(" ".join(sentence).encode(), self.seed % 2**32)
                to_hold.append(digest % 10 == 0 and self._tokens < _MOST_HELD_TOKENS)
                if to_hold[-1]:
                    self._digests.add(digest)
                    self._tokens += len(sentence)
                to_learn.append(digest not in self._digests)
            if any(to_hold):
                self.held.append(batch.chosen(to_hold))
            yield batch.chosen(to_learn)


def train_on_corpus(
    data: Paths,
    label: Label,
    reading: ReadOptions,
    choices: CorpusChoices,
    earlier: SequenceModel | None,
) -> SequenceModel:
    model, formats = _starting_model(choices, earlier), dict[str, None]()
    if model.chain.splits and label is not None:
        raise InputError("A segmenter learns from the words alone: drop --label.")
    with open_corpora(data, reading, in_columns=not model.chain.splits) as corpora:

        def read() -> Iterator[Examples]:
            for corpus in corpora:
                formats[corpus.description] = None
                for examples in model.read(corpus, label):
                    sizes[0] += len(examples.sentences)
                    sizes[1] += sum(map(len, examples.sentences))
                    yield examples
                if not model.chain.splits:
                    model.column = model.column or corpus.tag_column(label, None)

        sizes = [0, 0]
        outcome, scores, is_held_out = _train(model, _merged(read()), choices)
    if len(model.classes_) < 2:
        raise InputError(
            f"Every token has the tag {shown(model.classes_[0])}. Is --label the right column?"
        )
    model.report = {
        "task": model.task,
        "format": ", ".join(formats),
        "label": model.column and model.column.name,
        "sentences": sizes[0],
        "tokens": sizes[1],
        "classes": model.classes_,
        "features": model.chain.features.table.width,
        "resumed": earlier is not None,
        "epochs": len(outcome.mistakes),
        "stop_reason": outcome.stop_reason,
        "measured_on": "held-out" if is_held_out else "training",
        "measured_sentences": scores.sentences,
        **{
            name: getattr(scores, name)
            for name in ("accuracy", "baseline", "precision", "recall", "f1")
        },
    }
    return model


def _starting_model(choices: CorpusChoices, earlier: SequenceModel | None) -> SequenceModel:
    usual = earlier.task if earlier else "tag" if choices.lexicon is None else "segment"
    task = checked_choice("task", choices.task or usual, *TASKS)
    if choices.lexicon is not None and task != "segment":
        raise InputError("--lexicon applies only with --task segment.")
    settings = earlier.settings if earlier else ChainSettings()
    epochs = EPOCHS if choices.epochs is None else checked_count("epochs", choices.epochs)
    schedule = Schedule(epochs, tol=None, seed=checked_count("seed", choices.seed, 0))
    margin = settings.margin if choices.margin is None else choices.margin
    settings = replace(settings, schedule=schedule, margin=margin)
    words = [] if choices.lexicon is None else read_lexicon(choices.lexicon)
    if earlier is None:
        blank = ChainModel.segmenter(words) if task == "segment" else ChainModel(TokenFeatures())
        return SequenceModel(blank, settings)
    if task != earlier.task:
        raise InputError(f"The resumed model's task is to {earlier.task}: drop --task.")
    model = SequenceModel(deepcopy(earlier.chain), settings, earlier.column)
    if words:
        model.chain.extend_lexicon(words)
    return model


def _train(
    model: SequenceModel, batches: Iterator[Examples], choices: CorpusChoices
) -> tuple[Outcome, TaggingScores, bool]:
    """Returns how training ended, the scores, and whether they are of held-out sentences."""

    def fit(student: SequenceModel, title: str, some: Iterable[Examples]) -> Outcome:
        with progress_bar(title, model.settings.schedule.max_iter) as report:
            return student.chain.fit(some, model.settings, report)

    head, holdout = list(islice(batches, _REFITTED_BATCHES + 1)), _Holdout(choices.seed)
    sample = head[0].cut(0, _MOST_MEASURED)
    if len(head) > _REFITTED_BATCHES:  # Too large to train twice, so the held-out few come last.
        every = chain((head.pop(0) for _ in range(len(head))), batches)
        outcome = fit(model, "Training", holdout.rest(every) if choices.holdout else every)
        scores = model.measure(holdout.held or [sample], is_checked=False)
        if holdout.held:
            fit(model, "Training on the held-out sentences", _merged(holdout.held))
        return outcome, scores, bool(holdout.held)
    rest = list(holdout.rest(head)) if choices.holdout else []
    sizes = [sum(len(batch.sentences) for batch in part) for part in (holdout.held, rest)]
    if min(sizes) < _FEWEST_HELD:
        return fit(model, "Training", head), model.measure([sample]), False
    trial = deepcopy(model)
    fit(trial, "Measuring", rest)
    return fit(model, "Training", head), trial.measure(holdout.held, is_checked=False), True


def _merged(pieces: Iterable[Examples]) -> Iterator[Examples]:
    """Batches of about TRAINING_BATCH tokens."""
    waiting, size, first = list[Examples](), 0, 0
    for piece in chain(pieces, [None]):
        if piece:
            waiting.append(piece)
            size += sum(map(len, piece.sentences))
        if size >= (TRAINING_BATCH if piece else 1):
            sentences = [sentence for part in waiting for sentence in part.sentences]
            tags = [own for part in waiting for own in part.tags or ()]
            yield Examples(sentences, tags or None, first)
            waiting, size, first = [], 0, first + len(sentences)
