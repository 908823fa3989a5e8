"""A tagger or a segmenter: its features, tags and weights. It learns, answers and is saved."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import Any, Self

import numpy as np

from rosenblatt.compiled import sequence_features as kernels
from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.row_operations import Sparse
from rosenblatt.compiled.sequence_learning import ChainRule
from rosenblatt.compiled.viterbi import BARRED, best_tags
from rosenblatt.engine.parameters import Schedule, checked_count, checked_number
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.model_file import nest, unnest
from rosenblatt.sequences.alphabet import Strings, alphabet, code_points, offsets, text_of
from rosenblatt.sequences.chain_learner import ChainLearner, Lesson
from rosenblatt.sequences.sentences import Examples, batch_ends, check_lengths, packed
from rosenblatt.sequences.shelf import Shelf
from rosenblatt.sequences.tag_set import Tag, TagSet
from rosenblatt.sequences.templates import (
    FEATURES_BY_KIND,
    CharacterFeatures,
    Found,
    Packed,
    Sentence,
    SequenceFeatures,
)
from rosenblatt.sequences.word_list import WordList

EPOCHS = 20
TRAINING_BATCH, _ANSWERING_BATCH = 1 << 18, 1 << 12
"""In tokens, or a segmenter's characters."""

HELD_BATCHES = 4
"""With more than these, the text waits on disk, and its features are made again each epoch."""

_PLACES = "BMSE"
_MOST_WEIGHTS = 1 << 26
_FEWEST_HOLDERS = 5
_NAMED_A_TAG = 50
_SETTLED_STEP = 4.0
_ADDED_WORD_BONUS = 50

_best_tags = shortcut(best_tags)


@dataclass(frozen=True)
class ChainSettings:
    schedule: Schedule = field(default_factory=lambda: Schedule(EPOCHS, tol=None))
    margin: float = 1.0
    miss_cost: float = 2.0

    def __post_init__(self) -> None:
        checked_number("margin", self.margin, 0, 1000)
        checked_number("miss_cost", self.miss_cost, 0, 1000)


@dataclass
class ChainModel:
    features: SequenceFeatures
    tags: TagSet = field(default_factory=TagSet)
    learner: ChainLearner = field(default_factory=ChainLearner.blank)
    names: dict[int, str] = field(default_factory=dict)
    """The spelling of the strongest features, if enough sentences hold them to hide behind."""

    @classmethod
    def segmenter(cls, lexicon: Sequence[str] = ()) -> Self:
        features, words = CharacterFeatures(), Strings.of(lexicon)
        features.words.enter(words, words.starts, kernels.LISTED)
        return cls(features, TagSet([*_PLACES]))

    @property
    def splits(self) -> bool:
        return isinstance(self.features, CharacterFeatures)

    def fit(
        self,
        batches: Iterable[Examples],
        settings: ChainSettings,
        report: Callable[[float, str], None] = lambda done, note: None,
    ) -> Outcome:
        """Train for several epochs. A model that has learned before goes on, in smaller steps."""
        with ExitStack() as cleanup:
            shelf = Shelf[tuple[Packed, np.ndarray]](HELD_BATCHES, cleanup)
            for examples in batches:
                self.tags = self.tags.with_tags(examples.tags or (), examples.first)
                text, truth = self._read(examples)
                if len(truth):
                    self.features.meet(text)
                    shelf.append((text, truth))
            if not len(shelf):
                raise InputError("There are no tokens to learn from.")
            prepared = (self._prepare(*shelf[number]) for number in range(len(shelf)))
            held = [lesson for lesson in prepared if len(shelf) <= HELD_BATCHES]
            self._make_room()

            def lessons() -> Iterator[Lesson]:
                order = list(range(len(shelf)))
                if settings.schedule.shuffle:
                    Random(settings.schedule.seed + self.learner.seen).shuffle(order)
                return (held[k] if held else self._lesson(*shelf[k]) for k in order)

            rule = self._rule(settings, is_fresh=not self.learner.seen)
            outcome = self.learner.fit(lessons, rule, settings.schedule, report)
            self._name_strongest(shelf[0][0], held[0] if held else None)
        self._forget_unused()
        return outcome

    def learn(self, examples: Examples, settings: ChainSettings) -> None:
        """Learn each sentence once, in order, so that it doesn't matter how a stream is cut."""
        tag_count = len(self.tags.with_tags(examples.tags or ()).tags)
        whole = packed(self.features, examples, tag_count)  # What can fail does so now.
        for number in np.flatnonzero(np.diff(whole.bounds)).tolist():
            one = examples.cut(number, number + 1)
            self.tags = self.tags.with_tags(one.tags or ())
            text, truth = self._read(one)
            self.features.meet(text)
            lesson = self._prepare(text, truth)
            self._make_room()
            self.learner.learn(lesson, self._rule(settings, is_fresh=False), None)
        if len(examples.sentences) >= 100 and whole.bounds[-1]:
            self._name_strongest(whole)

    def _read(self, examples: Examples) -> tuple[Packed, np.ndarray]:
        text = packed(self.features, examples, len(self.tags.tags))
        if examples.tags is None:
            return text, tags_of_words(text.strings.starts)
        truth = self.tags.encode(examples.tags)
        self.tags.observe(truth, text.bounds)
        return text, truth

    def _prepare(self, text: Packed, truth: np.ndarray) -> Lesson:
        keys, table = self.features.keys(text, is_training=True), self.features.table
        most, had_room = (
            np.clip(_MOST_WEIGHTS // len(self.tags.tags), 1 << 18, 1 << 23),
            table.width,
        )
        table.enter(keys, most)
        if had_room < most <= table.width:
            warnings.warn(f"Only the first {most:,} features are used.", stacklevel=1)
        return Lesson(self.features.rows(text, keys), text.bounds, truth)

    def _lesson(self, text: Packed, truth: np.ndarray) -> Lesson:
        return Lesson(self._rows(text, is_training=True), text.bounds, truth)

    def _rows(self, text: Packed, is_training: bool = False) -> Sparse:
        return self.features.rows(text, self.features.keys(text, is_training))

    def _make_room(self) -> None:
        self.learner.make_room(self.features.table.width, len(self.tags.tags))
        self.learner.bar(self.tags.barred)

    def _rule(self, settings: ChainSettings, is_fresh: bool) -> ChainRule:
        costs = float(settings.margin), self.tags.outside, float(settings.miss_cost)
        return ChainRule(*costs, drops=is_fresh, settled=0.0 if is_fresh else _SETTLED_STEP)

    def _name_strongest(self, text: Packed, lesson: Lesson | None = None) -> None:
        rows = lesson.rows if lesson else self._rows(text, is_training=True)
        table = self.features.table
        holders, ends = kernels.count_holders(rows.indices, rows.starts, text.bounds, table.width).T
        common = np.union1d(np.flatnonzero(holders >= _FEWEST_HOLDERS), list(self.names)).astype(
            int
        )
        weights = self.learner.chain.weights[common]
        if len(common) > _NAMED_A_TAG:
            common = np.unique(
                common[np.argpartition(-weights, _NAMED_A_TAG, axis=0)[:_NAMED_A_TAG]]
            )
        if new := [feature for feature in common.tolist() if feature not in self.names]:
            keys, firsts = table.keys()
            owners = firsts.searchsorted(new, "right") - 1
            found = map(Found, keys[owners], new - firsts[owners], ends[new] - 1)
            self.names.update(zip(new, self.features.names(text, list(found)), strict=True))
        self.names = {feature: self.names[feature] for feature in common.tolist()}

    def _forget_unused(self) -> None:
        is_kept = self.features.table.keep(self.learner.wear[: self.features.table.width] > 0)
        self.learner.keep(np.flatnonzero(is_kept))
        numbers = is_kept.cumsum() - 1
        self.names = {int(numbers[old]): name for old, name in self.names.items() if is_kept[old]}

    def extend_lexicon(self, words: Sequence[str]) -> None:
        """A segmenter that had no lexicon hasn't learned to trust one, so it adds the words."""
        assert isinstance(self.features, CharacterFeatures)
        if self.features.words.flags & kernels.LISTED:
            strings = Strings.of(words)
            self.features.words.enter(strings, strings.starts, kernels.LISTED)
        else:
            self.add_words(words)

    def add_words(self, words: Sequence[str]) -> None:
        """Make a segmenter prefer these words, though it was never trained with them."""
        assert isinstance(self.features, CharacterFeatures)
        strings, table = Strings.of(words), self.features.table
        self.features.words.enter(strings, strings.starts, kernels.ADDED)
        for tag in (kernels.BEGINS, kernels.RUNS, kernels.ENDS):
            feature = table.width
            table.enter(np.array([kernels.added_key(tag)], np.uint64), feature + 1)
            if table.width > feature:
                self._make_room()
                self.learner.chain.weights[feature, tag] = _ADDED_WORD_BONUS
                self.learner.wear[feature] = 1

    def tag(self, sentences: Sequence[Sentence]) -> list[list[Tag]]:
        answers: list[list[Tag]] = []
        for batch in Examples(sentences).batches(_ANSWERING_BATCH):
            text = packed(self.features, batch, len(self.tags.tags))
            tags = self.tags.spellings.take(self._best_tags(text)).tolist()
            answers += [tags[start:stop] for start, stop in pairwise(text.bounds.tolist())]
        return answers

    def split(self, strings: Sequence[str]) -> list[list[str]]:
        answers: list[list[str]] = []
        for first, last in batch_ends(strings, _ANSWERING_BATCH):
            whole, starts = "".join(strings[first:last]), offsets(strings[first:last])
            check_lengths(starts, len(self.tags.tags), first)
            codes = code_points(whole)
            runs = kernels.split_at_spaces(codes, starts, alphabet())
            tags = self._best_tags(Packed(Strings(codes, starts), runs))
            # `str.split` makes words four times as fast as slicing does. No batch has every code.
            free = 0 if "\0" not in whole else int(np.bincount(codes, minlength=0x110000).argmin())
            marked, counts = kernels.with_separators(codes, runs, tags, alphabet(), free)
            words = text_of(marked[1:]).split(chr(free))
            answers += [words[start:stop] for start, stop in pairwise(counts[starts].tolist())]
        return answers

    def _best_tags(self, text: Packed) -> np.ndarray:
        return _best_tags(None, self._rows(text), text.bounds, self.learner.chain)

    def strongest(self, top: int) -> dict[str, Any]:
        """Each tag's strongest named features, and the likeliest and least likely moves."""
        (weights, moves), named = self.learner.chain, np.array(list(self.names), int)
        features = []
        for code, tag in enumerate(self.tags.tags):
            best = named[np.argsort(-weights[named, code], kind="stable")[:top]].tolist()
            strongest = [
                {"feature": self.names[feature], "weight": float(weights[feature, code])}
                for feature in best
                if weights[feature, code] > 0
            ]
            features.append({"class": tag, "strongest": strongest})
        allowed = np.argwhere((moves > BARRED / 2) & (moves != 0))
        ranked = allowed[np.argsort(-moves[*allowed.T], kind="stable")]
        shown = ranked if len(ranked) <= 2 * top else np.concatenate([ranked[:top], ranked[-top:]])
        tags = [*self.tags.tags, None]
        transitions = [
            {"from": tags[a], "to": tags[b], "weight": float(moves[a, b])} for a, b in shown
        ]
        return {"weights": features, "transitions": transitions}

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header = {
            "input": self.features.kind,
            "tags": self.tags.tags,
            "breaches": self.tags.breaches,
            "seen": self.learner.seen,
            "names": list(self.names.items()),
        }
        arrays = nest("learner", self.learner.snapshot(self.features.table.width))
        arrays["keys"] = self.features.table.snapshot()
        if isinstance(self.features, CharacterFeatures):
            header["word_flags"] = self.features.words.flags
            arrays["words"] = self.features.words.snapshot()
        return header, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The model that a snapshot describes. Nothing in it is trusted."""
        features = FEATURES_BY_KIND[header["input"]]()
        features.table.restore(arrays["keys"])
        tags, width = TagSet().with_tags([header["tags"]]), features.table.width
        usual, iob1 = (checked_count("breaches", count, 0) for count in header["breaches"])
        tags.breaches = [usual, iob1]
        if isinstance(features, CharacterFeatures):
            if tags.tags != [*_PLACES]:
                raise ValueError("a segmenter's tags are damaged")
            flags = checked_count("flags", header["word_flags"], 0) & (
                kernels.LISTED | kernels.ADDED
            )
            features.words = WordList(arrays["words"].astype(np.uint64).ravel(), flags)
        names = {
            checked_count("feature", feature, 0): str(name) for feature, name in header["names"]
        }
        if not tags.tags or max(names, default=-1) >= width:
            raise ValueError("the tags or the features' names are damaged")
        seen = checked_count("seen", header["seen"], 0) % 2**62
        learner = ChainLearner.restore(unnest("learner", arrays), width, len(tags.tags), seen)
        return cls(features, tags, learner, names)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, self.snapshot()

    def __deepcopy__(self, memo: Any) -> Self:
        return type(self)(**deepcopy(vars(self), memo))


def tags_of_words(starts: np.ndarray) -> np.ndarray:
    """Each character's tag, given where the words start."""
    is_start = np.zeros(starts[-1] + 1, np.intp)
    is_start[starts] = 1
    by_ends = np.array([[kernels.RUNS, kernels.ENDS], [kernels.BEGINS, kernels.ALONE]], np.int32)
    return by_ends[is_start[:-1], is_start[1:]]
