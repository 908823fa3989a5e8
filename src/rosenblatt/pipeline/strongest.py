"""Finding a linear model's strongest weights, and the words behind them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.registry import Learner
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.features.ngrams import TextSample, spell_ngrams
from rosenblatt.features.vocabulary import Vocabulary

_NAMED_NGRAMS = 2000
_FEWEST_ROWS_NAMED = 5  # A rarer word may be a name or a password.
_FEWEST_NAMED_A_CLASS = 20


def strongest(weights: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` non-zero weights of greatest magnitude, greatest first."""
    sizes = np.abs(weights)
    found = np.flatnonzero(sizes)
    if len(found) > count > 0:
        found = np.sort(found[np.argpartition(sizes[found], -count)[-count:]])
    return found[np.argsort(-sizes[found], kind="stable")][:count]


def strongest_features(
    features: Features | ArrayFeatures, weights: np.ndarray, count: int
) -> list[tuple[str, float]]:
    """The names and weights of `count` features, or rules, greatest first."""
    first, found, sizes = 0, [], weights
    if isinstance(features, Features) and features.association and features.rules:
        first, spreads = features.unit_count, np.sqrt(features.association.variances)
        sizes = weights[first:] * np.pad(spreads, (0, len(weights) - first - len(spreads)))
        linear = min(count // 3, int(np.count_nonzero(sizes)))
        found = features.rules.strongest(weights[:first], count - linear)
    for at in (first + strongest(sizes, count - len(found))).tolist():
        found.append((features.name(at), float(weights[at])))
    return sorted(found, key=lambda pair: -abs(pair[1]))


def with_ngram_names(
    features: Features, learner: Learner, samples: Sequence[TextSample]
) -> Features:
    """N-grams are hashed, so look up how the strongest are spelt while their text is at hand."""
    encoder, vocabulary = features.encoder, features.step(Vocabulary)
    if not encoder.texts or not isinstance(predictor := learner.predictor(), LinearPredictor):
        return features
    coef = predictor.coef[:, features.columns_of(vocabulary)]
    count = max(_FEWEST_NAMED_A_CLASS, _NAMED_NGRAMS // len(coef))
    wanted = np.unique(vocabulary.ids[np.concatenate([strongest(unit, count) for unit in coef])])
    names = {id_: name for id_ in wanted.tolist() if (name := vocabulary.ngram_names.get(id_))}
    for at, sample in enumerate(samples):
        bits = encoder.text_bits
        place = encoder.ngrams, bits, at << bits
        names = spell_ngrams(sample.texts, *place, wanted, _FEWEST_ROWS_NAMED) | names
    return features.with_step(replace(vocabulary, ngram_names=dict(sorted(names.items()))))
