"""Finding a linear model's strongest weights, and the words behind them."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.files.features.ngrams import spell_ngrams
from rosenblatt.files.features.scaling import Features
from rosenblatt.pipeline.survey import Survey

_NAMED_NGRAMS = 2000
_FEWEST_NAMED_A_CLASS = 20


def strongest(weights: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` non-zero weights of greatest magnitude, greatest first."""
    sizes = np.abs(weights)
    found = np.flatnonzero(sizes)
    if len(found) > count:
        found = np.sort(found[np.argpartition(sizes[found], -count)[-count:]])
    return found[np.argsort(-sizes[found], kind="stable")]


def with_ngram_names(features: Features, model: Any, survey: Survey) -> Features:
    """N-grams are hashed, so look up how the strongest are spelt while their text is at hand."""
    encoder = features.encoder
    if not encoder.texts or not hasattr(model, "coef"):
        return features
    count = max(_FEWEST_NAMED_A_CLASS, _NAMED_NGRAMS // len(model.coef))
    columns = [strongest(unit[len(features.means) :], count) for unit in model.coef]
    wanted = np.unique(features.ids[np.concatenate(columns)])
    names = {id_: name for id_ in wanted.tolist() if (name := features.ngram_names.get(id_))}
    for at, (_, sample) in enumerate(survey.samples.items()):
        bits = encoder.text_bits
        names = spell_ngrams(sample.texts, encoder.ngrams, bits, at << bits, wanted) | names
    return replace(features, ngram_names=dict(sorted(names.items())))
