"""Tagging and word splitting on the public corpora, beside CRFsuite and jieba, on one thread."""

import logging
import re
import tempfile
import unicodedata
from collections import Counter
from copy import deepcopy
from functools import cache
from itertools import groupby
from pathlib import Path

import jieba
import pycrfsuite

from benchmarks.harness import SHARED_DATA, duration, heading, race, row, wanted
from rosenblatt import Segmenter, Tagger
from rosenblatt.sequences.chain_model import ChainSettings
from rosenblatt.sequences.corpus import open_corpora
from rosenblatt.sequences.sentences import Examples

CORPORA = {
    "EWT, UPOS": "en_ewt-ud-{}.conllu.gz",
    "Chinese entities": "zh_gsdsimp-ud-{}.iob2",
    "WNUT-17": "wnut17-{}.conll",
}
JIEBA_WORDS = Path(jieba.__file__).parent / "dict.txt"


@cache
def read(title, part):
    with open_corpora(SHARED_DATA / "sequences" / CORPORA[title].format(part), None) as [corpus]:
        pieces = list(corpus.tagged(corpus.tag_column(None, None)))
    return [s for p in pieces for s in p.sentences], [t for p in pieces for t in p.tags]


@cache
def describe(token):
    """What Tagger's templates say of a token alone. The cache is in CRFsuite's favour."""
    word = re.sub(r"\d", "0", token.lower())
    kinds = {"Lu": "X", "Ll": "x", "Nd": "0", "Lo": "L"}
    shape = "".join(k for k, _ in groupby(kinds.get(unicodedata.category(c), c) for c in token))
    own = ["bias", f"t={token}", f"w={word}", f"h={shape}", f"n={min(len(word), 12)}"]
    for size in range(1, min(5, len(word)) + 1):
        own += [f"p{size}={word[:size]}", f"s{size}={word[-size:]}"]
    seen = {
        d: [f"w{d}={word}", f"h{d}={shape}", f"s1{d}={word[-1:]}", f"s2{d}={word[-2:]}"]
        for d in (-1, 1)
    }
    return word, shape, own, seen | {d: [f"w{d}={word}"] for d in (-2, 2)}


def features(sentence):
    tokens = list(map(describe, sentence))
    capitals = sum(token[1][0] == "X" for token in tokens[1:])
    style = 0 if not capitals else 1 + (capitals >= sum(t[1][0] == "x" for t in tokens[1:]))
    rows, before = [], "^"
    for at, (word, shape, own, _) in enumerate(tokens):
        pair = f"{before} {word}", f"{before[-2:]} {word[-2:]}"
        rows.append([*own, f"c={shape} {style} {at == 0}", f"ww={pair[0]}", f"ee={pair[1]}"])
        if at:
            rows[-2] += [f"ww1={pair[0]}", f"ee1={pair[1]}"]
        for d in (-2, -1, 1, 2):
            if 0 <= at + d < len(tokens):
                rows[-1] += tokens[at + d][3][d]
        before = word
    return rows


def train_crfsuite(sentences, tags, path):
    describe.cache_clear()
    trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10, "epsilon": 0}, verbose=False)
    for sentence, own in zip(sentences, tags, strict=True):
        trainer.append(features(sentence), own)
    trainer.train(str(path))


def compare(title, job, ours, theirs, count=1):
    times = race({"ours": ours, "theirs": theirs}, rounds=5)
    shown = (duration(seconds / count) for seconds in times.values())
    row(title, job, *shown, f"{times['theirs'] / times['ours']:.1f}×")


def tagging_speed(title, folder):
    (X, y), (test, _) = read(title, "train"), read(title, "test")
    Tagger().fit(X[:9], y[:9]).predict(X[:9])
    ours, theirs, path = Tagger(max_iter=10), pycrfsuite.Tagger(), folder / "crfsuite"
    compare(title, "train", lambda: ours.fit(X, y), lambda: train_crfsuite(X, y, path))
    theirs.open(str(path))

    def tag_with_crfsuite():
        describe.cache_clear()
        return [theirs.tag(features(sentence)) for sentence in test]

    compare(title, "tag a batch", lambda: ours.predict(test), tag_with_crfsuite)
    singly = lambda: [ours.predict([sentence]) for sentence in test]  # noqa: E731
    compare(title, "a sentence a call", singly, tag_with_crfsuite, len(test))


def splitting_speed():
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    words = read("Chinese entities", "train")[0]
    texts = ["".join(s) for part in ("dev", "test") for s in read("Chinese entities", part)[0]]
    for title, lexicon in {"Chinese words": None, "with jieba's list": JIEBA_WORDS}.items():
        ours = Segmenter(lexicon).fit(words)
        theirs = lambda: [jieba.lcut(text) for text in texts]  # noqa: E731
        compare(title, "split a batch", lambda ours=ours: ours.predict(texts), theirs)
        singly = lambda ours=ours: [ours.predict([text]) for text in texts]  # noqa: E731
        compare(title, "a string a call", singly, theirs, len(texts))


def accuracy(title, estimator, corpus, folder):
    """With defaults: the figure for seed 0, and the range over five seeds."""
    splits, figures = isinstance(estimator, Segmenter), []
    for seed in range(4, -1, -1):
        model = estimator.set_params(random_state=seed).fit(*read(corpus, "train")[: 2 - splits])
        scores = model.fitted_model().measure([Examples(*read(corpus, "test")[: 2 - splits])])
        figures.append(100 * (scores.f1 or scores.accuracy))
    model.save(folder / "model")
    size = f"{(folder / 'model').stat().st_size / 1e6:.1f} MB"
    spread = f"{min(figures):.2f} to {max(figures):.2f}"
    row(title, "F1" if scores.f1 else "accuracy", f"{figures[-1]:.2f}", spread, size)


def continued_learning(title):
    """Corrections are of the first 16 test sentences that are wrong. Scores are on the dev file."""
    (X, y), (asked, right) = read(title, "train"), read(title, "test")
    tagger = Tagger().fit(X, y)

    def score(model):
        scores = model.fitted_model().measure([Examples(*read(title, "dev"))])
        return f"{100 * (scores.f1 or scores.accuracy):.2f}"

    wrong = [k for k, tags in enumerate(tagger.predict(asked)) if tags != right[k]][:16]
    corrected, calls = deepcopy(tagger), Counter()
    for k in wrong:
        while corrected.predict([asked[k]]) != [right[k]] and calls[k] < 100:
            corrected.partial_fit([asked[k]], [right[k]])
            calls[k] += 1
    resumed = Tagger().fit(X[:500], y[:500])
    streamed = deepcopy(resumed).partial_fit(X[500:], y[500:])
    resumed.fitted_model().chain.fit([Examples(X[500:], y[500:])], ChainSettings())
    row(title, score(tagger), max(calls.values()), *map(score, (corrected, streamed, resumed)))


def main(folder):
    if wanted("accuracy"):
        heading("Sequences: test scores", "task", "measure", "seed 0", "five seeds", "model file")
        for title in CORPORA:
            accuracy(title, Tagger(), title, folder)
        accuracy("Chinese words", Segmenter(), "Chinese entities", folder)
        accuracy("with jieba's list", Segmenter(JIEBA_WORDS), "Chinese entities", folder)
    if wanted("learning"):
        columns = "fit", "most calls to correct", "after 16", "500, then streamed", "or resumed"
        heading("Sequences: continued learning", "task", *columns)
        for title in CORPORA:
            continued_learning(title)
    heading("Sequences: speed", "task", "job", "rosenblatt", "CRFsuite or jieba", "ratio")
    for title in filter(wanted, CORPORA):
        tagging_speed(title, folder)
    if wanted("splitting"):
        splitting_speed()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
