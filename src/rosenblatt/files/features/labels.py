"""From labels as people write them to classes."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.labels.spelling import as_number, meaning
from rosenblatt.phrases import shown

MAX_CLASSES, MAX_OUTPUTS = 10_000, 1_000
MAX_LABEL_SPELLINGS = 200_000
NO_LABEL, UNKNOWN = -1, -2

_MARKERS = {"na", "n/a", "#n/a", "nan", "null", "none", "-"}
_ALPHABET = 5


class LabelTally:
    """Numbers each spelling of a label as it first appears, and counts it. "" is no label."""

    def __init__(self, missing: Iterable[str] = ()) -> None:
        self._blanks = dict.fromkeys(missing, "")
        self.codes: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)
        self.places: dict[str, str] = {}

    def add(self, batch: Any) -> np.ndarray:
        """Count a batch's labels, and return their codes."""
        labels = batch.labels.fill_null("") if batch.labels.has_nulls() else batch.labels
        labels = labels.replace(self._blanks) if self._blanks else labels
        known = labels.cast(pl.Enum(list(self.codes)), strict=False)
        if known.has_nulls():
            self._learn(labels, batch)
            known = labels.cast(pl.Enum(list(self.codes)))
        codes = known.to_physical().to_numpy().astype(np.int32)
        self._count(np.bincount(codes))
        return codes

    def _learn(self, labels: pl.Series, batch: Any) -> None:
        firsts = labels.arg_unique()
        for spelling, row in zip(labels.gather(firsts).to_list(), firsts.to_list(), strict=True):
            if spelling not in self.codes:
                self.codes[spelling], self.places[spelling] = len(self.codes), batch.place(row)
        if len(self.codes) > MAX_LABEL_SPELLINGS:
            raise InputError(
                f"{batch.file} has more than {MAX_LABEL_SPELLINGS:,} different labels, which is "
                "the limit. Is --label the right column?"
            )

    def merge(self, other: "LabelTally") -> None:
        codes = [self.codes.setdefault(spelling, len(self.codes)) for spelling in other.codes]
        self.places = other.places | self.places
        self._count(np.bincount(codes, other.counts).astype(np.int64) if codes else other.counts)

    def _count(self, counts: np.ndarray) -> None:
        self.counts = np.pad(self.counts, (0, len(self.codes) - len(self.counts)))
        self.counts[: len(counts)] += counts

    def by_spelling(self) -> dict[str, int]:
        return dict(zip(self.codes, self.counts.tolist(), strict=True))


@dataclass(frozen=True)
class Classes:
    """The sorted labels of a model. With `multilabel`, a row has any number of them."""

    labels: np.ndarray
    multilabel: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def found_in(
        cls,
        tally: LabelTally,
        *,
        libsvm: bool,
        exact: bool,
        earlier: "Classes | None" = None,
        as_text: bool = False,
    ) -> "Classes":
        """The classes that the tally's labels name, together with any `earlier` ones.

        They are numbers or Booleans if they all look so, unless `as_text` is set.
        """
        counts = tally.by_spelling()
        multilabel = libsvm and any("," in spelling for spelling in counts)
        if earlier is not None:
            if multilabel and not earlier.multilabel:
                raise InputError("These rows have several labels each, but the model gives one.")
            multilabel = earlier.multilabel
        if multilabel:
            counts = {label: 1 for spelling in counts for label in _split(spelling)}
        if earlier is None:
            names = _merge_spellings(_without_missing(counts), exact)
        else:
            new = {
                spelling: count
                for spelling, count in counts.items()
                if earlier.find(spelling) == UNKNOWN
                or (exact and spelling not in earlier.names and earlier.find(spelling) >= 0)
            }
            if not new:
                return earlier
            names = earlier.names + _merge_spellings(new, exact)
        if len(names) > (most := MAX_OUTPUTS if multilabel else MAX_CLASSES):
            raise InputError(f"There are {len(names):,} classes, and the limit is {most:,}.")
        if as_text or (earlier is not None and earlier.labels.dtype == object):
            return cls(np.array(sorted(names), object), multilabel)
        return cls(_typed_and_sorted(names), multilabel)

    @cached_property
    def names(self) -> list[str]:
        return [
            label.decode(errors="replace") if isinstance(label, bytes) else str(label)
            for label in self.labels.tolist()
        ]

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int]]:
        keys = [_key(name) for name in self.names]
        loose = {key: at for at, key in enumerate(keys)}
        for at, key in enumerate(keys):
            if loose.get(key, at) != at:
                loose[key] = UNKNOWN
        return {name: at for at, name in enumerate(self.names)}, loose

    @cached_property
    def _are_numbers(self) -> bool:
        return self.labels.dtype.kind in "biuf" or None not in map(as_number, self.names)

    def find(self, spelling: str) -> int:
        """The position of the class that a spelling means, or NO_LABEL, or UNKNOWN."""
        exact, loose = self._positions
        if (found := exact.get(spelling, loose.get(_key(spelling)))) is not None:
            return found
        return NO_LABEL if _is_missing(spelling, self._are_numbers) else UNKNOWN

    def targets(self, spellings: Iterable[str]) -> np.ndarray:
        """What the engine learns for each spelling: a class position, or a row of Booleans."""
        if not self.multilabel:
            return np.array([self.find(spelling) for spelling in spellings], np.int32)
        found = [[self.find(label) for label in _split(spelling)] for spelling in spellings]
        table = np.zeros((len(found), len(self)), bool)
        for row, positions in zip(table, found, strict=True):
            row[[position for position in positions if position >= 0]] = True
        return table

    def unknown(self, tally: LabelTally) -> dict[str, int]:
        """The rows of each label in the tally that isn't one of these classes."""
        strangers: dict[str, int] = defaultdict(int)
        for spelling, count in tally.by_spelling().items():
            for label in _split(spelling) if self.multilabel else [spelling]:
                if self.find(label) == UNKNOWN:
                    strangers[label] += count
        return strangers

    def warn_of_unlabelled(self, tally: LabelTally) -> None:
        counts = tally.by_spelling()
        blank = [] if self.multilabel else [s for s in counts if self.find(s) == NO_LABEL]
        if total := sum(counts[spelling] for spelling in blank):
            warnings.warn(
                f"{total:,} row{'s have' if total > 1 else ' has'} no label and "
                f"{'are' if total > 1 else 'is'} left out, starting at {tally.places[blank[0]]}.",
                stacklevel=1,
            )


def _split(spelling: str) -> list[str]:
    return [label for label in spelling.split(",") if label]


def _key(spelling: str, *, fold_letters: bool = True) -> str:
    return meaning(spelling, fold_letters=fold_letters)


def _is_missing(spelling: str, among_numbers: bool) -> bool:
    """Among words, "NA" may be North America."""
    return spelling in ("", "?") or (among_numbers and spelling.casefold() in _MARKERS)


def _without_missing(counts: dict[str, int]) -> dict[str, int]:
    others = [spelling for spelling in counts if not _is_missing(spelling, True)]
    numeric = len(others) > 1 and all(as_number(spelling) is not None for spelling in others)
    return {s: count for s, count in counts.items() if not _is_missing(s, numeric)}


def _merge_spellings(counts: dict[str, int], exact: bool) -> list[str]:
    """The commonest spelling of each class."""
    if exact:
        return list(counts)
    cased = [s for s in counts if len(s) == 1 and s.islower() and s.upper() in counts]
    if is_alphabet := len(cased) >= _ALPHABET:
        warnings.warn("Upper- and lower-case letters are taken as different classes.", stacklevel=1)
    groups = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        groups[_key(spelling, fold_letters=not is_alphabet)].append(spelling)
    if merged := [" = ".join(map(shown, group)) for group in groups.values() if len(group) > 1]:
        warnings.warn(
            f"Labels that differ only in spelling are taken as one class: {'; '.join(merged[:8])}"
            f"{'; and more' * (len(merged) > 8)}. --exact-labels keeps them apart.",
            stacklevel=1,
        )
    return [group[0] for group in groups.values()]


def _typed_and_sorted(names: list[str]) -> np.ndarray:
    numbers = [number for name in names if (number := as_number(name)) is not None]
    if len(numbers) == len(names):
        whole = all(number == int(number) and abs(number) < 2**63 for number in numbers)
        labels = np.unique([int(number) if whole else float(number) for number in numbers])
        # Unless that would join labels kept apart, or round a long one.
        if sorted(_key(str(label)) for label in labels.tolist()) == sorted(map(_key, names)):
            return labels
    if set(names) <= {"true", "false"}:
        return np.array(sorted(name == "true" for name in names), bool)
    return np.array(sorted(names), object)
