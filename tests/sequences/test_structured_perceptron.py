"""Viterbi against enumeration, the learner against a plain loop, and spans against seqeval."""

import itertools
import os
import random
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from seqeval.metrics import classification_report
from sequences.made_up import entities

from rosenblatt import Tagger
from rosenblatt.compiled.row_operations import Sparse
from rosenblatt.compiled.viterbi import Chain, best_tags
from rosenblatt.sequences.tag_scores import TagTally
from rosenblatt.sequences.tag_set import TagSet


def decoded(scores, moves):
    """Each token has one feature of its own."""
    n = len(scores)
    rows = Sparse(np.ones(n, np.float32), np.arange(n, dtype=np.int32), np.arange(n + 1))
    chain = Chain(scores.astype(np.float32), moves.astype(np.float32))
    return best_tags(rows, np.array([0, n]), chain).tolist()


def total(scores, moves, path):
    return scores[range(len(path)), path].sum() + moves[[-1, *path], [*path, -1]].sum()


@pytest.mark.parametrize(
    ("tags", "length"), [(1, 3), (2, 8), (3, 1), (4, 5), (9, 3), (17, 3), (70, 2)]
)
def test_viterbi_finds_the_best_of_all_paths(tags, length):
    rng = np.random.default_rng(tags)
    for _ in range(4):
        scores, moves = (
            rng.integers(-40, 40, (length, tags)),
            rng.integers(-20, 20, (tags + 1,) * 2),
        )
        paths = map(list, itertools.product(range(tags), repeat=length))
        assert total(scores, moves, decoded(scores, moves)) == max(
            total(scores, moves, p) for p in paths
        )


@pytest.mark.parametrize(("tags", "length"), [(3, 20_000), (130, 200)])
def test_long_sentences_and_many_tags_lose_nothing(tags, length):
    rng = np.random.default_rng(0)
    scores, moves = rng.integers(4000, 4040, (length, tags)), rng.integers(-9, 9, (tags + 1,) * 2)
    best = moves[-1, :-1] + scores[0]
    for own in scores[1:]:
        best = (best[:, None] + moves[:-1, :-1]).max(axis=0) + own
    assert total(scores, moves, decoded(scores, moves)) == (best + moves[:-1, -1]).max()


def plain_perceptron(sentences, truths, tags, margin, epochs):
    """Collins's algorithm by enumeration, with the mean of the last four fifths of the epochs."""

    def counts(sentence, path):
        moves = itertools.pairwise([None, *path, None])
        return [
            *moves,
            *((f, tag) for token, tag in zip(sentence, path, strict=True) for f in token),
        ]

    def score(sentence, truth, path):
        costs = [
            margin * (len(x) + 1) * (a != b) for x, a, b in zip(sentence, truth, path, strict=True)
        ]
        return sum(w[key] for key in counts(sentence, path)) + sum(costs)

    w, sums, mistakes = defaultdict(int), defaultdict(int), [0] * epochs
    for epoch in range(epochs):
        for sentence, truth in zip(sentences, truths, strict=True):
            # Ties go to the first tag, from the last token backwards.
            paths = (path[::-1] for path in itertools.product(tags, repeat=len(truth)))
            guess = max(paths, key=lambda path: score(sentence, truth, path))
            mistakes[epoch] += sum(a != b for a, b in zip(truth, guess, strict=True))
            for path, step in ((truth, 1), (guess, -1)):
                for key in counts(sentence, path):
                    w[key] += step
            for key in w if epoch >= epochs // 5 else ():
                sums[key] += w[key]
    steps = (epochs - epochs // 5) * len(sentences)
    return {key: value / steps for key, value in sums.items()}, mistakes


@pytest.mark.parametrize("margin", [0, 1])
def test_the_learner_matches_a_plain_loop(margin):
    draw = random.Random(margin)
    X = [[draw.sample("abcdefg", 3) for _ in range(draw.randint(1, 4))] for _ in range(40)]
    y = [
        [draw.choice(["x", "yz"[s[0] < "d"], "yz"[s[0] < "d"]]) for s in sentence] for sentence in X
    ]
    tags = list(dict.fromkeys(itertools.chain(*y)))
    expected, mistakes = plain_perceptron(X, y, tags, margin, 6)
    tagger = Tagger(max_iter=6, margin=margin, shuffle=False).fit(X, y)
    assert tagger.mistakes_ == mistakes
    summary = tagger.fitted_model().summary(20)
    found = {(m["from"], m["to"]): m["weight"] for m in summary["transitions"]}
    for unit in summary["weights"]:
        found |= {(item["feature"], unit["class"]): item["weight"] for item in unit["strongest"]}
    assert len(found) > 20
    assert found == pytest.approx({key: expected[key] for key in found}, rel=2**-8, abs=1e-4)


@pytest.mark.parametrize("letters", ["BI", "BIES", "I"])
def test_span_scores_match_seqeval_even_on_impossible_sequences(letters):
    draw = random.Random(0)
    tags = [
        "O",
        "O",
        *(f"{letter}-{kind}" for letter in letters for kind in ("PER", "work-of-art")),
    ]
    truth = [draw.choices(tags, k=draw.randint(1, 9)) for _ in range(200)]
    answers = [[draw.choice([tag, tag, draw.choice(tags)]) for tag in own] for own in truth]
    tally = TagTally(TagSet(tags[1:]))
    tally.add(truth[:70], answers[:70])
    tally.add(truth[70:], answers[70:])
    scores, expected = tally.scores(), classification_report(truth, answers, output_dict=True)
    for kind, own in {**scores.types, "micro avg": scores}.items():
        theirs = [expected[kind][name] for name in ("precision", "recall", "f1-score")]
        assert [own.precision, own.recall, own.f1] == pytest.approx(theirs)
    assert scores.types["PER"].support == expected["PER"]["support"]


def test_another_cpu_and_hash_seed_give_the_same_file(tmp_path):
    X, y = entities(60, scheme="BIOES")
    Tagger().fit(X, y).partial_fit(X[:9], y[:9]).save(tmp_path / "here")
    code = f"import rosenblatt as r; X, y = {X, y}; r.Tagger().fit(X, y).partial_fit(X[:9], y[:9])"
    other = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PYTHONHASHSEED": "7"}
    command = [sys.executable, "-c", f"{code}.save('there')"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | other, check=True)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
