"""A model's classes, and what a row's target is: one of them, or any number of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from rosenblatt.labels.spelling import as_number, is_missing, meaning

NO_LABEL, UNKNOWN = -1, -2
_DECODED = 1 << 14


@dataclass(frozen=True, eq=False)
class Classes:
    """Sorted labels, of which each row has one. A row's target is that one's position."""

    labels: np.ndarray
    outputs: np.ndarray | None = None
    multilabel: ClassVar[bool] = False
    most: ClassVar[int] = 10_000
    """The limit for a file."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def names(self) -> list[str]:
        return [
            label.decode(errors="replace") if isinstance(label, bytes) else str(label)
            for label in self.labels.tolist()
        ]

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int]]:
        keys = [meaning(name, fold_letters=True) for name in self.names]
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
        if spelling in exact:
            return exact[spelling]
        if (found := loose.get(meaning(spelling, fold_letters=True))) is not None:
            return found
        return NO_LABEL if is_missing(spelling, self._are_numbers) else UNKNOWN

    def positions_of(self, earlier: "Classes") -> np.ndarray:
        """Where the classes that these were grown from are now."""
        return np.array([self.find(name) for name in earlier.names], np.int32)

    @staticmethod
    def parts(spelling: str) -> list[str]:
        """The labels that one row's spelling names."""
        return [spelling]

    def targets(self, spellings: Iterable[str]) -> np.ndarray:
        """What the engine learns for each spelling."""
        return np.array([self.find(spelling) for spelling in spellings], np.int32)

    def unknown(self, counts: Mapping[str, int]) -> dict[str, int]:
        """The rows of each counted label that isn't one of these classes."""
        strangers: dict[str, int] = defaultdict(int)
        for spelling, count in counts.items():
            for label in self.parts(spelling):
                if self.find(label) == UNKNOWN:
                    strangers[label] += count
        return strangers

    def decode(self, answers: np.ndarray) -> np.ndarray:
        """The engine's answers, as the user writes them."""
        if answers.size <= _DECODED:  # Clipped, since a stream may know one class only.
            return self.labels.take(answers, mode="clip")
        labels = np.empty(answers.shape, self.labels.dtype)
        for start in range(0, len(answers), _DECODED):  # `take` makes a wide copy of its indices.
            part = slice(start, start + _DECODED)
            self.labels.take(answers[part], out=labels[part], mode="clip")
        return labels

    def has_label(self, targets: np.ndarray) -> np.ndarray:
        return targets >= 0

    def counts(self, targets: np.ndarray) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(targets, minlength=len(self))

    def baseline(self, counts: np.ndarray, rows: float) -> float:
        """The accuracy of always giving the commonest answer."""
        return float(counts.max() / rows)


@dataclass(frozen=True, eq=False)
class LabelSets(Classes):
    """Each row has any number of the labels, so its target is a Boolean for each: a layer."""

    outputs: np.ndarray = field(default_factory=lambda: np.arange(2))
    """How the user writes "off" and "on"."""
    multilabel: ClassVar[bool] = True
    most: ClassVar[int] = 1_000

    @staticmethod
    def parts(spelling: str) -> list[str]:
        return [label for label in spelling.split(",") if label]

    def targets(self, spellings: Iterable[str]) -> np.ndarray:
        found = [[self.find(label) for label in self.parts(spelling)] for spelling in spellings]
        table = np.zeros((len(found), len(self)), bool)
        for row, positions in zip(table, found, strict=True):
            row[[position for position in positions if position >= 0]] = True
        return table

    def decode(self, answers: np.ndarray) -> np.ndarray:
        return self.outputs.take(answers)

    def has_label(self, targets: np.ndarray) -> np.ndarray:
        return np.ones(len(targets), bool)

    def counts(self, targets: np.ndarray) -> np.ndarray:
        return targets.sum(axis=0)

    def baseline(self, counts: np.ndarray, rows: float) -> float:
        return float(np.maximum(counts, rows - counts).mean() / rows)


class Targets(NamedTuple):
    classes: Classes
    codes: np.ndarray
    """A class number for each row, or for a layer a Boolean for each row and unit."""
