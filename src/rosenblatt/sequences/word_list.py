"""The words that a segmenter knows: those it was trained on, and those it was given."""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np

from rosenblatt.compiled.key_table import new_table
from rosenblatt.compiled.sequence_features import enter_words
from rosenblatt.errors import InputError
from rosenblatt.phrases import shown
from rosenblatt.sequences.alphabet import Strings, alphabet

Lexicon = Iterable[str] | str | os.PathLike[str]

_JIEBA_LINE = re.compile(r"^[ \t]*(\S.*?)(?:[ \t]+[0-9.]+)?(?:[ \t]+[A-Za-z]+)?[ \t]*$", re.M)
_WORDS_AT_ONCE = 1 << 14


def read_lexicon(lexicon: Lexicon) -> list[str]:
    """The words of a list, or of a file with a word a line and perhaps its frequency and tag."""
    if isinstance(lexicon, str | os.PathLike):
        from rosenblatt.files.reading.streams import find_files

        with ExitStack() as cleanup:
            blocks = (block for file in find_files([lexicon], cleanup) for block in file.blocks())
            return [word for block in blocks for word in _JIEBA_LINE.findall(block.text.decode())]
    if not isinstance(lexicon, Iterable):
        raise InputError(f"A lexicon is a list of words or a file's path, not {shown(lexicon)}.")
    words = list(lexicon)
    for number, word in enumerate(words):
        if not isinstance(word, str):
            raise InputError(f"Word {number} of the lexicon is {shown(word)}, which isn't text.")
    return words


class WordList:
    """Holds the words' hashes, and not their spelling."""

    def __init__(self, entries: np.ndarray, flags: int = 0) -> None:
        self.slots, self._count = new_table(entries, len(entries)), len(entries)
        self.flags = flags
        """LISTED and ADDED, if any word has them."""

    def enter(self, words: Strings, bounds: np.ndarray, flags: int = 0) -> None:
        """Note the words of training sentences, which start at these characters, or given words."""
        self.flags |= flags if len(words.codes) else 0
        starts = np.searchsorted(words.starts, bounds)
        # A little at a time, since there must be room in case every word is new.
        cuts = np.flatnonzero(np.diff(starts // _WORDS_AT_ONCE, prepend=-1, append=-1))
        for first, last in zip(cuts[:-1], cuts[1:].clip(max=len(bounds) - 1), strict=True):
            room = self._count + 2 * int(starts[last] - starts[first])
            if 2 * room > len(self.slots):
                self.slots = new_table(self.slots, room)
            some = words.starts[starts[first] :], bounds[first : last + 1]
            self._count += enter_words(words.codes, *some, alphabet(), flags, self.slots)

    def snapshot(self) -> np.ndarray:
        return np.sort(self.slots[self.slots != 0])
