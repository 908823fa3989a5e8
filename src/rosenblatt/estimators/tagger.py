"""`Tagger`: the structured perceptron, for parts of speech and named entities."""

from typing import Any, Self

from rosenblatt.estimators.sequence_base import SequenceEstimator
from rosenblatt.sequences.chain_model import EPOCHS, ChainModel
from rosenblatt.sequences.sentences import features_for, tagged


class Tagger(SequenceEstimator):
    """Gives each token of a sentence a tag, choosing the best sequence as a whole.

    A token is a string, whose features are built in and suit any script, or a dictionary of
    features as sklearn-crfsuite takes. IOB and BIOES tags come out in a possible order.

    Parameters
    ----------
    max_iter
        The passes that `fit` makes.
    margin
        How far the right tag must lead, in squared lengths of the token's features.
    miss_cost
        The further margins by which an entity's tag must lead O. More finds more entities.
    shuffle, random_state
        Whether each pass takes the sentences in a new order, and the seed of all that is random.
    verbose
        Whether to show a progress bar.

    Attributes
    ----------
    classes_
        The tags, sorted.
    n_iter_, mistakes_
        The passes that `fit` made, and the tokens that caused an update in each.

    Examples
    --------
    >>> sentences = [["Ada", "lives", "in", "London"], ["Paris", "is", "far"]]
    >>> tags = [["B-PER", "O", "O", "B-LOC"], ["B-LOC", "O", "O"]]
    >>> Tagger().fit(sentences, tags).predict([["Ada", "lives", "in", "Paris"]])
    [['B-PER', 'O', 'O', 'B-LOC']]
    """

    def __init__(
        self,
        *,
        max_iter: int = EPOCHS,
        margin: float = 1.0,
        miss_cost: float = 2.0,
        shuffle: bool = True,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.max_iter, self.margin, self.miss_cost = max_iter, margin, miss_cost
        self.shuffle, self.random_state, self.verbose = shuffle, random_state, verbose

    @property
    def classes_(self) -> list[Any]:
        return self.fitted_model().classes_

    def fit(self, X: Any, y: Any) -> Self:
        """Learn afresh from lists of tokens, and a list of tags for each."""
        examples = tagged(X, y)
        return self._fit(ChainModel(features_for(examples.sentences)), examples)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Go on learning, once from each sentence. New words and new tags are welcome."""
        examples = tagged(X, y)
        chain = self._model.chain if self._model else ChainModel(features_for(examples.sentences))
        return self._learn(chain, examples)

    def predict(self, X: Any) -> list[list[Any]]:
        """A list of tags for each list of tokens."""
        return self.fitted_model().predict(X)

    def score(self, X: Any, y: Any) -> float:
        """The share of the tokens that `predict` tags right."""
        return self.fitted_model().score(X, y)
