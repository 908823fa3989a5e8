"""Finding the classes among labels as people write them in files."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.labels.classes import UNKNOWN, Classes, LabelSets
from rosenblatt.labels.spelling import as_number, is_missing, meaning
from rosenblatt.phrases import shown

_ALPHABET = 5


def classes_among(
    counts: Mapping[str, int],
    *,
    allow_sets: bool = False,
    exact: bool = False,
    earlier: Classes | None = None,
    as_text: bool = False,
) -> Classes:
    """The classes that the counted spellings name, together with any `earlier` ones.

    They are numbers or Booleans if they all look so, unless `as_text` is set.
    """
    kind = LabelSets if allow_sets and any("," in spelling for spelling in counts) else Classes
    if earlier is not None:
        if kind.multilabel and not earlier.multilabel:
            raise InputError("These rows have several labels each, but the model gives one.")
        kind = type(earlier)
    if kind.multilabel:
        counts = {label: 1 for spelling in counts for label in kind.parts(spelling)}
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
    if len(names) > kind.most:
        raise InputError(f"There are {len(names):,} classes, and the limit is {kind.most:,}.")
    if as_text or (earlier is not None and earlier.labels.dtype == object):
        return kind(np.array(sorted(names), object))
    return kind(_typed_and_sorted(names))


def _key(spelling: str, *, fold_letters: bool = True) -> str:
    return meaning(spelling, fold_letters=fold_letters)


def _final_zeros(spelling: str) -> str:
    """Those of a label such as 3.10, which is a version or a section, and so not 3.1."""
    match = re.fullmatch(r"[+-]?[0-9]*\.[0-9]*[1-9](0+)", spelling)
    return match[1] if match else ""


def _without_missing(counts: Mapping[str, int]) -> dict[str, int]:
    others = [spelling for spelling in counts if not is_missing(spelling, True)]
    numeric = len(others) > 1 and all(as_number(spelling) is not None for spelling in others)
    return {s: count for s, count in counts.items() if not is_missing(s, numeric)}


def _merge_spellings(counts: Mapping[str, int], exact: bool) -> list[str]:
    """The commonest spelling of each class."""
    if exact:
        return list(counts)
    cased = [s for s in counts if len(s) == 1 and s.islower() and s.upper() in counts]
    if is_alphabet := len(cased) >= _ALPHABET:
        warnings.warn("Upper- and lower-case letters are taken as different classes.", stacklevel=1)
    groups = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        groups[_key(spelling, fold_letters=not is_alphabet), _final_zeros(spelling)].append(
            spelling
        )
    if merged := [" = ".join(map(shown, group)) for group in groups.values() if len(group) > 1]:
        warnings.warn(
            f"Labels that differ only in spelling are taken as one class: {'; '.join(merged[:8])}"
            f"{'; and more' * (len(merged) > 8)}. --exact-labels keeps them apart.",
            stacklevel=1,
        )
    return [group[0] for group in groups.values()]


def _typed_and_sorted(names: list[str]) -> np.ndarray:
    numbers = [number for name in names if (number := as_number(name)) is not None]
    if len(numbers) == len(names) and not any(map(_final_zeros, names)):
        whole = all(number == int(number) and abs(number) < 2**63 for number in numbers)
        labels = np.unique([int(number) if whole else float(number) for number in numbers])
        # Unless that would join labels kept apart, or round a long one.
        if sorted(_key(str(label)) for label in labels.tolist()) == sorted(map(_key, names)):
            return labels
    if set(names) <= {"true", "false"}:
        return np.array(sorted(name == "true" for name in names), bool)
    return np.array(sorted(names), object)
