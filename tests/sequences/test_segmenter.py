import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sequences.made_up import word_lists
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import rosenblatt
from rosenblatt import InputError, Segmenter
from rosenblatt.sequences.word_list import read_lexicon

TRAINING, FRESH = word_lists(200), word_lists(50, seed=1)


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter().fit(TRAINING)


def test_it_learns_and_survives_pickle_clone_and_a_file(segmenter, tmp_path):
    texts = ["".join(words) for words in FRESH]
    assert segmenter.score(FRESH) > 0.98
    segmenter.save(tmp_path / "model")
    twins = pickle.loads(pickle.dumps(segmenter)), clone(segmenter).fit(TRAINING)
    for twin in (*twins, rosenblatt.load(tmp_path / "model")):
        assert twin.predict(texts) == segmenter.predict(texts)
    assert cross_val_score(Segmenter(), TRAINING, cv=2).min() > 0.95


@given(st.lists(st.text(st.characters() | st.sampled_from("北京大学 \n\0\ud800\ufeff"))))
def test_no_character_is_lost(segmenter, texts):
    answers = segmenter.predict(texts)
    assert ["".join(words) for words in answers] == texts
    assert all(word.isspace() or word.split() == [word] for words in answers for word in words)
    assert answers == [segmenter.predict([text])[0] for text in texts]


def test_spaces_accents_and_joined_emoji_stay_whole(segmenter):
    assert segmenter.predict(["北京 \t大学", ""]) == [["北京", " \t", "大学"], []]
    [words] = segmenter.predict(["我\u0301的👩\u200d🔬。"])
    assert all(any(whole in word for word in words) for whole in ("我\u0301", "👩\u200d🔬"))


def test_a_lexicon_finds_words_that_training_never_had(tmp_path):
    draw = random.Random(0)
    letters = [chr(0x4E00 + k) for k in range(300)]
    words = ["".join(draw.choices(letters, k=draw.randint(2, 4))) for _ in range(3000)]
    training, fresh = (
        [draw.choices(some, k=6) for _ in range(300)] for some in (words[:2000], words[2000:])
    )
    (path := tmp_path / "words.txt").write_text("".join(f"{word} 3 n\n" for word in words), "utf-8")
    assert Segmenter().fit(training).score(fresh) < 0.6
    for lexicon in (words, path, str(path)):
        Segmenter(lexicon).fit(training).save(tmp_path / "model")
        assert rosenblatt.load(tmp_path / "model").score(fresh) > 0.95


def test_jiebas_format(tmp_path):
    (path := tmp_path / "words").write_text(
        "\ufeff云计算 5\r\n创新办 3 i\n\n台中\n凱特琳 nz\nC++ 3 nz", "utf-8"
    )
    assert read_lexicon(path) == ["云计算", "创新办", "台中", "凱特琳", "C++"]


def test_words_added_after_training_are_kept_whole_and_saved(tmp_path):
    segmenter, text = Segmenter().fit(TRAINING), "我在北京大学研究鸿蒙。"
    assert "北京大学" not in segmenter.predict([text])[0]
    segmenter.add_words(["北京大学"]).add_words(iter(["鸿蒙", ""])).save(tmp_path / "model")
    expected = [["我", "在", "北京大学", "研究", "鸿蒙", "。"]]
    assert (
        rosenblatt.load(tmp_path / "model").predict([text]) == segmenter.predict([text]) == expected
    )


def test_a_stream_is_the_same_however_it_is_cut_and_corrections_take(tmp_path):
    whole, cut = Segmenter().partial_fit(TRAINING[:90]), Segmenter()
    for start in range(0, 90, 15):
        cut.partial_fit(TRAINING[start : start + 15]).save(tmp_path / "cut")
        cut = rosenblatt.load(tmp_path / "cut")
    whole.save(tmp_path / "whole")
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()
    right = ["他们", "在", "北京大学", "学习", "。"]
    for _ in range(10):
        whole.partial_fit([right])
    assert whole.predict(["".join(right)]) == [right]


def test_the_file_spells_no_rare_word(tmp_path):
    Segmenter(["listedsecret"]).fit([*TRAINING, ["我", "hunter2secret", "。"]]).save(
        tmp_path / "model"
    )
    content = (tmp_path / "model").read_bytes()
    assert not any("secret".encode(name) in content for name in ("utf-8", "utf-32-le"))


def test_bad_input(segmenter):
    with pytest.raises(InputError, match="list of strings, even for one"):
        segmenter.predict("北京大学")
    with pytest.raises(InputError, match="Text 1 is None"):
        segmenter.predict(["北京", None])
    with pytest.raises(InputError, match="Sentence 0 is '北京 大学', where a list of words"):
        Segmenter().fit(["北京 大学"])
    with pytest.raises(InputError, match="no such file"):
        Segmenter("absent.txt").fit(TRAINING)
    with pytest.raises(InputError, match="Word 1 of the lexicon"):
        Segmenter(["北京", 3]).fit(TRAINING)
