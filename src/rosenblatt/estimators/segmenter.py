"""`Segmenter`: the structured perceptron, for text that has no spaces between its words."""

from typing import Any, Self

from rosenblatt.estimators.sequence_base import SequenceEstimator
from rosenblatt.sequences.chain_model import EPOCHS, ChainModel
from rosenblatt.sequences.sentences import Examples, as_lists
from rosenblatt.sequences.word_list import Lexicon, read_lexicon


class Segmenter(SequenceEstimator):
    """Splits text into words, by tagging each character with its place in a word.

    Parameters
    ----------
    lexicon
        A list of words, or the path of a file with a word a line, as in jieba's dictionaries.
        Training learns how far to trust it, so it needn't agree with the corpus.
    max_iter, margin, shuffle, random_state, verbose
        As for `Tagger`.

    Examples
    --------
    >>> segmenter = Segmenter().fit([["我", "喜欢", "北京"], ["他", "住", "在", "上海"]])
    >>> segmenter.predict(["他喜欢上海"])
    [['他', '喜欢', '上海']]
    """

    miss_cost = 0.0  # Every character is in some word.

    def __init__(
        self,
        lexicon: Lexicon | None = None,
        *,
        max_iter: int = EPOCHS,
        margin: float = 1.0,
        shuffle: bool = True,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.lexicon, self.max_iter, self.margin = lexicon, max_iter, margin
        self.shuffle, self.random_state, self.verbose = shuffle, random_state, verbose

    def _blank(self) -> ChainModel:
        return ChainModel.segmenter([] if self.lexicon is None else read_lexicon(self.lexicon))

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn afresh from lists of words."""
        return self._fit(self._blank(), Examples(as_lists(X, "words")))

    def partial_fit(self, X: Any, y: None = None) -> Self:
        """Go on learning, once from each list of words."""
        chain = self._model.chain if self._model else self._blank()
        return self._learn(chain, Examples(as_lists(X, "words")))

    def add_words(self, words: Lexicon) -> Self:
        """Keep these words whole from now on, with no more training. `fit` forgets them."""
        self.fitted_model().add_words(words)
        return self

    def predict(self, X: Any) -> list[list[str]]:
        """The words of each string. They join to give it back: a run of spaces counts as a word."""
        return self.fitted_model().predict(X)

    def score(self, X: Any, y: None = None) -> float:
        """The F1 of the words found when these lists of words are joined and split again."""
        return self.fitted_model().score(X)
