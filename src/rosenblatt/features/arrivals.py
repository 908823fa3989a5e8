"""Giving a column to each word, category and LIBSVM feature as a stream first brings it.

Nothing here depends on a batch's other rows, so it doesn't matter how the stream is cut.
"""

import warnings

import numpy as np

from rosenblatt.features.block import Entries
from rosenblatt.features.chain import Features
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.vocabulary import Vocabulary


def with_arrivals(features: Features, encoder: Encoder, entries: Entries, most: int) -> Features:
    """`encoder` is the features' own, or a copy that has learned more categories."""
    vocabulary = features.step(Vocabulary)
    places = np.flatnonzero(vocabulary.lacks(entries.ids) & _may_join(encoder, entries))
    if vocabulary.sparing:
        names = [_column_of(encoder, id_) for id_ in entries.ids[places].tolist()]
        places = places[np.array([name not in vocabulary.sparing for name in names], bool)]
    if len(entries.indptr) > 2:
        places = places[np.sort(np.unique(entries.ids[places], return_index=True)[1])]
    if len(places) > (room := max(0, most - sum(step.width for step in features.steps))):
        warnings.warn(
            f"The model is limited to {most:,} features, so further words, categories or indices "
            "are left out.",
            stacklevel=1,
        )
        places = places[:room]
    if encoder is not features.encoder:
        features = features.with_encoder(encoder)
    if not len(places):
        return features
    ids, scales = entries.ids[places], np.ones(len(places), np.float32)
    if encoder.libsvm:
        scales /= np.maximum(np.abs(entries.values[places]), 1)
    else:
        scales[ids < encoder.text_end] = vocabulary.id_scales.max(initial=1)  # As the rarest word.
    return features.with_step(features.step(Vocabulary).followed_by(ids, scales))


def _may_join(encoder: Encoder, entries: Entries) -> np.ndarray:
    """Most phrases never come again, so a stream learns only those that training kept."""
    return ~encoder.are_phrases(entries.ids) if encoder.texts else entries.values != 0


def _column_of(encoder: Encoder, id_: int) -> str | None:
    return encoder.categories[id_ - encoder.text_end][0] if id_ >= encoder.text_end else None
