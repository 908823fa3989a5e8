import itertools
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sequences.made_up import entities
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import rosenblatt
from rosenblatt import InputError, Tagger

X, y = entities(150)
FRESH = entities(60, seed=1)


def saved(tagger, folder):
    tagger.save(folder / "model")
    return (folder / "model").read_bytes()


def scrambled(count=300):
    draw, words = random.Random(0), [*itertools.chain(*X[:20]), "Unseen", ""]
    return [draw.choices(words, k=draw.randint(1, 6)) for _ in range(count)]


def test_it_learns_and_survives_pickle_clone_and_a_file(tmp_path):
    tagger = Tagger(margin=2.0).fit(X, y)
    assert tagger.score(*FRESH) == 1
    assert tagger.classes_ == ["B-LOC", "B-PER", "I-LOC", "I-PER", "O"]
    saved(tagger, tmp_path)
    twins = (
        pickle.loads(pickle.dumps(tagger)),
        clone(tagger).fit(X, y),
        rosenblatt.load(tmp_path / "model"),
    )
    for twin in twins:
        assert twin.get_params() == tagger.get_params()
        assert twin.predict(scrambled()) == tagger.predict(scrambled())
    assert saved(Tagger(random_state=1).fit(X, y), tmp_path) != saved(Tagger().fit(X, y), tmp_path)


def test_grid_search():
    search = GridSearchCV(Tagger(), {"max_iter": [1, 5]}, cv=2).fit(X, y)
    assert search.best_score_ == 1
    assert search.predict(FRESH[0]) == FRESH[1]


def test_any_container_and_any_batch_give_the_same_tags():
    tagger, asked = Tagger().fit(X, y), scrambled(2000)
    answers = tagger.predict(asked)
    assert [tagger.predict([sentence])[0] for sentence in asked] == answers
    for form in (tuple, iter, pd.Series, lambda lists: [np.array(own) for own in lists]):
        assert Tagger().fit(form(X), form(y)).predict(form(asked)) == answers
    assert tagger.predict([]) == []
    assert tagger.predict([[], ["."], []]) == [[], ["O"], []]


def is_possible(scheme, tags):
    for before, tag in itertools.pairwise(["O", *tags, "O"]):
        continues = before[0] in "BI" and before[1:] == tag[1:]
        if scheme == "IOB1" and tag[0] == "B" and not continues:
            return False
        if scheme != "IOB1" and tag[0] in "IE" and not continues:
            return False
        if scheme == "BIOES" and before[0] in "BI" and not (tag[0] in "IE" and continues):
            return False
    return True


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("scheme", ["IOB2", "IOB1", "BIOES"])
def test_no_sequence_is_impossible_though_training_had_a_slip(scheme, method):
    sentences, tags = entities(150, scheme=scheme)
    tags[7][0] = "B-LOC" if scheme == "IOB1" else "I-LOC"
    tagger = getattr(Tagger(), method)(sentences, tags)
    assert all(is_possible(scheme, own) for own in tagger.predict(scrambled()))
    assert tagger.score(*entities(40, 1, scheme)) > 0.98


@pytest.mark.parametrize("tags", [("B", "M"), ("B", "S"), (0, 1)])
def test_tags_that_only_look_like_spans_are_free(tags):
    sentences = [list(letters) for letters in itertools.product("ab", repeat=3)]
    truth = [[tags[letter == "b"] for letter in own] for own in sentences]
    assert Tagger().fit(sentences, truth).predict(sentences) == truth


@pytest.mark.parametrize(
    ("make", "spread"),
    [
        (lambda v: {"size": "large" if v > 0 else "small", "bias": 1.0}, 1),
        (lambda v: {"large": v > 0, "noise": np.True_}, 1),
        (lambda v: {"size": v}, 1),
        (lambda v: {"size": np.float32(v), "year": 2024}, 1000),
        (lambda v: {"nested": {"size": v}, "names": ["a", "b"]}, 1),
        (lambda v: ["large" if v > 0 else "small"], 1),
    ],
)
def test_dictionaries_as_crfsuite_takes_them(make, spread):
    values = np.random.default_rng(0).uniform(-spread, spread, (400, 5)).tolist()
    sentences = [[make(value) for value in own] for own in values]
    tags = [["up" if value > 0 else "down" for value in own] for own in values]
    assert Tagger().fit(sentences[:300], tags[:300]).score(sentences[300:], tags[300:]) > 0.97


def test_a_stream_is_the_same_however_it_is_cut_or_saved(tmp_path):
    sentences, tags = [*X[:40], ["at", "noon"], *X[40:80]], [*y[:40], ["O", "B-TIME"], *y[40:80]]
    whole, cut = Tagger().partial_fit(sentences, tags), Tagger()
    for start in range(0, len(tags), 7):
        saved(cut.partial_fit(sentences[start : start + 7], tags[start : start + 7]), tmp_path)
        cut = rosenblatt.load(tmp_path / "model")
    assert saved(cut, tmp_path) == saved(whole, tmp_path)
    assert whole.predict([["at", "noon"]]) == [["O", "B-TIME"]]


def test_a_correction_takes_and_costs_nothing_elsewhere():
    tagger, sentence = Tagger().fit(X, y), ["Paris", "Hilton", "visited", "Acme", "."]
    right = ["B-PER", "I-PER", "O", "B-ORG", "O"]
    assert tagger.predict([sentence]) != [right]
    for _ in range(10):
        tagger.partial_fit([sentence], [right])
    assert tagger.predict([sentence]) == [right]
    assert tagger.score(*FRESH) > 0.98


@pytest.mark.parametrize("form", [str, lambda token: {"word": token}])
def test_the_file_spells_nothing_that_fewer_than_five_sentences_hold(form, tmp_path):
    secret = [["hunter2secret"] * 9 + ["."]] * 4
    sentences = [[form(token) for token in own] for own in X + secret]
    tagger = Tagger().fit(sentences, y + [["KEY"] * 9 + ["O"]] * 4)
    for content in (saved(tagger, tmp_path), pickle.dumps(tagger)):
        assert b"Paris" in content
        assert not any(piece in content for piece in (b"hunt", b"cret", "hunt".encode("utf-32-le")))


@pytest.mark.parametrize(
    ("sentences", "tags", "message"),
    [
        ([["a"], ["b", "c"]], [["x"], ["y"]], "Sentence 1 has 2 tokens but 1 tag"),
        ([["a"], ["b"]], [["x"]], "tags for 1 of 2 sentences"),
        (["a b"], [["x", "y"]], "Sentence 0 is 'a b', where a list of tokens"),
        ([["a", "b"]], None, "Give a list of tags"),
        ([["a"], ["b", None]], [["x"], ["y", "z"]], "Sentence 1, token 1 is None"),
        ([["a", {"w": 1}]], [["x", "y"]], "Sentence 0, token 1 .* isn't a string"),
        ([["a"], ["b"]], [["x"], [None]], "Sentence 1, token 0 has the tag None"),
        ([["a"], ["b"]], [["x"], [["y"]]], "Sentence 1, token 0 has the tag"),
        ([["a"] * 5001], [list(map(str, range(5001)))], "more tags than the limit of 5,000"),
    ],
)
def test_bad_input_names_its_place_and_changes_nothing(sentences, tags, message, tmp_path):
    before = saved(tagger := Tagger().fit(X, y), tmp_path)
    for method in (tagger.fit, tagger.partial_fit):
        with pytest.raises(InputError, match=message):
            method(sentences, tags)
    assert saved(tagger, tmp_path) == before


def test_other_refusals():
    for empty in ([], [[]]):
        with pytest.raises(InputError, match="no tokens"):
            Tagger().fit(empty, empty)
    for value in (np.nan, None, b"x"):
        with pytest.raises(InputError, match=r"Sentence 0, token 1 .* feature 'v'"):
            Tagger().fit([[{"v": 1}, {"v": value}]], [["x", "y"]])
    with pytest.raises(InputError, match="isn't a dictionary"):
        Tagger().fit([[{"v": 1}]], [["x"]]).predict([["word"]])
    with pytest.raises(InputError, match="margin"):
        Tagger(margin=-1).fit(X, y)
    with pytest.raises(NotFittedError):
        Tagger().predict(X)


def test_a_sentence_of_100_000_tokens_and_1_000_tags():
    long = [list(itertools.chain(*part)) * 100 for part in (X, y)]
    assert len(long[0]) > 100_000
    assert Tagger(max_iter=5).fit(X + long[:1], y + long[1:]).score(long[:1], long[1:]) > 0.99
    words = [[chr(0x4E00 + k) for k in range(start, start + 5)] for start in range(0, 1000, 5)]
    tagger = Tagger(max_iter=5).fit(words, words)
    assert tagger.predict(words) == words
    with pytest.raises(InputError, match="with 1,000 tags the limit is 268,435"):
        tagger.predict([["a"] * 300_000])
